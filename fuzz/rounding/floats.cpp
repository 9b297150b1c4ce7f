#include "fuzz/rounding/floats.h"

#include <bit>

namespace fakenpu::rounding {

double round_to(double x, const Format& format, Direction direction) {
  constexpr std::uint64_t exponent_bits = 0x7ff0000000000000;
  const double leading = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & exponent_bits);
  const double step = std::max(leading, format.smallest_normal) / static_cast<double>(1 << (format.digits - 1));
  if (direction == Direction::nearest) return std::nearbyint(x / step) * step;
  return (direction == Direction::up ? std::ceil(x / step) : std::floor(x / step)) * step;
}

double grain_of(double x) {
  if (x == 0 || !std::isfinite(x)) return HUGE_VAL;
  constexpr std::uint64_t fraction_bits = (std::uint64_t{1} << 52) - 1;
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(x));
  // The grain is what clearing the lowest set bit takes away.
  return (bits & fraction_bits) == 0 ? std::abs(x) : std::abs(x) - std::bit_cast<double>(bits & (bits - 1));
}

double grain_of(const Tensor& tensor) {
  if (!is_float(tensor.dtype())) return 1;
  double grain = HUGE_VAL;
  for (std::size_t i = 0; i < tensor.size(); ++i) grain = std::min(grain, grain_of(number_at(tensor, i)));
  return grain;
}

double largest_magnitude(const Tensor& tensor) {
  double largest = 0;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (const double x = number_at(tensor, i); std::isfinite(x)) largest = std::max(largest, std::abs(x));
  }
  return largest;
}

double mean_magnitude(const Tensor& tensor) {
  double sum = 0;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (const double x = number_at(tensor, i); std::isfinite(x)) sum += std::abs(x);
  }
  return sum / static_cast<double>(std::max<std::size_t>(tensor.size(), 1));
}

}  // namespace fakenpu::rounding
