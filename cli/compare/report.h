#pragma once

#include <string>

#include "cli/compare/comparison.h"
#include "cli/report/json.h"

namespace fakenpu {

std::string comparison_text(const Comparison& comparison);
Json comparison_json(const Comparison& comparison);

// One self-contained page, with no scripts.
std::string comparison_html(const Comparison& comparison);

}  // namespace fakenpu
