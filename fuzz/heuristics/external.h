#pragma once

#include <optional>
#include <string>

#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

// A heuristic that asks a program, by the protocol of docs/heuristics.md. The shell starts `command` at the first
// problem in each process, and again after a failure. Failures are thrown as HeuristicFailure.
// In a worker, leave `answer_seconds` out: the worker's watchdog tells a slow program from a hung one.
Heuristic external_heuristic(std::string command, std::optional<double> answer_seconds = std::nullopt);

}  // namespace fakenpu
