#pragma once

#include <optional>
#include <string>

#include "sim/base/result.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

// A heuristic that asks a program, by the protocol of docs/heuristics.md. The shell starts `command` at the first
// problem in each process, and again after a failure. Failures are thrown as HeuristicFailure.
// In a worker, leave `answer_seconds` out: the worker's watchdog tells a slow program from a hung one.
Heuristic external_heuristic(std::string command, std::optional<double> answer_seconds = std::nullopt);

// `invalid_input` if the shell cannot parse the command, or find the program that it starts with. Runs none of it.
Result<> check_command(const std::string& command);

}  // namespace fakenpu
