#include "fuzz/known_faults/list.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <stdexcept>

#include "support/yaml/document.h"

namespace fakenpu {
namespace {

// "1.24.2" is {1, 24, 2}, which comes after {1, 24}.
std::vector<long> numbers_of(std::string_view version) {
  std::vector<long> numbers;
  for (const auto part : std::views::split(version, '.')) {
    numbers.push_back(std::strtol(std::string(std::string_view(part)).c_str(), nullptr, 10));
  }
  return numbers;
}

std::string_view text_of(std::span<const EmbeddedFile> files, std::string_view stem) {
  const auto found = std::ranges::find(files, stem, &EmbeddedFile::stem);
  if (found == files.end()) throw std::logic_error("the known faults lack the file " + std::string(stem));
  return found->text;
}

KnownFault read_fault(const yaml::Fields& fields, std::span<const EmbeddedFile> files,
                      std::span<const Trigger> triggers) {
  const yaml::Node& name = fields.required("trigger");
  const auto trigger = std::ranges::find(triggers, name.text(), &Trigger::name);
  if (trigger == triggers.end()) name.refuse("the target has no such trigger");
  const std::string& id = fields.required("id").text();
  KnownFault fault{id, std::string(text_of(files, id)), *trigger};
  if (const yaml::Node* passes = fields["switch_off"]) fault.switch_off = passes->texts();
  if (const yaml::Node* needs = fields["needs_device"]) fault.needs_device = needs->boolean();
  if (const yaml::Node* common = fields["common"]) fault.is_common = common->boolean();
  if (trigger->is_in_kernel) {
    fault.switch_off = {name.text()};
    fault.has_workaround = fault.needs_device = true;
  }
  if (trigger->take_away == nullptr && (fault.switch_off.empty() || fault.is_common))
    name.refuse("the trigger needs an edit that takes it away");
  for (const yaml::Node* item : fields.required("signs").list()) {
    const yaml::Fields sign = item->fields({"property", "message"});
    fault.signs.push_back({sign.required("property").text(), sign.required("message").texts()});
  }
  return fault;
}

}  // namespace

bool FaultList::has_trigger(const KnownFault& fault, const Scenario& scenario) const {
  if (!fault.switch_off.empty() && !fault.has_workaround && !scenario.optimize) return false;
  const auto is_listed = [&](const Node& node) { return std::ranges::contains(fault.operators, qualified_op(node)); };
  if (!fault.operators.empty() && std::ranges::none_of(scenario.model.nodes, is_listed)) return false;
  if (!users_device) return fault.trigger.is_in(scenario);
  Scenario as_run = scenario;
  as_run.devices = {*users_device};
  as_run.options.cpu_devices = CpuDevices::allowed;
  return fault.trigger.is_in(as_run);
}

bool KnownFault::has_sign(const Finding& finding) const {
  const auto is_said = [&](const std::string& words) { return finding.message.contains(words); };
  return std::ranges::any_of(signs, [&](const Sign& sign) {
    return finding.property == sign.property && std::ranges::all_of(sign.words, is_said);
  });
}

const FaultList& fault_list_of(const Target& target) {
  static const FaultList none;
  const auto* lister = dynamic_cast<const ListsFaults*>(&target);
  return lister != nullptr ? lister->fault_list() : none;
}

std::vector<KnownFault> read_known_faults(std::span<const EmbeddedFile> files, std::span<const Trigger> triggers,
                                          std::string_view version) {
  auto faults = yaml::read_document(text_of(files, "known_faults"), "known_faults.yaml", [&](const yaml::Node& root) {
    std::vector<KnownFault> listed;
    for (const yaml::Node* item : root.list()) {
      const yaml::Fields fields =
          item->fields({"id", "since", "fixed_in", "trigger", "switch_off", "needs_device", "common", "signs"});
      KnownFault fault = read_fault(fields, files, triggers);
      const auto has_reached = [&](const yaml::Node* other) {
        return other != nullptr && numbers_of(version) >= numbers_of(other->text());
      };
      if (has_reached(&fields.required("since")) && !has_reached(fields["fixed_in"]))
        listed.push_back(std::move(fault));
    }
    return listed;
  });
  if (!faults) throw std::logic_error(faults.error().message);
  return *std::move(faults);
}

}  // namespace fakenpu
