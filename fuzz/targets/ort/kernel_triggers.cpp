#include "fuzz/targets/ort/kernel_triggers.h"

#include <algorithm>
#include <memory>

#include "fuzz/reference/reference.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu {
namespace {

// Each tensor that a value had, in order: one for each turn of the Loop round it.
IdVector<ValueId, std::vector<Tensor>> histories_in(const Reference& reference) {
  IdVector<ValueId, std::vector<Tensor>> histories(reference.values.size());
  for (const auto& [value, tensor] : reference.earlier_values) histories[value].push_back(tensor);
  for (const ValueId value : histories.ids()) histories[value].push_back(reference.values[value]);
  return histories;
}

bool holds_in_a_turn(CallTest holds, const Model& model, const Node& node,
                     const IdVector<ValueId, std::vector<Tensor>>& histories) {
  const ValueId output = node.outputs.empty() ? ValueId() : node.outputs[0];
  for (std::size_t turn = 0; turn < (output ? histories[output].size() : 1); ++turn) {
    const auto tensor_of = [&](ValueId value) {
      return value ? histories[value][std::min(turn, histories[value].size() - 1)] : Tensor();
    };
    NodeCall call{.model = model, .node = node, .output = tensor_of(output)};
    for (const ValueId input : node.inputs) call.inputs.push_back(tensor_of(input));
    if (holds(call)) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> nodes_where(CallTest holds, const Scenario& scenario) {
  static const Operators& operators = *make_all_operators().release();  // ONNX Runtime may be gone at exit
  const Model& model = scenario.model;
  std::vector<std::string> labels;
  for (const Run& run : scenario.runs) {
    const auto histories = histories_in(run_reference(model, run.inputs, scenario.options, operators));
    for (const NodeId node : nested_nodes(model)) {
      if (!std::ranges::contains(labels, label(model, node)) &&
          holds_in_a_turn(holds, model, model.nodes[node], histories))
        labels.emplace_back(label(model, node));
    }
  }
  return labels;
}

}  // namespace fakenpu
