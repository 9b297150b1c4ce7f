#pragma once

// For GoogleTest: `fuzz_heuristic`, `fuzz_driver` and `fuzz_target`.
#include "fuzz/testing/fuzz.h"
#include "sim/partition/heuristics/builtin.h"
