#include "fuzz/properties/labels.h"

#include <algorithm>

#include "sim/graph/walk.h"

namespace fakenpu {

NodesByLabel::NodesByLabel(const Model& model) {
  sorted_.reserve(model.nodes.size());
  for (const NodeId node : nested_nodes(model)) sorted_.emplace_back(label(model, node), node);
  std::ranges::sort(sorted_);
}

NodeId NodesByLabel::find(std::string_view name) const {
  const auto found = std::ranges::equal_range(sorted_, name, {}, &std::pair<std::string_view, NodeId>::first);
  return found.size() == 1 ? found[0].second : NodeId();
}

}  // namespace fakenpu
