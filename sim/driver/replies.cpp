#include "sim/driver/replies.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

bool is_for_execute_only(DriverStatus status) {
  return status == DriverStatus::too_small || status == DriverStatus::shape_refused ||
         status == DriverStatus::model_failed;
}

std::optional<std::string> nonsense_in_slot(const OutputSlot& slot, const Facts& facts, bool succeeded) {
  if (succeeded && slot.too_small) return "is too small for its buffer, after a success";
  if (!slot.shape) return succeeded ? std::optional<std::string>("has no shape") : std::nullopt;
  const auto size = byte_size(facts.dtype, *slot.shape);
  if (!size || slot.shape->size() > limits::rank) return "has the impossible shape " + to_string(*slot.shape);
  if (!facts.admits(*slot.shape)) {
    return fmt::format("has the shape {}, but the model says {}", to_string(*slot.shape), to_string(facts));
  }
  if (slot.too_small == (*size <= slot.buffer.size())) {
    return fmt::format("needs {} bytes, and is said {} a buffer of {}", *size, slot.too_small ? "not to fit" : "to fit",
                       slot.buffer.size());
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> nonsense_in(const QueryReply& reply, const Query& query) {
  if (reply.status != DriverStatus::ok || reply.refusals.size() == query.nodes.size()) return std::nullopt;
  return fmt::format("{} answers for {} nodes", reply.refusals.size(), query.nodes.size());
}

std::optional<std::string> nonsense_in(const CompileReply& reply) {
  if (is_for_execute_only(reply.status)) return fmt::format("{} as the result of compile", name_of(reply.status));
  if (reply.status == DriverStatus::ok && !reply.executable) return "success, but no executable";
  return std::nullopt;
}

std::optional<std::string> nonsense_in(const Reply& reply, std::span<const OutputSlot> slots,
                                       std::span<const ValueId> outputs, const Model& model, const ValueFacts& facts) {
  if (reply.status == DriverStatus::model_failed && reply.model_status == Status::ok)
    return "a failure with the status ok";
  const bool succeeded = reply.status == DriverStatus::ok;
  if (!succeeded && reply.status != DriverStatus::too_small) return std::nullopt;
  if (!succeeded && std::ranges::none_of(slots, &OutputSlot::too_small)) return "a buffer is too small, but not which";
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (const auto nonsense = nonsense_in_slot(slots[i], facts[outputs[i]], succeeded)) {
      return fmt::format("output \"{}\" {}", model.values[outputs[i]].name, *nonsense);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
