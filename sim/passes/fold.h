#pragma once

#include <span>

#include "sim/passes/program.h"

namespace fakenpu {

// One forward pass from the facts of the inputs. Fills in `facts` and `folded`, and takes the folded nodes off their
// graphs' lists. An If whose condition is known keeps the one body that can run, under both its attributes.
Result<> infer_and_fold(Program& program, std::span<const Facts> inputs, Symbols& symbols, bool fold,
                        const Operators& operators);

}  // namespace fakenpu
