#pragma once

#include <optional>

#include "sim/base/result.h"
#include "sim/driver/driver.h"
#include "sim/ops/operators.h"
#include "sim/partition/claims.h"
#include "sim/partition/heuristics/heuristic.h"
#include "sim/partition/options.h"
#include "sim/partition/plan.h"
#include "sim/passes/program.h"

namespace fakenpu {

// All that is decided before anything is compiled. After an error, the parts before it are still filled in:
// `unsupported` and `invalid_plan` leave the program and the claims, any other leaves nothing.
struct Planning {
  std::optional<Error> error;
  Program program;
  Claims claims;
  Plan plan;
};

// Lowers the model, asks the devices, groups and validates. Compiles nothing and computes no large constant.
Planning plan_model(const Model& model, const Drivers& drivers, const Options& options, const Heuristic& heuristic,
                    const Operators& operators);

// The last part alone: asks the heuristic about each graph that has nodes, and validates its answers. While a device
// gives up steps, its claims on them are withdrawn and the heuristic is asked again.
Result<Plan> make_plan(const Program& program, Claims& claims, const Drivers& drivers, const Heuristic& heuristic);

}  // namespace fakenpu
