#include "fuzz/generate/values.h"

#include <algorithm>

#include "fuzz/generate/choices.h"

namespace fakenpu::generation {
namespace {

// Both are prime, so any stride visits every residue before it repeats one.
constexpr int residues = 61;
constexpr int byte_residues = 127;

constexpr int small_residues = 7;

// `store` gets each position and its number.
template <class Store>
void draw_numbers(std::size_t count, Choices& choices, Fill fill, int modulus, Store store) {
  const int stride = choices.between(1, modulus - 1);
  int residue = choices.between(0, modulus - 1);
  for (std::size_t i = 0; i < count; ++i) {
    residue += residue + stride < modulus ? stride : stride - modulus;
    const int centred = residue - modulus / 2;
    const bool is_zero = fill == Fill::zero || (fill == Fill::half_zero && choices.one_in(2));
    store(i, is_zero ? 0 : fill == Fill::positive ? residue + 1 : centred + (centred >= 0 ? 1 : 0));
  }
}

}  // namespace

Tensor filled_tensor(DType dtype, const Shape& shape, std::uint64_t seed, Fill fill, bool whole) {
  if (dtype == DType::int4) return ranged_tensor(dtype, shape, seed, -8, 7);
  if (dtype == DType::uint4) return ranged_tensor(dtype, shape, seed, 0, 15);
  if (dtype == DType::boolean) return ranged_tensor(dtype, shape, seed, 0, fill == Fill::zero ? 0 : 1);
  Tensor tensor(dtype, shape);
  Choices choices(seed);
  int modulus = fill == Fill::small ? small_residues : fill == Fill::positive ? residues / 2 + 1 : residues;
  double unit = is_float(dtype) && !whole ? 0.125 : 1;
  if (is_integer(dtype) && bits_of(dtype) <= 16) {
    modulus = byte_residues;
    if (!is_signed_integer(dtype)) fill = Fill::positive;
    unit = (fill == Fill::positive && !is_signed_integer(dtype) ? 2 : 1) * (bits_of(dtype) == 16 ? 251 : 1);
  }
  if (dtype == DType::float32) {
    draw_numbers(tensor.size(), choices, fill, modulus,
                 [&, elements = tensor.writable<float>()](std::size_t i, int number) {
                   elements[i] = static_cast<float>(number * unit);
                 });
  } else {
    draw_numbers(tensor.size(), choices, fill, modulus,
                 [&](std::size_t i, int number) { tensor.set_number(i, number * unit); });
  }
  return tensor;
}

double filled_magnitude(DType dtype, bool whole, Fill fill) {
  if (dtype == DType::boolean) return 1;
  if (is_integer(dtype) && bits_of(dtype) <= 16) return (1 << bits_of(dtype)) - 1;
  return (fill == Fill::small ? 4 : 32) * (is_float(dtype) && !whole ? 0.125 : 1);
}

Tensor ranged_tensor(DType dtype, const Shape& shape, std::uint64_t seed, double low, double high) {
  Tensor tensor(dtype, shape);
  std::ranges::fill(tensor.writable_bytes(), std::byte{});  // the last may be half used
  Choices choices(seed);
  const int steps = is_float(dtype) ? 32 : static_cast<int>(high - low);
  const double step = is_float(dtype) ? (high - low) / steps : 1;
  for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_number(i, low + step * choices.between(0, steps));
  return tensor;
}

Tensor scalar_tensor(DType dtype, double number) {
  Tensor tensor(dtype, {});
  tensor.set_number(0, number);
  return tensor;
}

Tensor index_tensor(std::span<const std::int64_t> indices) {
  Tensor tensor(DType::int64, {static_cast<std::int64_t>(indices.size())});
  std::ranges::copy(indices, tensor.writable<std::int64_t>().begin());
  return tensor;
}

}  // namespace fakenpu::generation
