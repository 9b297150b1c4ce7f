#include "fuzz/shape_rules/vagueness.h"

#include <algorithm>
#include <cmath>

namespace fakenpu::shape_rules {
namespace {

constexpr std::int64_t size_max = 4096;  // a larger number is no size, but a word for "to the end"
constexpr std::size_t followed_elements_max = 12;

bool could_be_sizes(const Tensor& tensor) {
  if (tensor.size() > followed_elements_max || tensor.size() == 0) return false;
  if (tensor.dtype() != DType::float32)
    return tensor.dtype() == DType::int64 || tensor.dtype() == DType::int32 || tensor.dtype() == DType::boolean;
  return std::ranges::all_of(tensor.as<float>(), [](float number) { return number > 0 && number < size_max; });
}

}  // namespace

Dim VagueFacts::range_round(std::int64_t number, std::int64_t least, std::int64_t most) {
  return {std::max(least, number - choices_.one_of({0, 0, 1, 2, 4})),
          std::min(most, number + choices_.one_of({0, 1, 1, 2, 4}))};
}

Dim VagueFacts::symbol_for(std::int64_t size) {
  const auto earlier = std::ranges::find(sizes_, size);
  if (earlier != sizes_.end() && !choices_.one_in(3)) return symbols_[SymbolId(earlier - sizes_.begin())];
  const Dim range = range_round(size, 0, Dim::unbounded);
  const Dim symbol = symbols_.add(range.min, choices_.one_in(4) ? Dim::unbounded : range.max);
  if (symbol.product) sizes_.add(size);
  return symbol;
}

Dim VagueFacts::size_like(std::int64_t size) {
  if (choices_.one_in(2)) return Dim::fixed(size);
  if (size % 2 != 0 || !choices_.one_in(4)) return symbol_for(size);
  const Dim half = symbol_for(size / 2);
  if (half.is_fixed()) return Dim::fixed(size);
  return {2 * half.min, half.is_bounded() ? 2 * half.max : half.max, Product{2, half.product->symbols}};
}

Dim VagueFacts::element_like(const Tensor& tensor, std::size_t i) {
  if (is_float(tensor.dtype())) {
    const auto below = static_cast<std::int64_t>(tensor.number(i));
    return {below, static_cast<std::int64_t>(std::ceil(tensor.number(i))) + choices_.between(0, 2)};
  }
  const std::int64_t number = tensor.integer(i);
  if (number > size_max || number < -size_max || choices_.one_in(3)) return Dim::fixed(number);
  if (tensor.dtype() == DType::boolean) return {0, 1};
  if (tensor.dtype() == DType::int64 && number >= 0 && choices_.one_in(2)) return size_like(number);
  return range_round(number, INT32_MIN, INT32_MAX);
}

Facts VagueFacts::of(const Tensor& tensor) {
  if (choices_.one_in(tensor.size() <= followed_elements_max ? 3 : 8)) return Facts::of_constant(tensor);
  if (choices_.one_in(12)) return {.dtype = choices_.one_in(4) ? DType::undefined : tensor.dtype()};
  const bool has_elements = could_be_sizes(tensor) && !choices_.one_in(3);
  Facts facts{.dtype = tensor.dtype(), .dims = Dims()};
  for (const std::int64_t size : tensor.shape())
    facts.dims->push_back(has_elements ? Dim::fixed(size) : size_like(size));
  if (has_elements) facts.elements.emplace();
  for (std::size_t i = 0; has_elements && i < tensor.size(); ++i) facts.elements->push_back(element_like(tensor, i));
  return facts;
}

std::optional<std::int64_t> VagueFacts::value_of(const Product& product) const {
  std::int64_t value = product.factor;
  for (const SymbolId symbol : product.symbols) {
    if (symbol && __builtin_mul_overflow(value, sizes_[symbol], &value)) return std::nullopt;
  }
  return value;
}

}  // namespace fakenpu::shape_rules
