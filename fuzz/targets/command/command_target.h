#pragma once

#include <memory>
#include <string>

#include "fuzz/targets/options.h"

namespace fakenpu {

// A runtime behind the protocol of docs/adapters.md. Starts the shell command and waits for its handshake.
// `operators` must outlive the target.
Result<std::unique_ptr<Target>> make_command_target(const std::string& command, const TargetOptions& options,
                                                    const Operators& operators);

}  // namespace fakenpu
