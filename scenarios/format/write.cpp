#include <fmt/format.h>

#include <set>

#include "drivers_fake/profile/read.h"
#include "drivers_fake/profile/write.h"
#include "scenarios/format/file.h"
#include "scenarios/format/values.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/onnx/write/writer.h"
#include "support/yaml/write.h"

namespace fakenpu {
namespace {

// Past these, text is no longer for reading, and a saved scenario uses a file.
constexpr std::size_t inline_nodes_max = 10'000;
constexpr std::size_t inline_model_elements_max = 20'000;
constexpr std::size_t inline_tensor_elements_max = 4'096;
constexpr std::size_t inline_run_elements_max = 200'000;  // of all runs together

std::string words_yaml(const std::vector<std::string>& words) { return yaml::list(words, yaml::quote); }

std::string shape_yaml(const Shape& shape) {
  return yaml::list(shape, [](std::int64_t size) { return std::to_string(size); });
}

bool is_large(const Model& model) {
  std::size_t elements = 0;
  for (const Value& value : model.values) elements += value.initializer.size();
  for (const Node& node : model.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute.data)) elements += tensor->size();
    }
  }
  return model.nodes.size() > inline_nodes_max || elements > inline_model_elements_max;
}

yaml::Map options_map(const Scenario& scenario) {
  const Scenario usual;
  const Options& options = scenario.options;
  yaml::Map map;
  if (scenario.heuristic != usual.heuristic) map.add("heuristic", yaml::quote(scenario.heuristic));
  if (options.host_cpu != usual.options.host_cpu) map.add("host_cpu", yaml::flag(options.host_cpu));
  if (options.cpu_devices != usual.options.cpu_devices) map.add("cpu_devices", name_of(options.cpu_devices));
  if (options.fallback != usual.options.fallback) map.add("fallback", yaml::flag(options.fallback));
  if (scenario.earlier_sessions > 0) map.add("earlier_sessions", std::to_string(scenario.earlier_sessions));
  if (options.fold != usual.options.fold) map.add("fold", yaml::flag(options.fold));
  if (options.max_tensor_bytes != usual.options.max_tensor_bytes) {
    map.add("max_tensor_bytes", std::to_string(options.max_tensor_bytes));
  }
  if (options.max_loop_iterations != usual.options.max_loop_iterations) {
    map.add("max_loop_iterations", std::to_string(options.max_loop_iterations));
  }
  if (!options.bounds.empty()) map.add("bounds", yaml::quote(options.bounds));
  if (options.out_of_bounds != usual.options.out_of_bounds) map.add("out_of_bounds", name_of(options.out_of_bounds));
  if (scenario.optimize != usual.optimize) map.add("optimize", yaml::flag(scenario.optimize));
  if (scenario.reload != usual.reload) map.add("reload", name_of(scenario.reload));
  if (scenario.io_binding != usual.io_binding) map.add("io_binding", name_of(scenario.io_binding));
  if (!scenario.partitioner.empty()) map.add("partitioner", yaml::quote(scenario.partitioner));
  return map;
}

yaml::Map expectation_map(const PrepareExpectation& expect) {
  yaml::Map map;
  if (expect.status) map.add("status", name_of(*expect.status));
  if (!expect.message.empty()) map.add("message", words_yaml(expect.message));
  yaml::Map placement;
  for (const auto& [node, device] : expect.placement) placement.add(node, yaml::quote(device));
  map.add_flow("placement", placement);
  yaml::Map steps;
  for (const auto& [device, count] : expect.steps) steps.add(device, std::to_string(count));
  map.add_flow("steps", steps);
  if (!expect.folded.empty()) map.add("folded", words_yaml(expect.folded));
  return map;
}

std::string finding_yaml(const FindingNote& note) {
  yaml::Map map;
  map.add("property", yaml::quote(note.property));
  if (!note.message.empty()) map.add("message", yaml::block(note.message));
  std::vector<std::string> groups;
  for (const std::string& group : note.grouping) groups.push_back(yaml::quote(group));
  if (!groups.empty()) map.add("grouping", yaml::items(groups));
  return '\n' + map.lines();
}

class Writer {
 public:
  struct SideFile {
    std::string suffix;
    std::string bytes;
  };

  // With a stem, large parts go into files whose names are the stem and a suffix.
  Writer(const Scenario& scenario, std::optional<std::string> stem, std::string model_file = {})
      : scenario_(scenario), stem_(std::move(stem)), model_file_(std::move(model_file)) {
    const Model& model = scenario.model;
    for (const auto* ports : {&model.main().inputs, &model.main().outputs}) {
      for (const ValueId port : *ports) declared_.emplace(model.values[port].name, model.values[port].dtype);
    }
    for (const ValueId input : model.main().inputs) input_names_.insert(model.values[input].name);
    for (const ValueId output : model.main().outputs) output_names_.insert(model.values[output].name);
  }

  const std::vector<SideFile>& side_files() const { return side_files_; }

  Result<std::string> text() {
    yaml::Map map;
    map.add("fakenpu", std::to_string(scenario_format_version));
    if (!scenario_.description.empty()) map.add("description", yaml::block(scenario_.description));
    if (scenario_.finding) map.add("finding", finding_yaml(*scenario_.finding));
    if (scenario_.target != TargetKind::native) map.add("target", name_of(scenario_.target));
    if (!scenario_.provider.empty()) map.add("provider", yaml::quote(scenario_.provider));
    FAKENPU_LET(model, model_yaml());
    map.add("model", model);
    std::vector<std::string> devices;
    for (const Profile& device : scenario_.devices) devices.push_back(to_yaml_entry(device));
    map.add("devices", yaml::items(devices));
    map.add_flow("options", options_map(scenario_));
    map.add_block("expect", expectation_map(scenario_.expect));
    std::vector<std::string> runs;
    for (const Run& run : scenario_.runs) runs.push_back(run_yaml(run));
    map.add("runs", yaml::items(runs));
    return map.lines() + '\n';
  }

 private:
  Result<std::string> model_yaml() {
    if (scenario_.model_error) return fail(Status::unsupported, "a model that did not load cannot be written");
    if (!model_file_.empty()) return "{file: " + yaml::quote(model_file_) + "}";
    if (!stem_ || !is_large(scenario_.model)) {
      const Result<std::string> text = to_onnx_text(scenario_.model);
      if (text) return yaml::block(*text);
      if (!stem_) return text;
    }
    return file_yaml(".model.onnx", to_onnx_bytes(scenario_.model));
  }

  std::string run_yaml(const Run& run) {
    yaml::Map map;
    if (run.concurrent && &run != scenario_.runs.data()) map.add("concurrent", yaml::flag(true));
    yaml::Map inputs;
    yaml::Map extra_inputs;
    std::set<std::string_view> given;
    for (const Input& input : run.inputs) {
      const bool may_be_given = input_names_.contains(input.name) || run.expect.status == Status::invalid_input;
      (may_be_given && given.insert(input.name).second ? inputs : extra_inputs)
          .add(input.name, tensor_yaml(input.name, input.tensor, input.seed));
    }
    map.add("inputs", inputs.empty() ? "{}" : '\n' + inputs.lines());
    map.add_block("extra_inputs", extra_inputs);
    yaml::Map capacities;
    yaml::Map extra_outputs;
    for (const auto& [name, bytes] : run.output_capacity)
      (output_names_.contains(name) ? capacities : extra_outputs).add(name, std::to_string(bytes));
    map.add_flow("output_capacity", capacities);
    map.add_flow("extra_outputs", extra_outputs);
    map.add_block("expect", run_expectation_map(run.expect));
    return map.lines();
  }

  yaml::Map run_expectation_map(const RunExpectation& expect) {
    yaml::Map map;
    if (expect.status) map.add("status", name_of(*expect.status));
    if (!expect.message.empty()) map.add("message", words_yaml(expect.message));
    if (expect.fallbacks) map.add("fallbacks", std::to_string(*expect.fallbacks));
    yaml::Map outputs;
    for (const ExpectedOutput& output : expect.outputs) {
      outputs.add(output.name, output.values ? tensor_yaml(output.name, output.values, std::nullopt)
                                             : "{shape: " + shape_yaml(output.shape) + "}");
    }
    map.add_block("outputs", outputs);
    return map;
  }

  std::string tensor_yaml(const std::string& name, const Tensor& tensor, std::optional<std::uint64_t> seed) {
    if (is_container(tensor.dtype())) {
      const auto item_yaml = [&](const Tensor& item) { return tensor_yaml("", item, std::nullopt); };
      return "{items: " + yaml::list(tensor.items(), item_yaml) + "}";
    }
    if (!seed) {
      if (stem_ && (tensor.size() > inline_tensor_elements_max || elements_written_ > inline_run_elements_max)) {
        return file_yaml(fmt::format(".tensor{}.pb", side_files_.size()), to_onnx_bytes(tensor, name));
      }
      elements_written_ += tensor.size();
    }
    yaml::Map map;
    const auto declared = declared_.find(name);
    if (declared == declared_.end() || declared->second != tensor.dtype()) map.add("dtype", name_of(tensor.dtype()));
    map.add("shape", shape_yaml(tensor.shape()));
    map.add(seed ? "seed" : "values", seed ? std::to_string(*seed) : values_yaml(tensor));
    return map.flow();
  }

  std::string file_yaml(const std::string& suffix, std::string bytes) {
    side_files_.push_back({suffix, std::move(bytes)});
    return "{file: " + yaml::quote(*stem_ + suffix) + "}";
  }

  const Scenario& scenario_;
  std::optional<std::string> stem_;
  std::string model_file_;
  std::map<std::string_view, DType> declared_;
  std::set<std::string_view> input_names_;
  std::set<std::string_view> output_names_;
  std::vector<SideFile> side_files_;
  std::size_t elements_written_ = 0;
};

}  // namespace

Result<std::string> to_yaml(const Scenario& scenario) { return Writer(scenario, std::nullopt).text(); }

Result<> save_scenario(const Scenario& scenario, const std::string& path, const std::string& model_file) {
  const std::string stem(stem_of(path));
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  Writer writer(scenario, stem, model_file);
  FAKENPU_LET(text, writer.text());
  // The scenario comes last, so that whoever finds it finds its files too.
  for (const auto& [suffix, bytes] : writer.side_files()) FAKENPU_TRY(write_file(folder + stem + suffix, bytes));
  return write_file(path, text);
}

}  // namespace fakenpu
