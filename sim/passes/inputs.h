#pragma once

#include <string_view>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/facts.h"

namespace fakenpu {

// The facts of the main graph's inputs, in order: what the model declares, narrowed by the bounds. Dimensions with
// one name share a symbol and its bounds. `invalid_input` if the bounds are malformed or do not fit the model.
Result<std::vector<Facts>> input_facts(const Model& model, std::string_view bounds, Symbols& symbols);

}  // namespace fakenpu
