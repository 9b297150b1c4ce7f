#pragma once

#include <optional>
#include <span>
#include <string>

#include "sim/driver/driver.h"

// The caller's side of the driver contract, as a fake checks it. Each function returns the breach, or nothing.
// A breach starts with its kind and a colon.
namespace fakenpu {

// `claimed` is sorted.
std::optional<std::string> breach_in(const CompileRequest& request, std::span<const NodeId> claimed);

std::optional<std::string> breach_in(std::span<const Tensor* const> tensors, std::span<const ValueId> inputs,
                                     const Model& model, const ValueFacts& facts, const DeviceInfo& device);

}  // namespace fakenpu
