#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/properties/check.h"
#include "fuzz/properties/evidence.h"

// What a scenario sets up, and its run did not put to the test.
namespace fakenpu {

// The injected faults that the log does not show, as in `error at execute call 9 on "npu"`. None without a log.
std::vector<std::string> unfired_faults(const Evidence& evidence);

// Why a file that breaks nothing is still no pass, if it is none. docs/scenarios.md has the rules.
std::optional<std::string> why_untested(const Evidence& evidence, const CheckOptions& options);

// Whether a device gave a wrong value on purpose, and no tolerance of the user's may cover it.
bool has_corruption_to_show(const Evidence& evidence);

IdVector<ValueId, Reach> reach_of_values(const Evidence& evidence);

// The outputs that were not compared, and the bodies that did not run. `reach` may be of an edit of the model that
// keeps its values, as one that steers round a known fault does.
std::vector<std::string> untested_parts(const Model& model, const IdVector<ValueId, Reach>& reach);

}  // namespace fakenpu
