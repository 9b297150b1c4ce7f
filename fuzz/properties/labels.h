#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "sim/graph/model.h"

namespace fakenpu {

// The nodes of a model, which must outlive it, by what targets call them.
class NodesByLabel {
 public:
  explicit NodesByLabel(const Model& model);

  // "none" if no node has the label, or if several do.
  NodeId find(std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, NodeId>> sorted_;
};

}  // namespace fakenpu
