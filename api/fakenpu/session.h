#pragma once

// The runtime: `prepare` and Session, and fake devices to run it on.
#include "drivers_fake/fake_driver.h"
#include "sim/execute/session.h"
#include "sim/onnx/read/all_operators.h"
