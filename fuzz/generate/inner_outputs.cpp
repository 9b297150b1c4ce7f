#include "fuzz/generate/inner_outputs.h"

#include <cstddef>
#include <set>
#include <vector>

#include "sim/passes/program.h"

namespace fakenpu::generation {
namespace {

// To read one of these from outside would break up its group.
std::set<ValueId> values_inside_groups(const Program& program) {
  std::set<ValueId> inside;
  for (const std::vector<NodeId>& group : program.quantised_groups) {
    for (const NodeId id : group) {
      const Node& node = program.model.nodes[id];
      if (node.op != "DequantizeLinear") inside.insert_range(node.inputs);
    }
  }
  return inside;
}

}  // namespace

void draw_inner_outputs(Choices& choices, const Operators& operators, Scenario& scenario) {
  const auto percent = choices.one_of<std::size_t>({0, 25, 100});
  if (percent == 0) return;
  Model& model = scenario.model;
  const Result<Program> program = lower(model, scenario.options.bounds, /*fold=*/true, operators);
  if (!program) return;
  std::set<ValueId> left_out = values_inside_groups(*program);
  left_out.insert_range(model.main().outputs);
  for (const NodeId id : program->model.main().nodes) {
    const Node& node = program->model.nodes[id];
    // Its result shows nothing new, and may be all the weights of a layer. It may also be a copy that the model lacks.
    if (node.op == "DequantizeLinear") continue;
    for (const ValueId value : node.outputs) {
      if (!value || left_out.contains(value)) continue;
      const DType dtype = program->facts[value].dtype;
      if (dtype == DType::undefined || is_host_only(dtype) || !choices.percent(percent)) continue;
      model.values[value].dtype = dtype;
      model.main().outputs.push_back(value);
    }
  }
}

}  // namespace fakenpu::generation
