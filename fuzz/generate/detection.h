#pragma once

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {

// A NonMaxSuppression of boxes [batch, count, 4] by scores [batch, classes, count].
void emit_suppression(const Site& site, const Operand& boxes, const Operand& scores);

}  // namespace fakenpu::generation
