#pragma once

#include "sim/execute/compiled_plan.h"
#include "sim/execute/request.h"

namespace fakenpu {

// One run through the stages of a plan. All its state is its own.
RunResult run_plan(CompiledPlan& compiled, const Signature& signature, const CheckedRequest& request,
                   const Options& options);

}  // namespace fakenpu
