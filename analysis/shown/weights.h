#pragma once

#include <vector>

#include "sim/passes/program.h"

namespace fakenpu::shown {

// Turns into inputs the large constants whose elements ONNX Runtime's first level of optimisation would not look at, so
// that they need not be computed or copied. Returns them. `folded` is the model, lowered with folding.
std::vector<ValueId> hide_weights(Model& model, const Program& folded);

}  // namespace fakenpu::shown
