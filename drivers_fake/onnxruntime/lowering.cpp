#include "drivers_fake/onnxruntime/lowering.h"

#include <algorithm>
#include <set>

#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/passes/fold.h"
#include "sim/passes/inputs.h"
#include "sim/passes/quantised.h"

namespace fakenpu {
namespace {

// ONNX Runtime shows a body before the graph round it, so a body knows only the bounds of the inputs that it captures.
std::string bounds_in(const ImportedGraph& graph, const Bounds& bounds) {
  return to_string(graph.is_body ? bounds_that_apply(graph.model, bounds) : bounds);
}

// ONNX Runtime runs nodes that nothing reads, and a step needs an output.
void expose_dead_nodes(Model& model) {
  IdVector<ValueId, bool> is_read(model.values.size());
  for (const ValueId output : model.main().outputs) is_read[output] = true;
  for (const NodeId id : model.main().nodes)
    for_each_read(model.nodes[id], [&](ValueId read) { is_read[read] = true; });
  for (const NodeId id : model.main().nodes) {
    const ValueIds& outputs = model.nodes[id].outputs;
    if (std::ranges::any_of(outputs, [&](ValueId output) { return output && is_read[output]; })) continue;
    const ValueId* first = std::ranges::find_if(outputs, [](ValueId output) { return bool(output); });
    if (first != outputs.end()) model.main().outputs.push_back(*first);
  }
}

// ONNX Runtime gives each group a DequantizeLinear of its own, unless that is switched off; we cannot make the copy.
std::vector<std::vector<NodeId>> quantised_groups(const Model& model) {
  if (std::ranges::none_of(model.nodes, [](const Node& node) { return node.op == "DequantizeLinear"; })) return {};
  Model with_copies = model;
  std::vector<std::vector<NodeId>> groups = form_quantised_groups(with_copies);
  const auto result_of = [&](NodeId id) -> std::string_view {
    const ValueId output = with_copies.nodes[id].outputs[0];
    return output ? with_copies.values[output].name : std::string_view();
  };
  std::set<std::string_view> shared;
  for (std::size_t copy = model.nodes.size(); copy < with_copies.nodes.size(); ++copy)
    shared.insert(result_of(NodeId(copy)));
  std::erase_if(groups, [&](const std::vector<NodeId>& group) {
    return std::ranges::any_of(group, [&](NodeId id) {
      return with_copies.nodes[id].domain == opaque_domain || shared.contains(result_of(id));
    });
  });
  return groups;
}

}  // namespace

Result<Program> lower_in_place(ImportedGraph& graph, const Bounds& bounds, const Operators& operators) {
  Symbols symbols;
  FAKENPU_LET(inputs, input_facts(graph.model, bounds_in(graph, bounds), symbols));
  Program program{.model = std::move(graph.model)};
  program.quantised_groups = quantised_groups(program.model);
  expose_dead_nodes(program.model);
  FAKENPU_TRY(infer_and_fold(program, inputs, symbols, false, operators));
  link_captures(program.model);
  return program;
}

}  // namespace fakenpu
