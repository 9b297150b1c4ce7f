#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace fakenpu {

struct JunitCase {
  enum class Outcome : std::uint8_t { passed, failure, error, skipped };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message;
  std::string details;
  double seconds = 0;
  std::string notes;  // shown whatever the outcome
};

std::string to_junit(std::string_view suite, std::span<const JunitCase> cases);

}  // namespace fakenpu
