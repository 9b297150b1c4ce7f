#include "analysis/rewrite/narrowing.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu::rewrite {
namespace {

constexpr std::size_t indices_operand = 1;
constexpr int narrowed_depth_max = 8;

bool is_any_of(const Node& node, std::initializer_list<std::string_view> ops) {
  return node.domain.empty() && std::ranges::contains(ops, node.op);
}

// So many of its first operands have the type of its result, which is the same in int32 wherever that is a valid index.
std::size_t carried_operands(const Node& node) {
  if (is_any_of(node, {"Add", "Sub", "Mul", "Concat"})) return node.inputs.size();
  return is_any_of(node, {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Expand"});
}

class Narrower {
 public:
  Narrower(Editor& editor, const Program& program, std::span<const ValueId> retyped)
      : editor_(editor),
        facts_(program.facts),
        producers_(producers(editor.model())),
        readers_(editor.model().values.size()) {
    Model& model = editor.model();
    for (const NodeId id : model.main().nodes) {
      if (!reads_only_shapes(model.nodes[id])) for_each_read(model.nodes[id], [&](ValueId read) { ++readers_[read]; });
    }
    for (const ValueId output : model.main().outputs) ++readers_[output];
    for (const ValueId input : retyped) {
      model.values[input].dtype = DType::int32;
      narrowed_[input] = input;
    }
  }

  void narrow(NodeId id) {
    Node node = editor_.model().nodes[id];
    node.inputs[indices_operand] = narrowed(node.inputs[indices_operand], id, narrowed_depth_max);
    editor_.add_node(id, std::move(node));
  }

 private:
  ValueId narrowed(ValueId value, NodeId reader, int depth) {
    if (const auto known = narrowed_.find(value); known != narrowed_.end()) return known->second;
    const bool is_computed = producers_[value] && !facts_[value].constant;
    Node node = is_computed ? editor_.model().nodes[producers_[value]] : Node();
    if (node.is("Cast") && facts_[node.inputs[0]].dtype == DType::int32) return node.inputs[0];
    // With another reader, the producer would have to run in both types.
    const std::size_t carried = readers_[value] == 1 && depth > 0 ? carried_operands(node) : 0;
    for (std::size_t i = 0; i < carried; ++i) node.inputs[i] = narrowed(node.inputs[i], reader, depth - 1);
    if (carried == 0) {
      node = {.op = "Cast",
              .inputs = {node.is("Cast") ? node.inputs[0] : value},
              .attributes = {{"to", std::int64_t{std::to_underlying(DType::int32)}}}};
    }
    const ValueId result = narrowed_[value] = editor_.add_value(reader, node.op);
    node.outputs = {result};
    editor_.add_node(reader, std::move(node));
    return result;
  }

  Editor& editor_;
  const ValueFacts& facts_;
  IdVector<ValueId, NodeId> producers_;
  IdVector<ValueId, int> readers_;
  std::map<ValueId, ValueId> narrowed_;
};

}  // namespace

bool has_wide_indices(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  if (!is_any_of(node, {"Gather", "GatherElements", "Scatter", "ScatterElements"})) return false;
  const Facts& indices = program.facts[node.inputs[indices_operand]];
  return indices.dtype == DType::int64 && !indices.constant;
}

std::vector<ValueId> index_inputs(const Program& program, const Model& model, std::span<const NodeId> nodes) {
  Editor editor(model);
  narrow_indices(editor, program, nodes, {});
  const Model narrowed = std::move(editor).finish();
  std::set<ValueId> cast;
  std::set<ValueId> needed_wide(model.main().outputs.begin(), model.main().outputs.end());
  for (const NodeId id : narrowed.main().nodes) {
    const Node& node = narrowed.nodes[id];
    if (id.index() >= model.nodes.size() && node.is("Cast")) {
      cast.insert(node.inputs[0]);
    } else if (!reads_only_shapes(node)) {
      for_each_read(node, [&](ValueId value) { needed_wide.insert(value); });
    }
  }
  std::vector<ValueId> inputs = model.main().inputs;
  std::erase_if(inputs, [&](ValueId id) {
    const Value& input = model.values[id];
    return input.dtype != DType::int64 || input.initializer || !cast.contains(id) || needed_wide.contains(id);
  });
  return inputs;
}

void narrow_indices(Editor& editor, const Program& program, std::span<const NodeId> nodes,
                    std::span<const ValueId> retyped) {
  Narrower narrower(editor, program, retyped);
  for (const NodeId node : nodes) narrower.narrow(node);
}

}  // namespace fakenpu::rewrite
