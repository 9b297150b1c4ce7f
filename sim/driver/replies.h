#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "sim/driver/driver.h"

// The one validator of what drivers say. Each function returns what is wrong with a reply, or nothing.
namespace fakenpu {

std::optional<std::string> nonsense_in(const QueryReply& reply, const Query& query);

std::optional<std::string> nonsense_in(const CompileReply& reply);

// `slots` are those of `outputs`, as the driver left them.
std::optional<std::string> nonsense_in(const Reply& reply, std::span<const OutputSlot> slots,
                                       std::span<const ValueId> outputs, const Model& model, const ValueFacts& facts);

}  // namespace fakenpu
