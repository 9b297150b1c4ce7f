#pragma once

#include <string>
#include <string_view>

#include "sim/base/result.h"
#include "sim/partition/heuristics/heuristic.h"

// The JSON lines that a heuristic's program reads and writes. docs/heuristics.md gives the meaning of each key.
namespace fakenpu {

// One line, with its line break.
std::string write_problem(const Problem& problem);

// Checks the form alone; the planner judges the groups. An error's message continues "a reply that ...".
Result<Grouping> read_reply(std::string_view line);

}  // namespace fakenpu
