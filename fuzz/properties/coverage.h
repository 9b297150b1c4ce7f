#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "sim/base/result.h"

namespace fakenpu {

// Which situations really occurred in one case: a bit for each of `mark_names`.
using Coverage = std::bitset<128>;

std::span<const std::string> mark_names();

// The failures that prepare or a run ended with, of those that have a mark.
std::vector<Status> failures_in(const Coverage& coverage);

}  // namespace fakenpu
