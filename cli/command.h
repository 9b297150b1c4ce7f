#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "cli/cli.h"
#include "cli/report/output.h"
#include "cli/usage.h"
#include "sim/base/result.h"
#include "sim/ops/operators.h"

namespace fakenpu {

enum class Exit : std::uint8_t { held, finding, bad_input };

struct Context {
  std::string program;  // as it was called, for commands that reports suggest
  const Extensions& extensions;
  const Operators& operators;  // built in and foreign
  std::span<const std::string> given_flags;

  // An error if one of the flags was given, since it would have no effect `when`, as in "with --test-cmd".
  Result<> refuse_flags(std::initializer_list<std::string_view> flags, std::string_view when) const;
};

class Command {
 public:
  virtual ~Command() = default;

  // The flags that it declares write to members of this object. Every command also has `--json` and `--help`.
  virtual Usage usage() = 0;

  // An error is printed, joins the JSON object as `error`, and gives exit status 2.
  virtual Result<Exit> run(const Context& context, Output& output) = 0;
};

}  // namespace fakenpu
