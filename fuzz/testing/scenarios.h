#pragma once

#include <rapidcheck.h>

#include <iosfwd>
#include <string>

#include "fuzz/generate/generator.h"
#include "fuzz/targets/native.h"

// Scenarios for properties of your own. These run in the test's process.
//   RC_GTEST_PROP(Mine, Holds, ()) { RC_ASSERT(fakenpu::objections(*fakenpu::scenarios(), target) == ""); }
namespace fakenpu {

// The fuzzer's cases, with the fuzzer's shrinking. RapidCheck's size plays no part: `options` decides it.
rc::Gen<Scenario> scenarios(GeneratorOptions options = {});

// Each property that the target breaks on the scenario, a line each, and then the grouping of a user's heuristic.
// Empty if all hold. Discards the case if the target skips it.
std::string objections(const Scenario& scenario, Target& target);

// How RapidCheck prints a counterexample: as its file.
void showValue(const Scenario& scenario, std::ostream& stream);  // NOLINT(readability-identifier-naming)

}  // namespace fakenpu
