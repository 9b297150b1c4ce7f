#pragma once

#include "fuzz/properties/check.h"
#include "fuzz/properties/evidence.h"

// What a scenario's `expect` keys demand.
namespace fakenpu {

// An error for an expectation that lies behind an expected failure, so that no target could ever meet or miss it.
std::optional<Error> unreachable_expectation(const Scenario& scenario);

// Adds a finding for each miss, and lists what it left unchecked. It skips the scenario instead if the target could
// meet it only with a trait that it lacks.
void judge_expectations(const Evidence& evidence, const CheckOptions& options, Verdict& verdict);

}  // namespace fakenpu
