#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/driver/driver.h"

// How a fake misbehaves. docs/faults.md gives the meaning of each key.
namespace fakenpu {

enum class FaultKind : std::uint8_t { error, dead, timeout, bad_reply, never_enough, corrupt, reset, slow };

constexpr auto enum_names(FaultKind) {
  return std::to_array<std::string_view>(
      {"error", "dead", "timeout", "bad_reply", "never_enough", "corrupt", "reset", "slow"});
}

// What exactly is wrong with a reply. `has_form` relies on the order.
enum class ReplyForm : std::uint8_t {
  extra_answer,
  missing_answer,
  no_answers,
  says_too_small,
  says_shape_refused,
  says_model_failed,
  no_executable,
  no_shape,
  negative_size,
  overflowing_size,
  huge_rank,
  wrong_rank,
  size_too_low,
  size_too_high,
  past_buffer,
  short_after_success,
  short_unflagged,
  short_but_fits,
  short_with_overflow,
  short_with_wrong_rank,
  failure_with_status_ok,
  like_success,
  growing,
};

constexpr auto enum_names(ReplyForm) {
  // clang-format off
  return std::to_array<std::string_view>({
      "extra_answer", "missing_answer", "no_answers", "says_too_small", "says_shape_refused", "says_model_failed",
      "no_executable", "no_shape", "negative_size", "overflowing_size", "huge_rank", "wrong_rank", "size_too_low",
      "size_too_high", "past_buffer", "short_after_success", "short_unflagged", "short_but_fits", "short_with_overflow",
      "short_with_wrong_rank", "failure_with_status_ok", "like_success", "growing"});
  // clang-format on
}

// `never_enough` and `corrupt` make sense at `execute` only.
struct Fault {
  Phase at = Phase::execute;
  FaultKind kind = FaultKind::error;
  std::optional<std::int64_t> call;  // from 1, per device and phase, retries too; if absent, always
  std::string op;                    // if given, only calls about a node with this operator
  std::optional<ReplyForm> form;
  bool once = false;   // per process, whichever session meets it
  double seconds = 0;  // of real time that the call takes

  bool operator==(const Fault&) const = default;
};

// Whether the device answers with a failure.
constexpr bool is_honest_failure(FaultKind kind) {
  using enum FaultKind;
  return kind == error || kind == dead || kind == timeout || kind == reset;
}

constexpr bool has_form(Phase at, FaultKind kind, ReplyForm form) {
  using enum ReplyForm;
  if (form == like_success) return is_honest_failure(kind);
  if (form == growing) return kind == FaultKind::never_enough;
  if (kind != FaultKind::bad_reply) return false;
  if (at == Phase::query) return form <= says_model_failed;
  return at == Phase::compile ? says_too_small <= form && form <= no_executable : no_shape <= form;
}

}  // namespace fakenpu
