#pragma once

#include <cstddef>
#include <functional>

#include "sim/graph/facts.h"

// What a node costs: a multiplication and an addition for each term of a convolution or a matrix product, one
// operation for each element that a pool or a reduction reads, and else one for each element written.
namespace fakenpu {

// At the upper bounds. An unbounded dimension counts as 16, and so does the whole of an unknown rank.
double nominal_elements(const Facts& facts);
double nominal_bytes(const Facts& facts);

// Never less than the elements `written`. `operand_shape` is asked only about operands that are present.
double work_of(const Node& node, double written, const std::function<Shape(ValueId)>& operand_shape);

// At nominal sizes. Each body of an If or Loop counts once.
double work_of(const Model& model, const ValueFacts& facts, NodeId node);

}  // namespace fakenpu
