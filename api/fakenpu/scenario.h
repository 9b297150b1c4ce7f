#pragma once

// Scenario and Profile, and the readers of their files and of models.
#include "drivers_fake/profile/load.h"
#include "scenarios/format/file.h"
#include "sim/onnx/read/reader.h"
