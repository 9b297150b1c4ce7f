#pragma once

#include <optional>

#include "sim/graph/facts.h"

// The facts of values that come out of If and Loop. Results have a type and dimensions, and nothing else.
namespace fakenpu {

Facts type_and_shape(const Facts& facts);

// Covers both. Nothing if their types differ.
std::optional<Facts> either(const Facts& a, const Facts& b);

// Covers both, and opens each end of a range that `next` moves, so that repeating it soon changes nothing.
std::optional<Facts> widened(const Facts& state, const Facts& next);

// Those of a container's items count too.
bool same_dims(const Facts& a, const Facts& b);

// What a Loop stacks from `iterations` values of its body's output `declared`.
Facts stacked(const Facts& element, const Dim& iterations, const Value& declared);

}  // namespace fakenpu
