#pragma once

#include <memory>

#include "sim/ops/operators.h"

namespace fakenpu {

// The built-in operators, and behind them every foreign one: libonnx infers its shapes, and the default
// ONNX Runtime, loaded on first use, computes it.
std::unique_ptr<Operators> make_all_operators();

}  // namespace fakenpu
