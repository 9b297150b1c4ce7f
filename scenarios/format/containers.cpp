#include "scenarios/format/containers.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/graph/declared.h"

namespace fakenpu {

Tensor read_container(const yaml::Node& node, const Value& declared, const ItemReader& read_item) {
  if (declared.dtype == DType::sparse) node.refuse("a run cannot take or give a sparse tensor", Status::unsupported);
  const std::vector<const yaml::Node*> listed = node.fields({"items"}).required("items").list();
  const bool is_map = declared.dtype == DType::map;
  if (is_map && listed.size() != 2) node.refuse("a map has two items: its keys and its values");
  if (declared.dtype == DType::optional && listed.size() > 1) node.refuse("an optional has one item, or none");

  std::vector<Tensor> items;
  for (const yaml::Node* item : listed) {
    const Value& type = declared.parts[is_map ? items.size() : 0];
    const Tensor& tensor = items.emplace_back(read_item(*item, type));
    const Facts due = declared_facts(type);
    if (tensor.dtype() != due.dtype || (!is_map && !due.admits(tensor.shape()))) {
      item->refuse(fmt::format("this item is {}, but the model declares {}", to_string(Facts::of_constant(tensor)),
                               to_string(due)));
    }
  }
  if (is_map && (items[0].rank() != 1 || items[0].shape() != items[1].shape()))
    node.refuse("the keys and the values of a map are lists of the same length");
  return Tensor::of_items(declared.dtype, std::move(items));
}

}  // namespace fakenpu
