#pragma once

#include <string_view>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/facts.h"
#include "sim/passes/bounds.h"

namespace fakenpu {

// The facts of the main graph's inputs, in order: what the model declares, narrowed by the bounds. Dimensions with
// one name share a symbol and its bounds. `invalid_input` if the bounds are malformed or do not fit the model.
Result<std::vector<Facts>> input_facts(const Model& model, std::string_view bounds, Symbols& symbols);

// The entries that are about an input or a named dimension of this model.
Bounds bounds_that_apply(const Model& model, Bounds bounds);

// The bounds with an entry for each input in the place of named dimensions. Its other dimensions keep all the sizes
// that the model allows. Empty if the text is malformed.
Bounds bounds_by_input(const Model& model, std::string_view bounds);

// Declares each size that the facts fix.
void declare_fixed_sizes(Value& input, const Facts& facts);

}  // namespace fakenpu
