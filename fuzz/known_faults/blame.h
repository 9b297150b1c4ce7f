#pragma once

#include <functional>

#include "fuzz/known_faults/list.h"
#include "fuzz/properties/check.h"

namespace fakenpu {

// Judges a scenario by every property, and asks nothing about known faults.
using JudgeAgain = std::function<Verdict(const Scenario&, const Experiment&)>;

// Names the known faults among the verdict's findings, and adds what they hid, by running the scenario again without
// their triggers. docs/known-faults.md has the rules.
Verdict blame(Verdict verdict, const Scenario& scenario, const FaultList& list, const Operators& operators,
              const JudgeAgain& judge_again);

// Whether `blame` would run anything for this finding.
bool has_suspect(const Finding& finding, const Scenario& scenario, const FaultList& list);

// Whether `blame` saw the finding only after it had taken a trigger away.
bool was_hidden(const Finding& finding);

}  // namespace fakenpu
