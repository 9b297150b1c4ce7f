#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "sim/base/unique_names.h"
#include "sim/graph/model.h"

namespace fakenpu::rewrite {

// Replaces nodes of a model's main graph. Every node and value keeps its id, and new ones come after them, so a run of
// the result can be held against a run of the original value by value.
class Editor {
 public:
  explicit Editor(Model model);

  // Adding to it invalidates references into it.
  Model& model() { return model_; }

  // Both are named after the node that they replace. A node comes after those that already stand in its place.
  ValueId add_value(NodeId replaced, std::string_view op);
  NodeId add_node(NodeId replaced, Node node);

  // `piece` has an input for each operand that is present, and likewise outputs. Returns the new nodes.
  std::vector<NodeId> replace(NodeId replaced, const Model& piece);

  // Nodes and constants whose last reader was replaced go too.
  Model finish() &&;

 private:
  Model model_;
  UniqueNames names_;
  std::map<NodeId, std::vector<NodeId>> replacements_;
};

}  // namespace fakenpu::rewrite
