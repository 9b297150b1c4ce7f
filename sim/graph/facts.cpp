#include "sim/graph/facts.h"

#include <algorithm>

#include "sim/base/enum_names.h"

namespace fakenpu {

Dim Symbols::add(std::int64_t min, std::int64_t max) {
  if (min == max) return Dim::fixed(min);
  return dims_[dims_.add({min, max, Product{1, {SymbolId(dims_.size())}}})];
}

Facts Facts::of_constant(const Tensor& tensor) {
  Facts facts;
  facts.dtype = tensor.dtype();
  facts.constant = true;
  facts.value = tensor;
  if (is_container(tensor.dtype())) return facts;
  Dims& dims = facts.dims.emplace();
  for (const std::int64_t size : tensor.shape()) dims.push_back(Dim::fixed(size));
  return facts;
}

bool Facts::is_fixed() const { return dims && std::ranges::all_of(*dims, &Dim::is_fixed); }

bool Facts::is_bounded() const { return dims && std::ranges::all_of(*dims, &Dim::is_bounded); }

std::optional<Shape> Facts::fixed_shape() const { return is_fixed() ? largest_shape() : std::nullopt; }

std::optional<Shape> Facts::largest_shape() const {
  if (!is_bounded()) return std::nullopt;
  Shape shape;
  for (const Dim& dim : *dims) shape.push_back(dim.max);
  return shape;
}

Dim hull(const Dim& a, const Dim& b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max), a.product == b.product ? a.product : std::nullopt};
}

std::string to_string(const Dim& dim) {
  if (dim.is_fixed()) return std::to_string(dim.min);
  if (dim.is_bounded()) return std::to_string(dim.min) + ".." + std::to_string(dim.max);
  return dim.min == 0 ? "?" : std::to_string(dim.min) + "..";
}

std::string to_string(const Facts& facts) {
  std::string text(name_of(facts.dtype));
  for (const Facts& part : facts.parts) text += (&part == facts.parts.data() ? "(" : ", ") + to_string(part);
  if (is_container(facts.dtype)) return facts.parts.empty() ? text : text + ")";
  if (!facts.dims) return text + "[...]";
  text += '[';
  for (const Dim& dim : *facts.dims) {
    if (&dim != facts.dims->begin()) text += ',';
    text += to_string(dim);
  }
  return std::move(text) + ']';
}

}  // namespace fakenpu
