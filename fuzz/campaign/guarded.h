#pragma once

#include <memory>

#include "fuzz/campaign/harness.h"
#include "fuzz/campaign/limits.h"

// What every worker does with a target, so that no exception gets out.
namespace fakenpu {

// Makes the target and sends the parent its name. If that fails, sends the error and returns null.
std::unique_ptr<Target> start_target(TargetKind kind, const Harness& harness, process::Link& link);

// The error for a worker that failed before it had a target.
Error start_error(const Finding& failure);

// `check` within the limits. An exception breaks `no-crash`, and known faults are named.
Verdict check_guarded(const Scenario& scenario, Target& target, const CheckOptions& options, const Operators& operators,
                      const process::Limits& limits, process::Link& link);

// The verdict on a scenario that has ended another worker with this failure. It may be a known fault, and hide others.
Verdict blame_worker_failure(Finding failure, const Scenario& scenario, Target& target, const CheckOptions& options,
                             const Harness& harness, process::Link& link);

// The finding for the exception that is being handled.
Finding exception_finding();

}  // namespace fakenpu
