#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace fakenpu {

// libFuzzer keeps an input only if the process dies of it.
inline void require(bool holds, std::string_view what, std::string_view detail = {}) {
  if (holds) return;
  fmt::print(stderr, "{}\n{}\n", what, detail);
  std::abort();
}

}  // namespace fakenpu
