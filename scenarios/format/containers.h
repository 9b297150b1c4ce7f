#pragma once

#include <functional>

#include "sim/graph/model.h"
#include "support/yaml/node.h"

namespace fakenpu {

using ItemReader = std::function<Tensor(const yaml::Node& item, const Value& type)>;

// `{items: [...]}`: those of a sequence, the one item or none of an optional, or the keys and the values of a map.
// They must be what the model declares. Throws, like the node's own methods.
Tensor read_container(const yaml::Node& node, const Value& declared, const ItemReader& read_item);

}  // namespace fakenpu
