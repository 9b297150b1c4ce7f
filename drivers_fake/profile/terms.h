#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "drivers_fake/profile/node_view.h"

// What the names in a condition stand for. `view` is null while a condition is only checked for mistakes.
namespace fakenpu {

// Every value in a condition is a list. Truth is 1 or 0, and a number that is not known before a run is NaN.
using Term = std::variant<double, std::string>;
using Terms = std::vector<Term>;

// A name such as `opset`, `axis`, `uint8` or `in0.scale.values`. The error says what is wrong with it.
Result<Terms> look_up(std::string_view name, std::string_view op, const NodeView* view);

// `min`, `max`, `sum`, `known` or `whole`.
Result<Terms> apply_function(std::string_view name, const Terms& argument);

// NaN for text.
double number_in(const Term& term);

}  // namespace fakenpu
