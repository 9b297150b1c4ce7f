#include "fuzz/rounding/allowed.h"

#include <algorithm>
#include <cmath>

namespace fakenpu::rounding {
namespace {

// Sorts the finite numbers to the front, and returns them.
std::span<double> sorted_finite(std::span<double> numbers) {
  const auto others = std::ranges::partition(numbers, [](double x) { return std::isfinite(x); });
  const std::span<double> finite = numbers.first(numbers.size() - others.size());
  std::ranges::sort(finite);
  return finite;
}

}  // namespace

Allowed::Allowed(std::span<double> ordinary, std::span<double> out_of_range) {
  const std::span<const double> finite = sorted_finite(ordinary);
  if (finite.size() < ordinary.size()) {
    const double first = ordinary[0];
    const auto is_same = [&](double x) { return x == first || (std::isnan(x) && std::isnan(first)); };
    // If rounding decides whether the element is finite, it lies at a pole or at the end of a domain.
    const bool agree = std::ranges::all_of(ordinary, is_same);
    nan_ = !agree || std::isnan(first);
    if (!agree) intervals_.push_back({-HUGE_VAL, HUGE_VAL});
    if (!nan_) intervals_.push_back({first, first});
  } else {
    add_intervals(finite, 0);
  }

  const std::span<const double> clipped = sorted_finite(out_of_range);
  add_intervals(clipped, width() / 4);
  if (clipped.size() == out_of_range.size()) return;
  // Which of these an overflow ends in depends on the order of the operations.
  nan_ = true;
  intervals_.push_back({HUGE_VAL, HUGE_VAL});
  intervals_.push_back({-HUGE_VAL, -HUGE_VAL});
}

void Allowed::add_intervals(std::span<const double> sorted, double margin) {
  if (sorted.empty()) return;
  std::size_t split = 0;
  double gap = 0;
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i] - sorted[i - 1] <= gap) continue;
    gap = sorted[i] - sorted[i - 1];
    split = i;
  }
  const double range = sorted.back() - sorted.front();
  // Not `range - gap`, in which a group of very small numbers would lose its scatter.
  const double scatter = split == 0 ? 0 : (sorted[split - 1] - sorted.front()) + (sorted.back() - sorted[split]);
  // Two tight groups are the two sides of a jump, and nothing between or beyond them is right.
  if (gap > 64 * scatter) {
    intervals_.push_back({sorted.front() - scatter - margin, sorted[split - 1] + scatter + margin});
    intervals_.push_back({sorted[split] - scatter - margin, sorted.back() + scatter + margin});
  } else {
    intervals_.push_back({sorted.front() - range / 2 - margin, sorted.back() + range / 2 + margin});
  }
}

bool Allowed::contains(double x) const {
  if (std::isnan(x)) return nan_;
  return std::ranges::any_of(intervals_, [&](const Interval& one) { return one.low <= x && x <= one.high; });
}

double Allowed::width() const {
  double widest = 0;
  for (const Interval& one : intervals_) {
    if (one.low != one.high) widest = std::max(widest, one.high - one.low);
  }
  return widest;
}

double Allowed::reach_from(double x) const {
  double reach = 0;
  for (const Interval& one : intervals_) {
    if (std::isfinite(x) && (one.low != one.high || std::isfinite(one.low)))
      reach = std::max({reach, one.high - x, x - one.low});
  }
  return reach;
}

}  // namespace fakenpu::rounding
