#pragma once

#include <span>

#include "drivers_fake/profile/profile.h"

// How a fake hands its results to the caller, honestly or not.
namespace fakenpu {

// Fills the slots if everything fits. If not, says so as `reports` prescribes and returns `too_small`.
DriverStatus deliver_outputs(std::span<const Tensor> outputs, ShapeReports reports, std::span<OutputSlot> slots);

// Changes the first element of each output.
void corrupt_outputs(std::span<Tensor> outputs);

}  // namespace fakenpu
