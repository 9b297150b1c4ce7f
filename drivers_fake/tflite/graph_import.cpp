#include "drivers_fake/tflite/graph_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

#include "drivers_fake/tflite/host.h"
#include "drivers_fake/tflite/operators.h"

namespace fakenpu::tflite {
namespace {

std::vector<NodeOrigin> nodes_in_plan(abi::Context& context) {
  abi::Ints* plan = nullptr;
  check(context.get_execution_plan(&context, &plan), "list its nodes");
  std::vector<NodeOrigin> origins;
  for (const int index : plan->items()) {
    abi::Node* node = nullptr;
    abi::Registration* kernel = nullptr;
    check(context.get_node(&context, index, &node, &kernel), "show a node");
    origins.push_back({index, *node, *kernel});
  }
  return origins;
}

Facts facts_of(const abi::Tensor& tensor, bool has_fixed_shapes) {
  Facts facts{.dtype = dtype_of(tensor), .constant = tensor.memory == abi::Memory::constant};
  const bool is_declared = !has_fixed_shapes && tensor.declared_dims != nullptr && tensor.declared_dims->size > 0;
  Dims& dims = facts.dims.emplace();
  if (const abi::Ints* sizes = is_declared ? tensor.declared_dims : tensor.dims) {
    for (const int size : sizes->items()) dims.push_back(size >= 0 ? Dim::fixed(size) : Dim());
  }
  if (facts.constant && facts.dtype != DType::undefined && tensor.sparsity == nullptr) facts.value = view_of(tensor);
  return facts;
}

std::optional<Refusal> obstacle_to(const Node& node, const NodeOrigin& origin, const Program& program) {
  constexpr auto with_subgraphs = std::to_array<std::string_view>(
      {"IF", "WHILE", "CALL", "CALL_ONCE", "REDUCE_WINDOW", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE", "STABLEHLO_REDUCE",
       "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SCATTER", "STABLEHLO_SORT", "STABLEHLO_WHILE"});
  if (std::ranges::contains(with_subgraphs, node.op))
    return Refusal{"control_flow", "the interpreter itself steers " + node.op};
  const abi::Registration& kernel = origin.kernel;
  // That is how the interpreter registers a custom operator that it does not have.
  const bool is_unresolved = kernel.prepare == nullptr && kernel.custom_name != nullptr;
  if (kernel.invoke == nullptr || is_unresolved)
    return Refusal{"plugin", "the interpreter has no kernel for it that a delegate can call"};
  for (const abi::Ints* operands : {origin.node.inputs, origin.node.outputs}) {
    for (const int tensor : operands->items()) {
      if (tensor == abi::omitted_tensor || program.facts[ValueId(tensor)].dtype != DType::undefined) continue;
      return Refusal{"host_only", fmt::format("\"{}\" is no tensor of numbers, and stays on the CPU",
                                              program.model.values[ValueId(tensor)].name)};
    }
  }
  return std::nullopt;
}

Node import_node(const abi::Context& context, const NodeOrigin& origin) {
  Node node{.op = name_of_operator(origin.kernel)};
  node.attributes = read_options(node.op, origin.node.builtin_options);
  const OperatorRow& row = row_of(node.op);
  for (const int input : origin.node.inputs->items()) {
    const abi::Tensor* tensor = input != abi::omitted_tensor ? &context.tensors[input] : nullptr;
    const bool is_data = tensor != nullptr && tensor->sparsity == nullptr && !tensor->is_variable &&
                         !(tensor->memory == abi::Memory::constant && row.is_index_operand(node.inputs.size()));
    node.inputs.push_back(is_data ? ValueId(input) : ValueId());
  }
  for (const int output : origin.node.outputs->items())
    node.outputs.push_back(output != abi::omitted_tensor ? ValueId(output) : ValueId());
  if (node.outputs.empty() || !node.outputs[0]) node.name = fmt::format("node {}", origin.index);
  return node;
}

template <class Visit>
void visit_subgraph(abi::Context& context, int index, const Visit& visit) {
  abi::Context* other = nullptr;
  check(context.acquire_subgraph(&context, index, &other), "show a subgraph");
  visit(*other);
  check(context.release_subgraph(&context, index), "release a subgraph");
}

void gather_bodies(abi::Context& context, std::vector<int>& known) {
  for (const NodeOrigin& origin : nodes_in_plan(context)) {
    const std::string op = name_of_operator(origin.kernel);
    if (op != "IF" && op != "WHILE") continue;
    for (const Attribute& option : read_options(op, origin.node.builtin_options)) {
      const auto index = static_cast<int>(std::get<std::int64_t>(option.data));
      if (std::ranges::contains(known, index)) continue;
      known.push_back(index);
      visit_subgraph(context, index, [&](abi::Context& body) { gather_bodies(body, known); });
    }
  }
}

}  // namespace

Subgraph import_subgraph(abi::Context& context, bool has_fixed_shapes) {
  Subgraph subgraph;
  Model& model = subgraph.program.model;
  for (const abi::Tensor& tensor : std::span(context.tensors, context.tensor_count)) {
    const bool has_name = tensor.name != nullptr && *tensor.name != '\0';
    model.values.add({.name = has_name ? tensor.name : fmt::format("tensor {}", model.values.size())});
    subgraph.program.facts.add(facts_of(tensor, has_fixed_shapes));
  }
  std::vector<int> all;
  std::set<int> expanded;
  for (NodeOrigin& origin : nodes_in_plan(context)) {
    all.push_back(origin.index);
    if (origin.node.delegate != nullptr) continue;
    const NodeId node = model.nodes.add(import_node(context, origin));
    model.main().nodes.push_back(node);
    subgraph.node_at.resize(std::max(subgraph.node_at.size(), static_cast<std::size_t>(origin.index) + 1));
    subgraph.node_at[origin.index] = node;
    origin.obstacle = obstacle_to(model.nodes[node], origin, subgraph.program);
    if (const std::string& op = model.nodes[node].op; op == "DENSIFY" || op == "DEQUANTIZE") {
      origin.expands_weights = std::ranges::all_of(origin.node.inputs->items(), [&](int input) {
        return input != abi::omitted_tensor &&
               (subgraph.program.facts[ValueId(input)].constant || expanded.contains(input));
      });
      if (origin.expands_weights) expanded.insert_range(origin.node.outputs->items());
    }
    subgraph.origins.add(std::move(origin));
  }
  // A delegate is not told the subgraph's outputs, but they are those of a partition that has every node.
  for (const abi::Partition& whole : preview_partitions(context, all)) {
    for (const int output : whole.outputs->items()) model.main().outputs.emplace_back(output);
  }
  return subgraph;
}

std::span<const abi::Partition> preview_partitions(abi::Context& context, std::span<const int> nodes) {
  abi::Partition* partitions = nullptr;
  int count = 0;
  check(context.preview_partitions(&context, make_ints(nodes).get(), &partitions, &count), "partition its graph");
  return {partitions, static_cast<std::size_t>(count)};
}

Step step_of(const Subgraph& subgraph, const abi::Partition& partition) {
  const Program& program = subgraph.program;
  Step step{.device = DeviceId(0), .graph = main_graph};
  std::vector<bool> is_read(program.facts.size());
  for (const int index : partition.nodes->items()) {
    step.nodes.push_back(subgraph.node_at.at(index));
    for (const ValueId input : program.model.nodes[step.nodes.back()].inputs) {
      if (input) is_read[input.index()] = true;
    }
  }
  for (const int input : partition.inputs->items()) {
    if (input == abi::omitted_tensor || !is_read.at(input)) continue;
    (program.facts[ValueId(input)].constant ? step.constants : step.inputs).emplace_back(input);
  }
  for (const int output : partition.outputs->items()) step.outputs.emplace_back(output);
  if (!step.outputs.empty()) return step;
  // The interpreter runs dead nodes, but a driver takes no step without outputs.
  for (const ValueId output : program.model.nodes[step.nodes.back()].outputs) {
    if (output) step.outputs.push_back(output);
  }
  return step;
}

bool is_body(abi::Context& context, std::vector<int>& known) {
  const auto is_at = [&](int index) {
    bool is_same = false;
    visit_subgraph(context, index, [&](abi::Context& other) { is_same = &other == &context; });
    return is_same;
  };
  // The first subgraph may be that of another model.
  if (!known.empty() && is_at(0)) known.clear();
  gather_bodies(context, known);
  return std::ranges::any_of(known, is_at);
}

}  // namespace fakenpu::tflite
