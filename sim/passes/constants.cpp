#include "sim/passes/constants.h"

#include <algorithm>
#include <set>

#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

bool is_deferred(const Facts& facts) { return facts.constant && !facts.value; }

bool writes_any(const Node& node, const std::set<ValueId>& values) {
  return std::ranges::any_of(node.outputs, [&](ValueId output) { return values.contains(output); });
}

std::set<ValueId> deferred_and_used(const Program& program) {
  std::set<ValueId> used;
  const auto use = [&](ValueId value) {
    if (is_deferred(program.facts[value])) used.insert(value);
  };
  for (const NodeId id : planned_nodes(program.model)) for_each_read(program.model.nodes[id], use);
  std::ranges::for_each(program.model.main().outputs, use);
  return used;
}

}  // namespace

Result<std::vector<Tensor>> compute_constant(const Model& model, const Node& node, const ValueFacts& facts,
                                             const std::map<ValueId, Tensor>& large, const Operators& operators,
                                             std::size_t tensor_bytes_max) {
  std::vector<Tensor> shapes_only(reads_only_shapes(node) ? node.inputs.size() : 0);
  SmallVector<const Tensor*, 4> inputs;
  for (const ValueId input : node.inputs) {
    if (!input) {
      inputs.push_back(nullptr);
    } else if (shapes_only.empty()) {
      inputs.push_back(facts[input].value ? &facts[input].value : &large.at(input));
    } else {
      shapes_only[inputs.size()] = Tensor(facts[input].dtype, *facts[input].fixed_shape(), nullptr);
      inputs.push_back(&shapes_only[inputs.size()]);
    }
  }
  std::vector<Tensor> outputs(node.outputs.size());
  FAKENPU_TRY(operators.compute({model, node, inputs, outputs, tensor_bytes_max}));
  return outputs;
}

Result<Constants> Constants::compute(const Program& program, const Operators& operators, std::size_t tensor_bytes_max) {
  Constants constants(program.facts);
  if (std::ranges::none_of(program.facts, is_deferred)) return constants;

  const std::set<ValueId> used = deferred_and_used(program);
  std::set<ValueId> needed = used;
  for (auto id = program.folded.rbegin(); id != program.folded.rend(); ++id) {
    const Node& node = program.model.nodes[*id];
    if (!writes_any(node, needed) || reads_only_shapes(node)) continue;
    for_each_read(node, [&](ValueId value) {
      if (is_deferred(program.facts[value])) needed.insert(value);
    });
  }

  for (const NodeId id : program.folded) {
    const Node& node = program.model.nodes[id];
    if (!writes_any(node, needed)) continue;
    auto outputs = compute_constant(program.model, node, program.facts, constants.large_, operators, tensor_bytes_max);
    if (!outputs) {
      const Status status = outputs.error().status;
      return fail(status == Status::invalid_input ? Status::invalid_model : status, "{}: {}",
                  describe(program.model, id), outputs.error().message);
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) constants.large_[node.outputs[i]] = (*outputs)[i];
  }
  std::erase_if(constants.large_, [&](const auto& entry) { return !used.contains(entry.first); });
  return constants;
}

const Tensor& Constants::operator[](ValueId value) const {
  const Facts& facts = (*facts_)[value];
  return facts.value ? facts.value : large_.at(value);
}

}  // namespace fakenpu
