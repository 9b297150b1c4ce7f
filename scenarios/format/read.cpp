#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

#include "drivers_fake/profile/read.h"
#include "scenarios/format/file.h"
#include "scenarios/format/read_runs.h"
#include "scenarios/format/seeded.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/reader.h"
#include "sim/passes/inputs.h"
#include "support/yaml/document.h"

namespace fakenpu {
namespace {

using yaml::cited;
using yaml::Kind;

constexpr std::size_t devices_max = 256;

// Before any other key, since a newer format may have keys that are unknown here.
void check_version(const yaml::Node& root) {
  if (root.kind != Kind::map) root.refuse_as_not("a scenario, which starts with `fakenpu: 1`");
  const yaml::Node* version = root.find("fakenpu");
  if (version == nullptr) {
    if (root.find("model") == nullptr) root.refuse("this is no scenario: it lacks `fakenpu: 1` and `model`");
  } else if (version->as_number().value_or(0) > scenario_format_version) {
    version->refuse(fmt::format("format version {} is newer than this fakenpu, which reads version {}", version->scalar,
                                scenario_format_version));
  } else if (version->as_number() != scenario_format_version) {
    version->refuse_as_not(fmt::format("the format version, {}", scenario_format_version));
  }
}

Result<Model> read_model(const yaml::Node& node) {
  if (node.kind == Kind::map) {
    const yaml::Node& file = node.fields({"file"}).required("file");
    return load_model(file.file()).transform_error([&](Error error) {
      error.message = fmt::format("{}:{}: {}", *file.source, file.line, error.message);
      return error;
    });
  }
  if (node.kind != Kind::scalar || (node.scalar.contains(".onnx") && !node.scalar.contains('('))) {
    node.refuse_as_not("ONNX text or {file: path}");
  }
  const bool is_block = node.quoted && node.scalar.contains('\n');
  return parse_model_text(node.scalar, *node.source, node.line + (is_block ? 1 : 0));
}

std::vector<Profile> read_devices(const yaml::Node& node, const Model* model) {
  const std::vector<const yaml::Node*> items = node.list();
  if (items.size() > devices_max) {
    node.refuse(fmt::format("past the limit of {} devices", devices_max), Status::limit_exceeded);
  }
  std::vector<Profile> devices;
  for (const yaml::Node* item : items) {
    Profile device = read_profile(*item, "npu", model);
    if (const auto twin = std::ranges::find(devices, device.name, &Profile::name); twin != devices.end()) {
      const yaml::Node* name = item->find("name");
      const bool is_own_name = name != nullptr && name->line >= item->line;  // and not an anchor's
      (is_own_name ? name : item)
          ->refuse(fmt::format("duplicate device name {}, repeated from line {}", cited(device.name),
                               items[twin - devices.begin()]->line));
    }
    devices.push_back(std::move(device));
  }
  return devices;
}

void read_options(const yaml::Node& node, Scenario& scenario) {
  const yaml::Fields fields = node.fields({"heuristic", "host_cpu", "cpu_devices", "fallback", "fold",
                                           "max_tensor_bytes", "max_loop_iterations", "bounds", "out_of_bounds",
                                           "earlier_sessions", "optimize", "reload", "io_binding", "partitioner"});
  Options& options = scenario.options;
  if (const auto* value = fields["heuristic"]) scenario.heuristic = value->text();
  if (const auto* value = fields["host_cpu"]) options.host_cpu = value->boolean();
  if (const auto* value = fields["cpu_devices"])
    options.cpu_devices = value->choice<CpuDevices>("value of cpu_devices");
  if (const auto* value = fields["fallback"]) options.fallback = value->boolean();
  if (const auto* value = fields["earlier_sessions"])
    scenario.earlier_sessions = static_cast<int>(value->integer(0, 100));
  if (const auto* value = fields["fold"]) options.fold = value->boolean();
  if (const auto* value = fields["max_tensor_bytes"]) options.max_tensor_bytes = value->integer();
  if (const auto* value = fields["max_loop_iterations"]) options.max_loop_iterations = value->integer();
  if (const auto* value = fields["bounds"]) options.bounds = value->text();
  if (const auto* value = fields["out_of_bounds"]) {
    options.out_of_bounds = value->choice<OutOfBounds>("value of out_of_bounds");
  }
  if (const auto* value = fields["optimize"]) scenario.optimize = value->boolean();
  if (const auto* value = fields["reload"]) scenario.reload = value->choice<Reload>("value of reload");
  if (const auto* value = fields["io_binding"]) scenario.io_binding = value->choice<IoBinding>("value of io_binding");
  if (const auto* value = fields["partitioner"]) scenario.partitioner = value->text();
}

// Whether the bounds fit the model. If not, the file is at fault, unless it expects prepare to say so.
bool check_bounds(const yaml::Node& root, const Scenario& scenario) {
  if (scenario.options.bounds.empty()) return true;
  Symbols symbols;
  const Result<std::vector<Facts>> facts = input_facts(scenario.model, scenario.options.bounds, symbols);
  if (!facts && scenario.expect.status != facts.error().status) {
    root.find("options")->find("bounds")->refuse(facts.error().message, facts.error().status);
  }
  return facts.has_value();
}

// Checks the names that `expect` uses.
class Names {
 public:
  explicit Names(const Scenario& scenario) : model_(scenario.model) {
    for (const NodeId node : nested_nodes(model_)) nodes_.push_back(label(model_, node));
    std::ranges::sort(nodes_);
    for (const Profile& device : scenario.devices) devices_.push_back(device.name);
    devices_.push_back(host_name);
  }

  const std::string& node(const yaml::Node& name) const {
    if (std::ranges::binary_search(nodes_, name.text())) return name.scalar;
    for (const Node& node : model_.nodes) {
      if (!node.name.empty() && !node.outputs.empty() && node.outputs[0] &&
          model_.values[node.outputs[0]].name == name.scalar) {
        name.refuse(
            fmt::format("unknown node {}: the node that writes it is called {}", cited(name.scalar), cited(node.name)));
      }
    }
    name.refuse_unknown("node", nodes_);
  }

  const std::string& device(const yaml::Node& name) const {
    if (!std::ranges::contains(devices_, name.text())) name.refuse_unknown("device", devices_);
    return name.scalar;
  }

 private:
  const Model& model_;
  std::vector<std::string_view> nodes_;  // sorted
  std::vector<std::string_view> devices_;
};

void read_expected_plan(const yaml::Fields& fields, Scenario& scenario) {
  const Names names(scenario);
  PrepareExpectation& expect = scenario.expect;
  if (const auto* value = fields["placement"]) {
    for (const auto [node, device] : value->entries()) {
      expect.placement[names.node(node)] = names.device(device);
    }
  }
  if (const auto* value = fields["steps"]) {
    for (const auto [device, count] : value->entries()) {
      expect.steps[names.device(device)] = static_cast<int>(count.integer(0, INT32_MAX));
    }
  }
  if (const auto* value = fields["folded"]) {
    for (const yaml::Node* node : value->list()) expect.folded.push_back(names.node(*node));
  }
}

FindingNote read_finding(const yaml::Node& node) {
  const yaml::Fields fields = node.fields({"property", "message", "grouping"});
  FindingNote note;
  if (const auto* value = fields["property"]) note.property = value->text();
  if (const auto* value = fields["message"]) note.message = value->text();
  if (const auto* value = fields["grouping"]) note.grouping = value->texts();
  return note;
}

// For a file without `runs`. It needs none if it expects prepare to fail.
std::vector<Run> default_runs(const yaml::Node& model, const Scenario& scenario) {
  Result<Run> run = seeded_run(scenario.model, scenario.options.bounds);
  if (!run && scenario.expect.status.value_or(Status::ok) != Status::ok) return {};
  return {yaml::or_refuse(model, std::move(run))};
}

// For a file whose prepare fails as it expects, so early that the rest cannot be read.
void refuse_unreachable(const yaml::Fields& expect, const yaml::Node* runs) {
  std::vector<const yaml::Node*> later{expect["placement"], expect["steps"], expect["folded"]};
  if (runs != nullptr) {
    for (const yaml::Node* run : runs->list()) {
      if (run->kind == Kind::map) later.push_back(run->find("expect"));
    }
  }
  for (const yaml::Node* node : later) {
    if (node != nullptr && !node->children.empty())
      node->refuse("prepare is expected to fail, so what is expected here can never be checked");
  }
}

Scenario read_scenario(const yaml::Node& root) {
  check_version(root);
  const yaml::Fields fields = root.fields(
      {"fakenpu", "description", "target", "model", "devices", "options", "expect", "runs", "finding", "provider"});
  if (fields["fakenpu"] == nullptr) root.refuse("the format version is missing: start the file with `fakenpu: 1`");
  Scenario scenario;
  if (const auto* value = fields["description"]) scenario.description = value->text();
  if (const auto* value = fields["target"]) scenario.target = value->choice<TargetKind>("target");
  if (const auto* value = fields["provider"]) scenario.provider = value->text();
  Result<Model> model = read_model(fields.required("model"));
  if (const auto* value = fields["devices"]) scenario.devices = read_devices(*value, model ? &*model : nullptr);
  if (const auto* value = fields["options"]) read_options(*value, scenario);
  if (const auto* value = fields["finding"]) scenario.finding = read_finding(*value);

  const yaml::Node nothing;
  const yaml::Fields expect = (fields["expect"] != nullptr ? *fields["expect"] : nothing)
                                  .fields({"status", "message", "placement", "steps", "folded"});
  if (const auto* value = expect["status"]) scenario.expect.status = value->choice<Status>("status");
  if (const auto* value = expect["message"]) scenario.expect.message = value->texts();

  if (!model && scenario.expect.status == model.error().status) {
    refuse_unreachable(expect, fields["runs"]);
    scenario.model_error = model.error();
    return scenario;
  }
  scenario.model = yaml::or_throw(std::move(model));
  read_expected_plan(expect, scenario);
  const yaml::Node* runs = fields["runs"];
  if (!check_bounds(root, scenario)) {
    refuse_unreachable(expect, runs);
    return scenario;
  }
  scenario.runs = runs != nullptr ? read_runs(*runs, scenario) : default_runs(fields.required("model"), scenario);
  return scenario;
}

}  // namespace

bool is_scenario_path(std::string_view path) {
  const std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  return strcasecmp(extension.c_str(), ".yaml") == 0 || strcasecmp(extension.c_str(), ".yml") == 0;
}

Result<Scenario> load_scenario(const std::string& path) {
  FAKENPU_LET(text, read_file(path, limits::yaml_file_bytes));
  return parse_scenario(text, path);
}

Result<Scenario> parse_scenario(std::string_view text, const std::string& path) {
  return yaml::read_document(text, path, read_scenario);
}

}  // namespace fakenpu
