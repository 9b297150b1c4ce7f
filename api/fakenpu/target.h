#pragma once

// Target, the native one, and `check`, which judges a target by every property.
#include "fuzz/properties/check.h"
#include "fuzz/targets/native.h"
#include "sim/onnx/read/all_operators.h"
