#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "sim/graph/tensor.h"

namespace fakenpu::rounding {

struct Format {
  int digits;  // binary ones
  double smallest_normal;
  double largest;

  // The largest relative error of rounding to nearest.
  double unit() const { return std::ldexp(1.0, -digits); }
  bool is_narrow() const { return digits < 24; }
};

inline constexpr Format float32_format{24, 0x1p-126, std::numeric_limits<float>::max()};
inline constexpr Format float16_format{11, 0x1p-14, 65504};
inline constexpr Format bfloat16_format{8, 0x1p-126, 0x1.fep127};

constexpr bool is_narrow(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

enum class Direction : std::uint8_t { down, nearest, up };

// The neighbour of `x` that has the format's digits. It may be past the format's largest number.
double round_to(double x, const Format& format, Direction direction);

// The largest power of two that divides the number, or every finite element. Infinite for zeros.
double grain_of(double x);
double grain_of(const Tensor& tensor);

double largest_magnitude(const Tensor& tensor);
double mean_magnitude(const Tensor& tensor);

// As `Tensor::number`, but inline for the common type.
inline double number_at(const Tensor& tensor, std::size_t i) {
  return tensor.dtype() == DType::float32 ? tensor.as<float>()[i] : tensor.number(i);
}

// A tensor of `change(i, element)`, for the finite elements of a float tensor. Narrow types become float32.
template <class Change>
Tensor changed(const Tensor& tensor, Change change) {
  const bool doubles = tensor.dtype() == DType::float64;
  Tensor result(doubles ? DType::float64 : DType::float32, tensor.shape());
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    double x = number_at(tensor, i);
    if (std::isfinite(x)) x = change(i, x);
    if (doubles) {
      result.writable<double>()[i] = x;
    } else {
      const double largest = float32_format.largest;
      result.writable<float>()[i] = static_cast<float>(std::isfinite(x) ? std::clamp(x, -largest, largest) : x);
    }
  }
  return result;
}

}  // namespace fakenpu::rounding
