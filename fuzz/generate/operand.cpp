#include "fuzz/generate/operand.h"

#include <algorithm>
#include <bit>

namespace fakenpu::generation {

SmallVector<DType, 16> list_of(Types types) {
  SmallVector<DType, 16> list;
  for (; types != 0; types &= types - 1) list.push_back(static_cast<DType>(std::countr_zero(types)));
  return list;
}

bool Want::accepts(const Operand& operand) const {
  const auto is_short = [](const Extent& dim) { return dim.is_fixed() && dim.max <= 16; };
  return (types & only(operand.dtype)) != 0 && rank_from <= operand.rank() && operand.rank() <= rank_to &&
         !(exact && operand.rounded) && (!nonnegative || operand.nonnegative) &&
         (!nonempty || elements_min(operand.dims) > 0) && (!channels || is_short(operand.dims[1])) &&
         (!features || is_short(operand.dims.back())) && (!feedable || can_feed(operand.dims));
}

bool can_feed(const Extents& dims) { return std::ranges::all_of(dims, &Extent::can_feed); }

std::int64_t elements_min(const Extents& dims) {
  std::int64_t elements = 1;
  for (const Extent& dim : dims) elements *= dim.min;
  return elements;
}

// An empty axis counts as 1, since a reduction can remove it and leave the others.
std::int64_t elements_max(const Extents& dims) {
  std::int64_t elements = 1;
  for (const Extent& dim : dims) elements *= dim.max > 0 ? dim.max : 1;
  return elements;
}

bool same_dims(const Extents& a, const Extents& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    if (!a[axis].same_as(b[axis])) return false;
  }
  return true;
}

std::optional<Shape> fixed_shape(const Extents& dims) {
  Shape shape;
  for (const Extent& dim : dims) {
    if (!dim.is_fixed()) return std::nullopt;
    shape.push_back(dim.min);
  }
  return shape;
}

Extents extents_of(const Shape& shape) {
  Extents dims;
  for (const std::int64_t size : shape) dims.push_back(Extent::fixed(static_cast<int>(size)));
  return dims;
}

std::optional<Extents> broadcast(const Extents& a, const Extents& b) {
  const Extents& shorter = a.size() < b.size() ? a : b;
  Extents result = a.size() < b.size() ? b : a;
  Extent* aligned = result.end() - shorter.size();
  for (const Extent& dim : shorter) {
    if (aligned->is(1)) {
      *aligned = dim;
    } else if (!dim.is(1) && !dim.same_as(*aligned)) {
      return std::nullopt;
    }
    ++aligned;
  }
  return result;
}

}  // namespace fakenpu::generation
