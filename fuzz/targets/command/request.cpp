#include "fuzz/targets/command/request.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "drivers_fake/fake_driver.h"
#include "drivers_fake/profile/load.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/unique_names.h"
#include "sim/graph/walk.h"
#include "sim/onnx/write/writer.h"
#include "sim/partition/claims.h"
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/planner.h"
#include "sim/passes/inputs.h"
#include "support/text/base64.h"

namespace fakenpu {
namespace {

using nlohmann::json;

// ONNX lets nodes share a name, and bodies reuse those of values. Inputs keep theirs, since runs feed them by name.
Model with_unique_names(const Model& model) {
  Model named = model;
  UniqueNames nodes;
  for (const NodeId node : nested_nodes(model)) named.nodes[node].name = nodes.take(label(model, node));
  UniqueNames values;
  IdVector<ValueId, bool> is_named(model.values.size());
  const auto name = [&](ValueId value) {
    if (!is_named[value]) named.values[value].name = values.take(model.values[value].name);
    is_named[value] = true;
  };
  std::ranges::for_each(model.main().inputs, name);
  std::ranges::for_each(model.main().outputs, name);
  for (const ValueId value : model.values.ids()) name(value);
  return named;
}

// Unread values count as outputs, so that devices can claim dead nodes: whether those run is up to the runtime.
Result<Program> lower_for_claims(const Scenario& scenario, const Operators& operators) {
  Model model = scenario.model;
  IdVector<ValueId, bool> is_read(model.values.size());
  for (const ValueId output : model.main().outputs) is_read[output] = true;
  for (const NodeId node : model.main().nodes)
    for_each_read(model.nodes[node], [&](ValueId value) { is_read[value] = true; });
  for (const NodeId node : model.main().nodes) {
    const ValueIds& outputs = model.nodes[node].outputs;
    if (std::ranges::any_of(outputs, [&](ValueId output) { return output && is_read[output]; })) continue;
    for (const ValueId output : outputs) {
      if (output) model.main().outputs.push_back(output);
    }
  }
  if (Result<Program> program = lower(model, scenario.options.bounds, false, operators)) return program;
  // What is invalid may be a dead node, or a branch that folding rules out.
  return lower(scenario.model, scenario.options.bounds, scenario.options.fold, operators);
}

// As a real provider does, a device leaves out the nodes that would form a step against its rules.
Claims claims_of(std::span<const Profile> profiles, const Program& program, const Options& options,
                 const Operators& operators) {
  Journal journal;
  FakeDevices fakes(profiles, operators, options, journal);
  Claims claims = ask_devices(program, fakes.drivers(), options);
  // If no plan is possible, it is for the runtime to say so.
  if (std::ranges::any_of(profiles, &Profile::has_step_rules))
    std::ignore = make_plan(program, claims, fakes.drivers(), group_in_fewest_steps);
  return claims;
}

template <class Items, class Convert>
json json_of_each(const Items& items, const Convert& convert) {
  json list = json::array();
  for (const auto& item : items) list.emplace_back(convert(item));
  return list;
}

json json_of_tensor(const Tensor& tensor) {
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  return {{"dtype", name_of(tensor.dtype())},
          {"shape", json_of_each(tensor.shape(), std::identity())},
          {"data", to_base64(bytes)}};
}

json json_of_float(float number) { return std::isfinite(number) ? json(number) : json(fmt::format("{}", number)); }

json json_of_dim(const Dim& dim) {
  return dim.is_fixed() ? json(dim.min) : json::array({dim.min, dim.is_bounded() ? json(dim.max) : json()});
}

json json_of_declared_dim(const DeclaredDim& dim) {
  return dim.size ? json(*dim.size) : dim.symbol.empty() ? json() : json(dim.symbol);
}

json json_of_bounds(const Scenario& scenario) {
  json bounds = json::object();
  for (const InputBounds& input : bounds_by_input(scenario.model, scenario.options.bounds))
    bounds[input.name] =
        json_of_each(input.dims, [](const Range& range) { return json::array({range.min, range.max}); });
  return bounds;
}

json json_of_options(const Options& options, const Scenario& scenario) {
  return {{"host_cpu", options.host_cpu},
          {"cpu_devices", name_of(options.cpu_devices)},
          {"fallback", options.fallback},
          {"fold", options.fold},
          {"max_tensor_bytes", options.max_tensor_bytes},
          {"max_loop_iterations", options.max_loop_iterations},
          {"bounds", options.bounds},
          {"out_of_bounds", name_of(options.out_of_bounds)},
          {"heuristic", scenario.heuristic},
          {"optimize", scenario.optimize}};
}

json json_of_run(const Run& run) {
  json inputs = json::object();
  for (const Input& input : run.inputs) inputs[input.name] = json_of_tensor(input.tensor);
  return {{"inputs", std::move(inputs)}, {"output_capacity", run.output_capacity}};
}

class GraphWriter {
 public:
  GraphWriter(const AdapterRequest& request, const ValueFacts& facts,
              const IdVector<NodeId, std::vector<std::string>>& claimed_by, bool host_cpu)
      : model_(request.model),
        facts_(facts),
        claimed_by_(claimed_by),
        last_resort_(host_cpu ? json(host_name) : json()) {}

  json graph(GraphId id) {
    const Graph& graph = model_.graphs[id];
    json initializers = json::object();
    for (const ValueId value : graph.initializers)
      initializers[mention(value)] = json_of_tensor(model_.values[value].initializer);
    json written{{"inputs", names(graph.inputs)},
                 {"outputs", names(graph.outputs)},
                 {"initializers", std::move(initializers)},
                 {"nodes", json_of_each(graph.nodes, [&](NodeId one) { return node(one); })}};
    // What a body declares of its outputs gives the result of a Loop that never runs.
    for (const ValueId declared : id == main_graph ? graph.inputs : graph.outputs) {
      const Value& value = model_.values[declared];
      values[value.name]["declared_shape"] = value.dims ? json_of_each(*value.dims, json_of_declared_dim) : json();
    }
    return written;
  }

  json values = json::object();  // those that the graphs mention

 private:
  json node(NodeId id) {
    const Node& node = model_.nodes[id];
    json attributes = json::object();
    for (const Attribute& attribute : node.attributes)
      attributes[attribute.name] = std::visit([&](const auto& data) { return tagged(data); }, attribute.data);
    const std::vector<std::string>& claims = claimed_by_[id];
    return {{"name", node.name},
            {"op", qualified_op(node)},
            {"inputs", names(node.inputs)},
            {"outputs", names(node.outputs)},
            {"attributes", std::move(attributes)},
            {"claims", claims},
            {"device", claims.empty() ? last_resort_ : json(claims[0])}};
  }

  static json tag(const char* kind, json value) { return json::object({{kind, std::move(value)}}); }
  json tagged(std::int64_t number) { return tag("int", number); }
  json tagged(float number) { return tag("float", json_of_float(number)); }
  json tagged(const std::string& text) { return tag("string", text); }
  json tagged(const Tensor& tensor) { return tag("tensor", json_of_tensor(tensor)); }
  json tagged(GraphId body) { return tag("graph", graph(body)); }
  json tagged(const std::vector<std::int64_t>& numbers) { return tag("ints", numbers); }
  json tagged(const std::vector<float>& numbers) { return tag("floats", json_of_each(numbers, json_of_float)); }
  json tagged(const std::vector<std::string>& texts) { return tag("strings", texts); }

  template <class Ids>
  json names(const Ids& ids) {
    return json_of_each(ids, [&](ValueId value) { return value ? mention(value) : std::string(); });
  }

  const std::string& mention(ValueId id) {
    const Value& value = model_.values[id];
    if (values.contains(value.name)) return value.name;
    // Nothing has been inferred of what only dead nodes read.
    const bool is_unseen = facts_[id].dtype == DType::undefined && value.initializer;
    const Facts& facts = is_unseen ? Facts::of_constant(value.initializer) : facts_[id];
    values[value.name] = {{"dtype", name_of(facts.dtype != DType::undefined ? facts.dtype : value.dtype)},
                          {"shape", facts.dims ? json_of_each(*facts.dims, json_of_dim) : json()}};
    return value.name;
  }

  const Model& model_;
  const ValueFacts& facts_;
  const IdVector<NodeId, std::vector<std::string>>& claimed_by_;
  json last_resort_;
};

}  // namespace

Result<AdapterRequest> make_request(const Scenario& scenario, const Experiment& experiment, const Handshake& adapter,
                                    const Operators& operators) {
  Options options = scenario.options;
  options.host_cpu |= experiment.without_devices;
  const bool has_devices = !experiment.without_devices && adapter.traits.fake_devices != Support::no;
  const std::span<const Profile> profiles =
      std::span(scenario.devices).first(has_devices ? scenario.devices.size() : 0);
  FAKENPU_LET(lowered, lower_for_claims(scenario, operators));
  AdapterRequest request{.model = with_unique_names(scenario.model),
                         .program = std::move(lowered),
                         .is_control = experiment.without_devices};
  const Program& program = request.program;
  const Claims claims = claims_of(profiles, program, options, operators);

  IdVector<NodeId, std::vector<std::string>> claimed_by(program.model.nodes.size());
  request.refused_by.resize(program.model.nodes.size());
  json devices = json::array();
  for (const DeviceId device : claims.ranking) {
    if (device.index() == profiles.size()) continue;  // the host CPU
    const Profile& profile = profiles[device.index()];
    devices.push_back({{"name", profile.name}, {"kind", name_of(profile.kind)}, {"profile", to_yaml(profile)}});
    request.devices[profile.name] = device;
    for (const NodeId node : claims.nodes)
      (claims.refusal(device, node) ? request.refused_by : claimed_by)[node].push_back(profile.name);
  }

  GraphWriter writer(request, program.facts, claimed_by, options.host_cpu);
  const std::vector<std::string>& partitioners = adapter.traits.partitioners;
  json line{
      {"graph", writer.graph(main_graph)},
      {"opsets", json::object()},
      {"devices", std::move(devices)},
      {"control", experiment.without_devices},
      {"bounds", json_of_bounds(scenario)},
      {"options", json_of_options(options, scenario)},
      {"partitioner", scenario.partitioner.empty() && !partitioners.empty() ? partitioners[0] : scenario.partitioner},
      {"avoid", experiment.switched_off},
      {"runs", json_of_each(scenario.runs, json_of_run)}};
  line["values"] = std::move(writer.values);
  for (const Opset& opset : scenario.model.opsets) line["opsets"][opset.domain] = opset.version;
  if (adapter.wants_onnx) line["onnx"] = to_base64(to_onnx_bytes(request.model));
  request.line = line.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
  return request;
}

}  // namespace fakenpu
