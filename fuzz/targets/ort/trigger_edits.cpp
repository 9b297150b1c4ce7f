#include "fuzz/targets/ort/trigger_edits.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>

#include "fuzz/reference/reference.h"
#include "fuzz/targets/ort/setup.h"
#include "fuzz/targets/ort/triggers.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

ValueId add_with_unique_name(Model& model, Value value) {
  while (std::ranges::contains(model.values, value.name, &Value::name)) value.name += '_';
  return model.values.add(std::move(value));
}

// Adds a node that reads `input` at this position of the graph, and returns its output.
ValueId insert_node(Scenario& scenario, GraphId graph, std::size_t position, std::string op, ValueId input) {
  Model& model = scenario.model;
  Value result{model.values[input].name + "_" + op, model.values[input].dtype, model.values[input].dims};
  const ValueId output = add_with_unique_name(model, std::move(result));
  const NodeId node = model.nodes.add({.op = std::move(op), .inputs = {input}, .outputs = {output}});
  std::vector<NodeId>& order = model.graphs[graph].nodes;
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(position), node);
  scenario.options.host_cpu = true;  // no device need take the new node
  return output;
}

GraphId graph_of(const Model& model, NodeId node) {
  for (const GraphId graph : model.graphs.ids()) {
    if (std::ranges::contains(model.graphs[graph].nodes, node)) return graph;
  }
  return {};
}

// Passes an operand of `reader` through a new node, which it returns.
NodeId insert_before(Scenario& scenario, NodeId reader, const std::string& op, std::size_t operand = 0) {
  Model& model = scenario.model;
  const GraphId graph = graph_of(model, reader);
  const std::vector<NodeId>& order = model.graphs[graph].nodes;
  const auto position = static_cast<std::size_t>(std::ranges::find(order, reader) - order.begin());
  const ValueId passed = insert_node(scenario, graph, position, op, model.nodes[reader].inputs[operand]);
  model.nodes[reader].inputs[operand] = passed;
  return NodeId(model.nodes.size() - 1);
}

std::vector<Scenario> with_shields(const Scenario& scenario, const std::function<bool(const Node&)>& needs_one) {
  std::vector<Scenario> edited{scenario};
  Model& model = edited[0].model;
  // As the default of an input it is no constant, so the optimiser cannot remove the Expand.
  const ValueId shape = add_with_unique_name(model, {.name = "no_axes",
                                                     .dtype = DType::int64,
                                                     .dims = std::vector<DeclaredDim>{{0}},
                                                     .initializer = Tensor(DType::int64, {0})});
  model.main().inputs.push_back(shape);
  model.main().initializers.push_back(shape);
  for (const NodeId id : nested_nodes(scenario.model)) {
    // No node comes before a constant, and Expand lacks the 4-bit types of weights.
    if (!needs_one(model.nodes[id]) || model.values[model.nodes[id].inputs[0]].initializer) continue;
    const NodeId shield = insert_before(edited[0], id, "Expand");
    model.nodes[shield].inputs.push_back(shape);
  }
  link_captures(model);
  return edited;
}

// One run's way through the control flow of a model, and round the nodes that are cut out.
class Path {
 public:
  Path(const Model& model, const Reference& reference, NodeTest is_cut)
      : model_(model), values_(reference.values), is_cut_(is_cut) {
    follow(main_graph, {});
  }

  struct Visit {
    NodeId node;
    NodeId outermost;  // the If or Loop of the main graph that it lies in, or itself

    bool operator==(const Visit&) const = default;
  };

  std::vector<Visit> visits;
  std::vector<ValueId> initializers;
  std::vector<ValueId> given;  // by an If or Loop, to its body or to later nodes
  std::vector<ValueId> taken;  // by an If or Loop

 private:
  void follow(GraphId graph, NodeId outermost) {
    initializers.append_range(model_.graphs[graph].initializers);
    for (const NodeId id : model_.graphs[graph].nodes) {
      const Node& node = model_.nodes[id];
      if (bodies(node).empty() && !is_cut_(node)) {
        visits.push_back({id, outermost ? outermost : id});
        continue;
      }
      std::ranges::copy_if(node.outputs, std::back_inserter(given), [](ValueId value) { return bool(value); });
      for_each_read(node, [&](ValueId value) { taken.push_back(value); });
      if (const GraphId body = body_run_by(node)) {
        given.append_range(model_.graphs[body].inputs);
        taken.append_range(model_.graphs[body].outputs);
        follow(body, outermost ? outermost : id);
      }
    }
  }

  GraphId body_run_by(const Node& node) const {
    if (node.is("If")) {
      const Tensor& condition = values_[node.inputs[0]];
      if (condition.size() != 1) return {};
      return node.attribute_or(condition.integer(0) != 0 ? "then_branch" : "else_branch", GraphId());
    }
    const GraphId body = node.attribute_or("body", GraphId());
    return body && !model_.graphs[body].inputs.empty() && values_[model_.graphs[body].inputs[0]] ? body : GraphId();
  }

  const Model& model_;
  const IdVector<ValueId, Tensor>& values_;
  NodeTest is_cut_;
};

// Different bodies may use one name. The names of the main graph stay, since runs and expectations use them.
void make_names_unique(Model& model) {
  IdVector<ValueId, bool> is_outer(model.values.size());
  for (const ValueId value : model.main().inputs) is_outer[value] = true;
  for (const ValueId value : model.main().initializers) is_outer[value] = true;
  for (const NodeId node : model.main().nodes) {
    for (const ValueId output : model.nodes[node].outputs) {
      if (output) is_outer[output] = true;
    }
  }
  std::set<std::string> names;
  const auto make_unique = [&](std::string& name) {
    while (!name.empty() && !names.insert(name).second) name += '_';
  };
  for (const bool outer : {true, false}) {
    for (const ValueId value : model.values.ids()) {
      if (is_outer[value] == outer) make_unique(model.values[value].name);
    }
  }
  names.clear();
  for (Node& node : model.nodes) make_unique(node.name);
}

void declare_type_as(const Tensor& tensor, Value& value) {
  value.dtype = tensor.dtype();
  if (!value.parts.empty() || tensor.items().empty()) return;
  declare_type_as(tensor.items()[0], value.parts.emplace_back());
}

void declare_as(const Tensor& tensor, Value& value) {
  declare_type_as(tensor, value);
  if (is_container(value.dtype)) return;
  std::vector<DeclaredDim>& dims = value.dims.emplace();
  for (const std::int64_t size : tensor.shape()) dims.push_back({size});
}

Model model_along(const Path& path, Model model, const Reference& reference) {
  make_names_unique(model);
  Graph graph{model.main().name, model.main().inputs, model.main().outputs, path.initializers};
  for (const ValueId value : path.given) {
    declare_as(reference.values[value], model.values[value]);
    graph.inputs.push_back(value);
  }
  IdVector<NodeId, Node> nodes;
  for (const Path::Visit& visit : path.visits) {
    graph.nodes.push_back(nodes.add(model.nodes[visit.node]));
    for (const ValueId output : model.nodes[visit.node].outputs) {
      if (!output || !std::ranges::contains(path.taken, output) || std::ranges::contains(graph.outputs, output))
        continue;
      declare_type_as(reference.values[output], model.values[output]);
      graph.outputs.push_back(output);
    }
  }
  model.nodes = std::move(nodes);
  model.graphs = {1, graph};
  return model;
}

// A device that names its nodes keeps those that it would have run.
std::vector<std::string> labels_along(const Path& path, const Profile& device, const Model& before,
                                      const Model& after) {
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < path.visits.size(); ++i) {
    const Path::Visit& visit = path.visits[i];
    const NodeId named = device.control_flow == ControlFlow::whole ? visit.outermost : visit.node;
    if (std::ranges::contains(*device.nodes, label(before, named))) labels.emplace_back(label(after, NodeId(i)));
  }
  return labels;
}

// Injected faults count calls, so they can strike another run once the steps differ.
bool has_failing_device(const Scenario& scenario) {
  return std::ranges::any_of(scenario.devices, [](const Profile& device) {
    return std::ranges::any_of(device.faults, [](const Fault& fault) { return fault.kind != FaultKind::corrupt; });
  });
}

// Only expected outputs keep their meaning. A run outside the bounds, say, may now meet no device.
Run with_only_outputs_expected(Run run, const Scenario& scenario) {
  run.expect = {.outputs = has_failing_device(scenario) ? std::vector<ExpectedOutput>() : run.expect.outputs};
  return run;
}

std::vector<Scenario> in_straight_lines(const Scenario& scenario, const Operators& operators, NodeTest is_cut) {
  std::vector<Scenario> edited;
  for (Run run : scenario.runs) {
    const Reference reference = run_reference(scenario.model, run.inputs, scenario.options, operators);
    const Path path(scenario.model, reference, is_cut);
    const auto is_absent = [&](ValueId value) { return !reference.values[value]; };
    if (reference.misfit || std::ranges::any_of(path.given, is_absent)) continue;

    Model model = model_along(path, scenario.model, reference);
    for (const ValueId value : path.given) run.inputs.push_back({model.values[value].name, reference.values[value]});
    auto same = std::ranges::find(edited, model, &Scenario::model);
    if (same == edited.end()) {
      same = edited.insert(same, scenario);
      for (Profile& device : same->devices) {
        if (device.nodes) device.nodes = labels_along(path, device, scenario.model, model);
      }
      same->model = std::move(model);
      same->options.host_cpu = true;  // it ran what no device takes inside a body
      same->expect = {};
      same->finding.emplace();  // so that it is judged by its properties, and may fail with a cause
      same->runs.clear();
    }
    same->runs.push_back(with_only_outputs_expected(std::move(run), scenario));
  }
  return edited;
}

// The computed 4-bit values, with their types, that in some run have as many elements as a computed value of bytes.
std::map<ValueId, DType> nibbles_beside_bytes(const Scenario& scenario, const Operators& operators) {
  const IdVector<ValueId, NodeId> producer = producers(scenario.model);
  std::map<ValueId, DType> nibbles;
  for (const Run& run : scenario.runs) {
    const Reference reference = run_reference(scenario.model, run.inputs, scenario.options, operators);
    if (reference.misfit) continue;
    const auto& tensors = reference.values;
    const auto is_computed = [&](ValueId value, int bits) {
      return producer[value] && tensors[value].size() > 1 && bits_of(tensors[value].dtype()) == bits;
    };
    std::set<std::size_t> sizes;
    for (const ValueId value : tensors.ids()) {
      if (is_computed(value, 8)) sizes.insert(tensors[value].size());
    }
    for (const ValueId value : tensors.ids()) {
      if (is_computed(value, 4) && sizes.contains(tensors[value].size())) nibbles[value] = tensors[value].dtype();
    }
  }
  return nibbles;
}

}  // namespace

std::vector<Scenario> with_one_device_memory(const Scenario& scenario, const Operators& /*operators*/) {
  const std::vector<const Profile*> devices = devices_in_order(scenario);
  const auto first = std::ranges::find(devices, true, &Profile::device_memory);
  std::vector<Scenario> edited{scenario};
  for (Profile& device : edited[0].devices)
    device.device_memory = first != devices.end() && device.name == (*first)->name;
  return edited;
}

std::vector<Scenario> without_overridden_defaults(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  Model& model = edited[0].model;
  for (const ValueId input : model.main().inputs) {
    Value& value = model.values[input];
    const auto gives_it = [&](const Run& run) { return std::ranges::contains(run.inputs, value.name, &Input::name); };
    if (!value.initializer || std::ranges::none_of(scenario.runs, gives_it)) continue;
    for (Run& run : edited[0].runs) {
      if (!gives_it(run)) run.inputs.push_back({value.name, value.initializer});
    }
    value.initializer = {};
    std::erase(model.main().initializers, input);
  }
  return edited;
}

std::vector<Scenario> without_reload(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  edited[0].reload = Reload::never;
  return edited;
}

std::vector<Scenario> with_float32_quantizers(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  Model& model = edited[0].model;
  for (const NodeId id : nested_nodes(scenario.model)) {
    for (std::size_t operand = 0; operand < 2 && is_half_quantize(scenario.model, scenario.model.nodes[id]);
         ++operand) {
      Node& cast = model.nodes[insert_before(edited[0], id, "Cast", operand)];
      cast.attributes = {{"to", std::int64_t{static_cast<int>(DType::float32)}}};
      model.values[cast.outputs[0]].dtype = DType::float32;
    }
  }
  return edited;
}

std::vector<Scenario> without_counted_padding(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  for (Node& node : edited[0].model.nodes) {
    if (counts_padding(node))
      std::erase_if(node.attributes, [](const Attribute& one) { return one.name == "count_include_pad"; });
  }
  for (Run& run : edited[0].runs) run.expect.outputs.clear();
  return edited;
}

std::vector<Scenario> with_opaque_shapes(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  for (const NodeId size : sizes_of_shapes(scenario.model)) insert_before(edited[0], size, "Abs");
  return edited;
}

std::vector<Scenario> with_fixed_sizes(const Scenario& scenario, const Operators& operators) {
  std::vector<Scenario> edited;
  for (const Run& run : scenario.runs) {
    const Reference reference = run_reference(scenario.model, run.inputs, scenario.options, operators);
    if (reference.misfit) continue;
    Scenario& fixed = edited.emplace_back(scenario);
    for (const ValueId input : fixed.model.main().inputs) {
      Value& value = fixed.model.values[input];
      if (!value.initializer && value.dims) declare_as(reference.values[input], value);
    }
    fixed.options.bounds.clear();
    fixed.runs = {with_only_outputs_expected(run, scenario)};
    fixed.runs[0].concurrent = false;
    fixed.finding.emplace();  // so that it is judged by its properties, and may fail with a cause
  }
  return edited;
}

std::vector<Scenario> with_shielded_pads(const Scenario& scenario, const Operators& /*operators*/) {
  return with_shields(scenario, is_pad_with_axes);
}

std::vector<Scenario> with_shielded_blocks(const Scenario& scenario, const Operators& /*operators*/) {
  return with_shields(scenario, has_blocked_scales);
}

std::vector<Scenario> with_shielded_bool_casts(const Scenario& scenario, const Operators& /*operators*/) {
  return with_shields(scenario, may_cast_to_bool);
}

std::vector<Scenario> with_stated_perms(const Scenario& scenario, const Operators& operators) {
  std::vector<Scenario> edited{scenario};
  for (const Run& run : scenario.runs) {
    const Reference reference = run_reference(scenario.model, run.inputs, scenario.options, operators);
    for (Node& node : edited[0].model.nodes) {
      if (reference.misfit || !has_default_perm(node) || reference.values[node.inputs[0]].rank() == 0) continue;
      std::vector<std::int64_t> perm(reference.values[node.inputs[0]].rank());
      std::iota(perm.rbegin(), perm.rend(), 0);
      node.attributes.push_back({"perm", std::move(perm)});
    }
  }
  return edited;
}

std::vector<Scenario> with_copied_iteration_numbers(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  for (const GraphId body : bodies_returning_iteration_number(scenario.model)) {
    const ValueId number = scenario.model.graphs[body].inputs[0];
    for (ValueId& output : edited[0].model.graphs[body].outputs) {
      if (output == number) output = insert_node(edited[0], body, 0, "Identity", number);
    }
  }
  return edited;
}

std::vector<Scenario> without_omitted_outputs(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  Model& model = edited[0].model;
  for (const NodeId id : nested_nodes(model)) {
    Node& node = model.nodes[id];
    const std::string name(label(model, id));
    if (!node.outputs.empty() && !node.outputs[0]) node.name = name;  // profiles know it by its label
    for (ValueId& output : node.outputs) {
      if (!output) output = add_with_unique_name(model, {.name = name + "_omitted"});
    }
  }
  return edited;
}

std::vector<Scenario> without_control_flow(const Scenario& scenario, const Operators& operators) {
  return in_straight_lines(scenario, operators, [](const Node&) { return false; });
}

std::vector<Scenario> without_functions(const Scenario& scenario, const Operators& operators) {
  return in_straight_lines(scenario, operators, inlining_test(scenario.model));
}

std::vector<Scenario> without_device_memory(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  for (Profile& device : edited[0].devices) device.device_memory = false;
  return edited;
}

std::vector<Scenario> with_kept_nibbles(const Scenario& scenario, const Operators& operators) {
  const std::map<ValueId, DType> nibbles = nibbles_beside_bytes(scenario, operators);
  if (nibbles.empty()) return {scenario};
  const IdVector<ValueId, NodeId> producer = producers(scenario.model);
  const auto is_in_body = [&](const auto& one) { return graph_of(scenario.model, producer[one.first]) != main_graph; };
  std::vector<Scenario> edited;
  if (std::ranges::any_of(nibbles, is_in_body)) {
    for (const Scenario& straight : without_control_flow(scenario, operators))
      edited.append_range(with_kept_nibbles(straight, operators));
    return edited;
  }
  edited = with_shields(
      scenario, [&](const Node& node) { return node.is("QuantizeLinear") && nibbles.contains(node.outputs[0]); });
  Model& model = edited[0].model;
  for (const auto& [value, dtype] : nibbles) {
    model.values[value].dtype = dtype;
    if (!std::ranges::contains(model.main().outputs, value)) model.main().outputs.push_back(value);
  }
  return edited;
}

std::vector<Scenario> with_own_resize_targets(const Scenario& scenario, const Operators& /*operators*/) {
  std::vector<Scenario> edited{scenario};
  Model& model = edited[0].model;
  for (const auto& [resize, operand] : shared_resize_targets(scenario.model)) {
    const Value& shared = scenario.model.values[scenario.model.nodes[resize].inputs[operand]];
    if (shared.initializer) {
      const ValueId copy = add_with_unique_name(model, shared);
      model.graphs[graph_of(model, resize)].initializers.push_back(copy);
      model.nodes[resize].inputs[operand] = copy;
    } else {
      insert_before(edited[0], resize, "Abs", operand);
    }
  }
  link_captures(model);
  return edited;
}

void keep_devices_to_one_graph(Scenario& scenario, std::uint64_t choice) {
  const Model& model = scenario.model;
  for (Profile& device : scenario.devices) {
    if (device.control_flow != ControlFlow::bodies) continue;
    std::vector<std::vector<std::string>> by_graph;
    for (const Graph& graph : model.graphs) {
      std::vector<std::string> labels;
      for (const NodeId node : graph.nodes) {
        if (model.nodes[node].is_control_flow()) continue;
        if (!device.nodes || std::ranges::contains(*device.nodes, label(model, node)))
          labels.emplace_back(label(model, node));
      }
      if (!labels.empty()) by_graph.push_back(std::move(labels));
    }
    if (by_graph.size() < 2) continue;
    device.nodes = std::move(by_graph[choice++ % by_graph.size()]);
    scenario.options.host_cpu = true;
  }
}

void leave_capturing_nodes(Scenario& scenario, std::uint64_t /*choice*/) {
  const Model& model = scenario.model;
  const auto is_computed = [&](ValueId value) {
    return !model.values[value].initializer || std::ranges::contains(model.main().inputs, value);
  };
  const auto captures = [&](NodeId node) { return std::ranges::any_of(model.nodes[node].captures, is_computed); };
  if (std::ranges::none_of(model.main().nodes, captures)) return;
  for (Profile& device : scenario.devices) {
    if (device.control_flow == ControlFlow::whole) device.control_flow = ControlFlow::bodies;
  }
}

}  // namespace fakenpu
