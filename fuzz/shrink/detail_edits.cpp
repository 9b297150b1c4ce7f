// Edits that keep a node's operator, and take away what is special about it.

#include <algorithm>

#include "fuzz/shrink/edits.h"

namespace fakenpu::shrinker {
namespace {

void widen(Tensor& tensor, DType narrow) {
  if (tensor.dtype() != narrow) return;
  Tensor wide(DType::float32, tensor.shape());
  for (std::size_t i = 0; i < wide.size(); ++i) wide.set_number(i, tensor.number(i));
  tensor = std::move(wide);
}

void use_float32(Draft& draft, DType other) {
  for (Value& value : draft.model.values) {
    if (value.dtype == other) value.dtype = DType::float32;
    widen(value.initializer, other);
  }
  for (Node& node : draft.model.nodes) {
    for (Attribute& attribute : node.attributes) {
      if (auto* tensor = std::get_if<Tensor>(&attribute.data)) widen(*tensor, other);
      const bool names_type = attribute.name == "to" || attribute.name.ends_with("dtype");
      if (names_type && attribute.data == Attribute::Data(std::int64_t{static_cast<int>(other)}))
        attribute.data = std::int64_t{static_cast<int>(DType::float32)};
    }
  }
  for (Run& run : draft.scenario.runs) {
    for (Input& input : run.inputs) {
      if (input.tensor.dtype() == other) input.seed.reset();
      widen(input.tensor, other);
    }
  }
}

// A node that lacks another required attribute fails in the reference, and so is never tried.
bool can_go(const Node& node, const Attribute& attribute) {
  return !std::holds_alternative<GraphId>(attribute.data) && !node.is("Concat") && !node.is("Constant") &&
         !node.is("Unsqueeze") && attribute.name != "num_outputs" && attribute.name != "hidden_size" &&
         !attribute.name.ends_with("num_heads");
}

}  // namespace

Edits simplify_types(const Annotated& /*annotated*/) {
  Edits edits;
  for (const DType other : {DType::float16, DType::bfloat16, DType::float64})
    edits.emplace_back([=](Draft& draft) { use_float32(draft, other); });
  return edits;
}

Edits drop_attributes(const Annotated& annotated) {
  Edits edits;
  if (annotated.nodes.size() > small_graph_nodes) return edits;
  for (const NodeId id : annotated.nodes) {
    const Node& node = annotated.model().nodes[id];
    // A node that never ran could be made invalid unnoticed.
    if (std::ranges::none_of(node.outputs, [&](ValueId output) { return output && annotated.any_recorded(output); }))
      continue;
    for (std::ptrdiff_t i = 0; i < std::ssize(node.attributes); ++i) {
      if (!can_go(node, node.attributes[i])) continue;
      edits.emplace_back([=](Draft& draft) {
        std::vector<Attribute>& attributes = draft.model.nodes[id].attributes;
        attributes.erase(attributes.begin() + i);
      });
    }
  }
  return edits;
}

}  // namespace fakenpu::shrinker
