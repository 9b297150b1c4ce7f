#include "fuzz/generate/sessions.h"

#include <algorithm>
#include <vector>

namespace fakenpu::generation {
namespace {

bool has_channel_axis(const Node& node) {
  const std::string& op = node.op;
  return op.contains("Conv") || op.contains("Pool") || op.contains("Depth") || op == "Resize" || op == "LRN" ||
         op == "BatchNormalization" || op == "InstanceNormalization" || op == "GridSample";
}

void draw_layouts(Choices& choices, Scenario& scenario) {
  std::vector<const Node*> sensitive;
  for (const Node& node : scenario.model.nodes) {
    if (has_channel_axis(node)) sensitive.push_back(&node);
  }
  // The runtime also moves the model's own transposes for such a device.
  const bool matters = !sensitive.empty() || std::ranges::contains(scenario.model.nodes, "Transpose", &Node::op);
  for (Profile& device : scenario.devices) {
    if (!choices.one_in(matters ? 3 : 20)) continue;
    device.layout = Layout::nhwc;
    if (!sensitive.empty() && choices.one_in(10)) device.except_nhwc = {choices.element(sensitive)->op};
  }
}

// Threads cost as much as a whole case, so few cases have them.
void draw_overlaps(Choices& choices, const Traits& traits, const GeneratorOptions& options, Scenario& scenario) {
  if (!traits.concurrent_runs || scenario.runs.size() < 2 || !choices.one_in(24)) return;
  for (std::size_t run = 1; run < scenario.runs.size(); ++run) scenario.runs[run].concurrent = !choices.one_in(4);
  // Only a runtime that hosts the fakes asks them. A user's profile stays as it is.
  if (traits.falls_back == Support::yes || !options.fixed_devices.empty()) return;
  for (Profile& device : scenario.devices) device.concurrent_runs = !choices.one_in(3);
}

void draw_earlier_session(Choices& choices, Scenario& scenario) {
  const bool has_once = std::ranges::any_of(
      scenario.devices, [](const Profile& device) { return std::ranges::any_of(device.faults, &Fault::once); });
  if (choices.one_in(has_once ? 4 : 200)) scenario.earlier_sessions = 1;
}

}  // namespace

void draw_session(Choices& choices, const Traits& traits, const GeneratorOptions& options, Scenario& scenario) {
  draw_overlaps(choices, traits, options, scenario);
  if (traits.earlier_sessions) draw_earlier_session(choices, scenario);
  // Only the fakes know to keep out of bodies, where no compiled step can be saved. And a case is skipped if a user's
  // provider cannot save at all, so few ask it to.
  const bool has_fakes = traits.fake_devices == Support::yes;
  if (traits.saves_models && (has_fakes || scenario.model.graphs.size() == 1) && choices.one_in(has_fakes ? 6 : 16))
    scenario.reload = choices.one_of({Reload::embedded, Reload::beside});
  if (traits.binds_io && choices.one_in(5)) scenario.io_binding = choices.one_of({IoBinding::host, IoBinding::device});
  if (traits.changes_layout && options.fixed_devices.empty()) draw_layouts(choices, scenario);
}

}  // namespace fakenpu::generation
