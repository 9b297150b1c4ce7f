#pragma once

#include <span>

#include "sim/base/small_vector.h"

namespace fakenpu::rounding {

// The values that a correct runtime may give for one element of an output.
class Allowed {
 public:
  // From the element in each sample. `out_of_range` has those of samples that overflowed. It sorts both.
  Allowed(std::span<double> ordinary, std::span<double> out_of_range);

  bool contains(double x) const;
  // The length of the longest interval. The step between two sides of a jump is no part of it.
  double width() const;
  // How far the farthest allowed number is from `x`.
  double reach_from(double x) const;

 private:
  struct Interval {
    double low;
    double high;
  };

  void add_intervals(std::span<const double> sorted, double margin);

  SmallVector<Interval, 4> intervals_;
  bool nan_ = false;
};

}  // namespace fakenpu::rounding
