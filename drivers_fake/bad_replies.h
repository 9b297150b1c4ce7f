#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "drivers_fake/profile/fault.h"

// Replies that no caller may believe. Each is wrong in one way only, where it can be, so that it tests one check.
// Without a form, the call decides.
namespace fakenpu {

QueryReply bad_query_reply(std::optional<ReplyForm> form, std::size_t nodes);

CompileReply bad_compile_reply(std::optional<ReplyForm> form);

// `outputs` are the true results, and `ids` their values. `variety` picks the one to lie about.
Reply bad_execute_reply(std::optional<ReplyForm> form, std::size_t variety, std::span<const Tensor> outputs,
                        std::span<const ValueId> ids, const ValueFacts& facts, std::span<OutputSlot> slots);

// Calls every buffer too small. With `growing`, it also gives a shape that is just too large, if the model allows one.
Reply never_enough_reply(std::optional<ReplyForm> form, std::span<const ValueId> ids, const ValueFacts& facts,
                         std::span<OutputSlot> slots);

}  // namespace fakenpu
