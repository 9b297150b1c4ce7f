#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "sim/graph/facts.h"

// Arithmetic on ranges of integers. Each result covers every outcome, and keeps a product of symbols where one is
// exact. A range that is not fixed and ends at a limit of int64 is open at that end: it stands for sizes of real
// tensors, which are too small to overflow. Any other overflow gives `any_integer`, because kernels wrap.
namespace fakenpu::ops {

inline constexpr Dim any_integer{INT64_MIN, Dim::unbounded, std::nullopt};

// True if the two are equal in every run.
inline bool same(const Dim& a, const Dim& b) {
  return a.is_fixed() ? b.is_fixed() && a.min == b.min : a.product && a.product == b.product;
}

Dim operator+(const Dim& a, const Dim& b);
Dim operator-(const Dim& a, const Dim& b);
Dim operator*(const Dim& a, const Dim& b);
// Rounds towards zero, and covers the runs in which `b` is not zero.
Dim divide(const Dim& a, const Dim& b, const Symbols& symbols);
// For a size and a positive divisor.
Dim divide_up(const Dim& size, std::int64_t divisor, const Symbols& symbols);
Dim minimum(const Dim& a, const Dim& b);
Dim maximum(const Dim& a, const Dim& b);

// A number that both describe, or nothing if there is none.
std::optional<Dim> intersect(const Dim& a, const Dim& b);
// The size that the two broadcast to, or nothing if they never do.
std::optional<Dim> broadcast(const Dim& a, const Dim& b);

// The number of elements under these sizes.
Dim volume(std::span<const Dim> sizes);
// The size that makes the volume of `known` up to that of `whole`, in runs where that of `known` is not zero.
// Nothing if there is no such size.
std::optional<Dim> missing_factor(Dims whole, Dims known, const Symbols& symbols);

}  // namespace fakenpu::ops
