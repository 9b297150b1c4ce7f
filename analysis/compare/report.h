#pragma once

#include <string>

#include "analysis/compare/comparison.h"
#include "support/text/json.h"

namespace fakenpu::compare {

std::string comparison_text(const Comparison& comparison);
Json comparison_json(const Comparison& comparison);

// One self-contained page, with no scripts.
std::string comparison_html(const Comparison& comparison);

}  // namespace fakenpu::compare
