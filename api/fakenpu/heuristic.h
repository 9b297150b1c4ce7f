#pragma once

// Problem, Grouping and Heuristic, and the built-in heuristics.
#include "sim/partition/heuristics/builtin.h"
#include "sim/partition/heuristics/heuristic.h"
