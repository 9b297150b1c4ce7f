#include "fuzz/generate/values.h"

#include <algorithm>

#include "fuzz/generate/choices.h"

namespace fakenpu::generation {
namespace {

// Both are prime, so any stride visits every residue before it repeats one.
constexpr int residues = 61;
constexpr int byte_residues = 127;

template <class T>
void fill_numbers(Tensor& tensor, Choices& choices, Fill fill, int modulus, T unit) {
  const int stride = choices.between(1, modulus - 1);
  int residue = choices.between(0, modulus - 1);
  for (T& element : tensor.writable<T>()) {
    residue += residue + stride < modulus ? stride : stride - modulus;
    const int centred = residue - modulus / 2;
    int number = fill == Fill::positive ? residue + 1 : centred + (centred >= 0 ? 1 : 0);
    if (fill == Fill::zero || (fill == Fill::half_zero && choices.one_in(2))) number = 0;
    element = static_cast<T>(static_cast<T>(number) * unit);
  }
}

}  // namespace

Tensor filled_tensor(DType dtype, const Shape& shape, std::uint64_t seed, Fill fill, bool whole) {
  Tensor tensor(dtype, shape);
  Choices choices(seed);
  const int modulus = fill == Fill::positive ? residues / 2 + 1 : residues;
  switch (dtype) {
    case DType::float32:
      fill_numbers(tensor, choices, fill, modulus, whole ? 1.0F : 0.125F);
      break;
    case DType::int32:
      fill_numbers<std::int32_t>(tensor, choices, fill, modulus, 1);
      break;
    case DType::int64:
      fill_numbers<std::int64_t>(tensor, choices, fill, modulus, 1);
      break;
    case DType::int8:
      fill_numbers<std::int8_t>(tensor, choices, fill, byte_residues, 1);
      break;
    case DType::uint8:
      fill_numbers<std::uint8_t>(tensor, choices, Fill::positive, byte_residues, 2);
      break;
    default:
      for (std::uint8_t& element : tensor.writable<std::uint8_t>()) element = fill != Fill::zero && choices.one_in(2);
  }
  return tensor;
}

double filled_magnitude(DType dtype, bool whole) {
  if (dtype == DType::boolean) return 1;
  if (bits_of(dtype) == 8) return 255;
  return dtype == DType::float32 && !whole ? 4 : 32;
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
