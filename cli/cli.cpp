#include "cli/cli.h"

#include <algorithm>
#include <csignal>
#include <exception>
#include <span>

#include "cli/commands/commands.h"
#include "cli/parser.h"
#include "sim/base/fail.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu {
namespace {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_fuzz_command());
  commands.push_back(make_replay_command());
  commands.push_back(make_explain_command());
  commands.push_back(make_shrink_command());
  commands.push_back(make_compare_command());
  commands.push_back(make_devices_command());
  return commands;
}

Result<Exit> parse_and_run(std::span<const char* const> words, const Extensions& extensions, Output& output) try {
  const auto commands = all_commands();
  std::vector<Usage> usages;
  for (const auto& command : commands) usages.push_back(command->usage());
  FAKENPU_LET(parsed, parse_command_line(words, usages));
  if (!parsed.command) {
    output.print("{}", parsed.text);
    output.json.set("text", parsed.text);
    return Exit::held;
  }
  const auto operators = make_all_operators();
  return commands[*parsed.command]->run({words[0], extensions, *operators}, output);
} catch (const std::bad_alloc&) {
  return fail(Status::limit_exceeded, "out of memory");
} catch (const std::exception& exception) {
  return fail(Status::invalid_input, "{}", exception.what());
}

}  // namespace

int run_cli(int argc, const char* const* argv, const Extensions& extensions) {
  std::signal(SIGCHLD, SIG_DFL);  // if our caller ignores it, workers would vanish without a status
  const std::span words(argv, static_cast<std::size_t>(argc));
  // Known before parsing, so that a bad flag is reported as JSON too.
  Output output(std::ranges::any_of(words, [](std::string_view word) { return word == "--json"; }));
  const Result<Exit> exit = parse_and_run(words, extensions, output);
  if (!exit) output.error(exit.error());
  return static_cast<int>(output.finish() ? exit.value_or(Exit::bad_input) : Exit::bad_input);
}

}  // namespace fakenpu
