#pragma once

#include "sim/partition/claims.h"
#include "sim/partition/plan.h"

// A device's rules about whole steps, which no answer about single nodes can express. See DeviceInfo.
namespace fakenpu {

// Finds the best device that has steps against its rules, and turns its claims on the nodes at fault into refusals.
// False if there is none. Otherwise the plan must be made again.
bool give_up_steps(const Program& program, const Plan& plan, const Drivers& drivers, Claims& claims);

// Whether the rules let the device take, in a fallback, a step that was planned for another.
bool may_take_over(const DeviceInfo& device, const Program& program, const Step& step);

}  // namespace fakenpu
