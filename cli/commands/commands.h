#pragma once

#include <memory>

#include "cli/command.h"

namespace fakenpu {

std::unique_ptr<Command> make_fuzz_command();
std::unique_ptr<Command> make_replay_command();
std::unique_ptr<Command> make_shrink_command();
std::unique_ptr<Command> make_explain_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_devices_command();

}  // namespace fakenpu
