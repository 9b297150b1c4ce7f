#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "fuzz/rounding/floats.h"

namespace fakenpu::rounding {

// The rounding errors of one sample. Its number alone decides them, so a verdict repeats.
class Noise {
 public:
  // What happens to a number that is too large for a narrow format.
  enum class Overflow : std::uint8_t { never, to_infinity, saturates };

  explicit Noise(std::size_t sample) : sample_(sample), state_(sample) {}

  // Draws what holds for a whole node.
  void start_node() {
    // Real errors are often alike over a tensor: equal values round alike, and some hardware truncates.
    const std::size_t pattern = sample_ % 16;
    snaps_ = pattern == 3 || pattern == 6 || pattern == 13;
    bias_ = pattern == 4 ? 0.5 : pattern == 5 ? -0.5 : pattern % 4 == 2 && !snaps_ ? 0.5 * sign() : 0;
    strength_ = sample_ % 5 == 4 ? 0.25 : 1;
    // A node may be computed in float32 among narrow ones, so some samples overflow in a part of the nodes only.
    overflow_ = sample_ % 4 != 3 || (sample_ > 16 && sign() < 0) ? Overflow::never
                : sample_ % 16 == 11                             ? Overflow::saturates
                                                                 : Overflow::to_infinity;
  }

  // `x`, off by at most `error`.
  double disturb(double x, double error) {
    if (!snaps_) return x + error * strength_ * (bias_ != 0 ? bias_ : uniform());
    const double step = std::exp2(std::floor(std::log2(2 * error * strength_)));
    return step > 0 ? std::nearbyint(x / step) * step : x;
  }

  Direction direction() {
    return snaps_ ? Direction::nearest : (bias_ != 0 ? bias_ : uniform()) > 0 ? Direction::up : Direction::down;
  }

  // Whether this sample rounds to a coarse grid. Random errors never make close numbers equal, or small ones zero.
  bool snaps() const { return snaps_; }
  Overflow overflow() const { return overflow_; }

  // Whether a sum overflows if some order of its terms can. At least one sample has it each way.
  bool partial_sum_overflows() {
    return overflow_ == Overflow::to_infinity && sample_ != 3 && (sample_ < 16 || sign() > 0);
  }

  double sign() { return uniform() < 0 ? -1 : 1; }

  // From -1 to 1, by SplitMix64.
  double uniform() {
    std::uint64_t x = state_ += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return static_cast<double>(std::bit_cast<std::int64_t>(x ^ (x >> 31))) * 0x1p-63;
  }

 private:
  std::size_t sample_;
  std::uint64_t state_;
  bool snaps_ = false;
  double bias_ = 0;
  double strength_ = 1;
  Overflow overflow_ = Overflow::never;
};

}  // namespace fakenpu::rounding
