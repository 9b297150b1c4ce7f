#pragma once

#include <optional>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// The type that a DequantizeLinear made each value from. Few profiles ask, so it is worked out on first use.
class QuantisedTypes {
 public:
  // `undefined` for a value that is not dequantised.
  DType of(const Query& query, ValueId value);

 private:
  IdVector<ValueId, DType> types_;
};

// The first of an operator's constraints that the node breaks.
std::optional<Refusal> check_constraints(const Constraints& constraints, const Query& query, const Node& node,
                                         QuantisedTypes& quantised);

// A refusal unless the value's shape is as static or as bounded as asked.
std::optional<Refusal> check_shapes(Shapes shapes, const Query& query, ValueId value);

// `"x" is float32[1,?]`, as reasons begin.
std::string describe(const Query& query, ValueId value);

}  // namespace fakenpu
