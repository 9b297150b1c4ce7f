#include "fuzz/generate/sizes.h"

#include <algorithm>

namespace fakenpu::generation {

int slice_length(int size, int start, int end, int step) {
  const int last = step > 0 ? size : size - 1;
  start = std::clamp(start < 0 ? start + size : start, 0, last);
  end = std::clamp(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  return std::max(step > 0 ? (end - start + step - 1) / step : start - end, 0);
}

Extents Sizes::draw(std::size_t rank, bool nonempty) {
  Extents dims;
  int room = features_.long_axes ? 160 : 24;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    dims.push_back(draw_extent(std::min(room, features_.long_axes ? 40 / static_cast<int>(rank) : 4), nonempty));
    room = std::max(room / std::max(dims.back().max, 1), 1);
  }
  choices_.shuffle(dims);
  return dims;
}

Extents Sizes::draw_batch(std::size_t rank) {
  Extents dims{choices_.one_in(3) ? draw_extent(2, /*nonempty=*/true) : Extent::fixed(1),
               Extent::fixed(choices_.between(1, 4))};
  const int size_max = rank == 3 ? 9 : rank == 4 ? 6 : 3;
  while (dims.size() < rank) dims.push_back(draw_extent(size_max, /*nonempty=*/true));
  return dims;
}

void Sizes::enlarge(Extents& dims, const Want& want, int elements) {
  std::size_t axis = choices_.below(dims.size());
  if ((want.channels && axis == 1) || (want.features && axis + 1 == dims.size())) axis = 0;
  dims[axis] = Extent::fixed(1);
  const int size = elements / static_cast<int>(elements_max(dims)) + choices_.between(1, 9);
  dims[axis] = Extent::fixed(size);
  if (!features_.dynamic_inputs || is_full() || features_.point_bounds) return;
  InputSymbol symbol{{size, size + 3}, size, size + 3};
  for (int& in_run : symbol.sizes) in_run = choices_.between(size, size + 3);
  dims[axis] = add(symbol);
}

Extent Sizes::draw_extent(int size_max, bool nonempty) {
  if (features_.dynamic_inputs && size_max > 1 && choices_.percent(symbols_.empty() ? 75 : 40)) {
    const bool shared = !symbols_.empty() && (is_full() || choices_.one_in(2));
    const Extent extent = shared ? choices_.element(symbols_).extent : add_symbol(size_max);
    if (extent.max <= size_max + 1 && (extent.min > 0 || !nonempty)) return extent;
  }
  if (features_.empty_tensors && !nonempty && choices_.one_in(16)) return Extent::fixed(0);
  return Extent::fixed(choices_.one_in(6) || size_max == 1 ? 1 : choices_.between(2, size_max));
}

Extent Sizes::add_symbol(int size_max) {
  InputSymbol symbol;
  symbol.bound_min = features_.empty_tensors && choices_.one_in(2) ? 0 : choices_.mostly_low(1, size_max - 1);
  symbol.bound_max = choices_.between(symbol.bound_min + 1, size_max);
  if (features_.point_bounds) symbol.bound_min = symbol.bound_max;
  if (choices_.one_in(6)) {
    // Declared dynamic, yet the same in every run: the graph may then count on that size, as exported models do.
    const int size = choices_.between(symbol.bound_min, symbol.bound_max);
    symbol.extent = Extent::fixed(size);
    symbol.sizes.fill(size);
    return add(symbol);
  }
  symbol.extent = {symbol.bound_min, symbol.bound_max};
  for (int run = 0; run < features_.runs; ++run) {
    const int size = symbol.sizes[run] = draw_size(symbol.bound_min, symbol.bound_max);
    symbol.extent = {std::min(symbol.extent.min, size), std::max(symbol.extent.max, size)};
  }
  return add(symbol);
}

int Sizes::draw_size(int bound_min, int bound_max) {
  if (features_.strays && choices_.one_in(4)) {
    const bool can_be_less = bound_min > (features_.empty_tensors ? 0 : 1);
    return can_be_less && choices_.one_in(2) ? bound_min - 1 : bound_max + 1;
  }
  return choices_.one_in(2) ? choices_.one_of({bound_min, bound_max}) : choices_.between(bound_min, bound_max);
}

Extent Sizes::add(InputSymbol symbol) {
  symbol.extent.symbol = static_cast<int>(symbols_.size()) + 1;
  symbols_.push_back(symbol);
  return symbol.extent;
}

Extent Sizes::one_or(const Extent& other) {
  if (other.symbol == 0 || is_full()) return Extent::fixed(1);
  InputSymbol symbol = symbols_[other.symbol - 1];
  symbol.extent = {std::min(other.min, 1), std::max(other.max, 1)};
  symbol.bound_min = std::min(symbol.bound_min, 1);
  for (int& size : symbol.sizes) size = choices_.one_in(2) ? 1 : size;
  return add(symbol);
}

Extent Sizes::product(const Extent* first, const Extent* last) {
  Extent result = Extent::fixed(1);
  for (; first != last; ++first) {
    if (first->is(1)) continue;
    result = result.is(1) ? *first : derived(result.min * first->min, result.max * first->max);
  }
  return result;
}

Extent Sizes::either(const Extent& a, const Extent& b) {
  return a.same_as(b) ? a : derived(std::min(a.min, b.min), std::max(a.max, b.max));
}

Shape Sizes::shape_in_run(const Extents& dims, int run) const {
  Shape shape;
  for (const Extent& dim : dims) shape.push_back(dim.symbol == 0 ? dim.min : symbols_[dim.symbol - 1].sizes[run]);
  return shape;
}

std::vector<DeclaredDim> Sizes::declare(const Extents& dims) {
  std::vector<DeclaredDim> declared(dims.size());
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].symbol == 0) {
      declared[axis].size = dims[axis].min;
    } else if (!choices_.one_in(6)) {
      declared[axis].symbol = "NMKLHWST"[dims[axis].symbol - 1];
    }
  }
  return declared;
}

void Sizes::append_bounds(std::string& bounds, const std::string& input, const Extents& dims) const {
  if (!bounds.empty()) bounds += ',';
  bounds += input;
  char separator = '[';
  for (const Extent& dim : dims) {
    const InputSymbol* symbol = dim.symbol == 0 ? nullptr : &symbols_[dim.symbol - 1];
    bounds += std::exchange(separator, ',');
    bounds += std::to_string(symbol != nullptr ? symbol->bound_min : dim.min);
    if (symbol != nullptr && symbol->bound_max != symbol->bound_min) bounds += ".." + std::to_string(symbol->bound_max);
  }
  bounds += ']';
}

}  // namespace fakenpu::generation
