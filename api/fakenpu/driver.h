#pragma once

// Driver and Executable, and the operators that a driver may compute with.
#include "sim/driver/driver.h"
#include "sim/onnx/read/all_operators.h"
