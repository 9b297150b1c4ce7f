#include "drivers_fake/bad_replies.h"

#include <algorithm>
#include <array>

#include "sim/base/limits.h"

namespace fakenpu {
namespace {

DriverStatus status_said(std::optional<ReplyForm> form) {
  if (form == ReplyForm::says_too_small) return DriverStatus::too_small;
  if (form == ReplyForm::says_shape_refused) return DriverStatus::shape_refused;
  return form == ReplyForm::says_model_failed ? DriverStatus::model_failed : DriverStatus::ok;
}

Shape with_last_size(Shape shape, std::int64_t size) {
  if (shape.empty()) shape.push_back(1);
  shape.back() = size;
  return shape;
}

// In bits, or in bytes of a wide type, 2^62 wraps round to nothing. An empty axis would make it a possible size.
Shape overflowing_shape(const Shape& shape) { return with_last_size(Shape(shape.size(), 1), std::int64_t{1} << 62); }

// A shape that the model allows, and that is just too large for the buffer.
std::optional<Shape> shape_past_buffer(const Facts& facts, const OutputSlot& slot) {
  const Dims dims = facts.dims.value_or(Dims(1));
  Shape shape;
  for (const Dim& dim : dims) shape.push_back(std::min(std::max<std::int64_t>(dim.min, 1), dim.max));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = 1;
    const std::size_t slice = byte_size(facts.dtype, shape).value_or(0);
    if (slice == 0) return std::nullopt;
    shape[axis] = std::clamp(static_cast<std::int64_t>(slot.buffer.size() / slice + 1), dims[axis].min, dims[axis].max);
    if (byte_size(facts.dtype, shape) > slot.buffer.size()) return shape;
  }
  return std::nullopt;
}

// One size just outside its range, starting the search at `first_axis`.
std::optional<Shape> shape_outside_range(Shape shape, const Facts& facts, bool above, std::size_t first_axis) {
  for (std::size_t i = 0; facts.dims && i < std::min(shape.size(), facts.dims->size()); ++i) {
    const std::size_t axis = (first_axis + i) % std::min(shape.size(), facts.dims->size());
    const Dim& dim = (*facts.dims)[axis];
    if (above ? dim.max == Dim::unbounded : dim.min == 0) continue;
    // Other axes shrink as far as they may, so that the buffer still holds the lie.
    for (std::size_t other = 0; above && other < std::min(shape.size(), facts.dims->size()); ++other)
      shape[other] = (*facts.dims)[other].min;
    shape[axis] = above ? dim.max + 1 : dim.min - 1;
    return shape;
  }
  return std::nullopt;
}

// Nothing if the model allows too much for this form to be a lie.
std::optional<Shape> false_shape(ReplyForm form, Shape shape, const Facts& facts, const OutputSlot& slot,
                                 std::size_t variety) {
  using enum ReplyForm;
  switch (form) {
    case negative_size:
      return with_last_size(shape, -1);
    case huge_rank:
      while (shape.size() <= limits::rank) shape.push_back(1);
      return shape;
    case wrong_rank:
      shape.push_back(1);
      return facts.dims ? std::optional(shape) : std::nullopt;
    case size_too_low:
    case size_too_high:
      return shape_outside_range(shape, facts, form == size_too_high, variety);
    case past_buffer:
      return shape_past_buffer(facts, slot)
          .value_or(with_last_size(Shape(shape.size(), 1), 8 * std::ssize(slot.buffer) + 1));
    case short_with_wrong_rank:
      if (!facts.dims) return std::nullopt;
      return with_last_size(Shape(shape.size() + 1, 1), 8 * std::ssize(slot.buffer) + 1);
    default:
      return std::nullopt;
  }
}

}  // namespace

QueryReply bad_query_reply(std::optional<ReplyForm> form, std::size_t nodes) {
  using enum ReplyForm;
  if (!form) form = nodes % 2 == 0 ? extra_answer : missing_answer;
  QueryReply reply{{status_said(form)}};
  std::size_t answers = nodes;  // each claims its node
  if (reply.status == DriverStatus::ok)
    answers = form == extra_answer || nodes == 0 ? nodes + 1 : form == missing_answer ? nodes - 1 : 0;
  reply.refusals.resize(answers);
  return reply;
}

CompileReply bad_compile_reply(std::optional<ReplyForm> form) { return {{status_said(form)}}; }

Reply bad_execute_reply(std::optional<ReplyForm> form, std::size_t variety, std::span<const Tensor> outputs,
                        std::span<const ValueId> ids, const ValueFacts& facts, std::span<OutputSlot> slots) {
  using enum ReplyForm;
  if (!form) form = std::array{overflowing_size, negative_size, no_shape, past_buffer}[variety % 4];
  if (form == failure_with_status_ok) return {.status = DriverStatus::model_failed, .model_status = Status::ok};
  for (std::size_t i = 0; i < outputs.size(); ++i) slots[i].shape = outputs[i].shape();
  const std::size_t victim = variety / 4 % slots.size();
  OutputSlot& slot = slots[victim];
  const bool fits = outputs[victim].bytes().size() <= slot.buffer.size();
  const bool says_short = form > short_after_success;
  slot.too_small = form >= short_after_success && form != short_unflagged;
  if (form == no_shape) {
    slot.shape.reset();
  } else if (form == short_unflagged) {
    for (OutputSlot& each : slots) each.shape.reset();
  } else if (form == short_after_success) {
    slot.shape = shape_past_buffer(facts[ids[victim]], slot).value_or(*slot.shape);
  } else if (form != short_but_fits || !fits) {
    slot.shape =
        false_shape(*form, *slot.shape, facts[ids[victim]], slot, variety).value_or(overflowing_shape(*slot.shape));
  }
  return {says_short ? DriverStatus::too_small : DriverStatus::ok};
}

Reply never_enough_reply(std::optional<ReplyForm> form, std::span<const ValueId> ids, const ValueFacts& facts,
                         std::span<OutputSlot> slots) {
  for (std::size_t i = 0; i < slots.size(); ++i) {
    slots[i].too_small = true;
    if (form == ReplyForm::growing) slots[i].shape = shape_past_buffer(facts[ids[i]], slots[i]);
  }
  return {DriverStatus::too_small};
}

}  // namespace fakenpu
