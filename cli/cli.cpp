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

// What the command line holds. Any value that is no output may name an input.
struct Given {
  std::vector<std::string> flags;
  std::vector<NamedOutput> outputs;
  std::vector<std::string> inputs;

  void collect_from(Flag& flag) {
    flag.read = [this, &flag, read = flag.read](const std::string& text) {
      flags.push_back(flag.name);
      flag.writes ? outputs.push_back({*flag.writes, flag.name, text}) : inputs.push_back(text);
      return read(text);
    };
  }
};

Result<Exit> parse_and_run(std::span<const char* const> words, const Extensions& extensions, Output& output) try {
  const auto commands = all_commands();
  std::vector<Usage> usages;
  for (const auto& command : commands) usages.push_back(command->usage());
  Given given;
  for (Usage& usage : usages) {
    for (Flag& flag : usage.flags) given.collect_from(flag);
  }
  FAKENPU_LET(parsed, parse_command_line(words, usages));
  if (!parsed.command) {
    output.print("{}", parsed.text);
    output.json.set("text", parsed.text);
    return Exit::held;
  }
  FAKENPU_TRY(check_outputs(given.outputs, given.inputs));
  const auto operators = make_all_operators();
  const Context context{words[0], extensions, *operators, given.flags};
  for (const std::string flag : {"--ep-lib", "--ep"}) {
    if (!std::ranges::contains(given.flags, flag)) continue;
    FAKENPU_TRY(context.refuse_flags({"--device", "--device-count", "--cpu-devices"},
                                     "with " + flag + ", whose provider is the only device"));
  }
  if (std::ranges::contains(given.flags, "--device"))
    FAKENPU_TRY(context.refuse_flags({"--device-count"}, "with --device, which gives every case its devices"));
  return commands[*parsed.command]->run(context, output);
} catch (const std::bad_alloc&) {
  return fail(Status::limit_exceeded, "out of memory");
} catch (const std::exception& exception) {
  return fail(Status::invalid_input, "{}", exception.what());
}

}  // namespace

Result<> Context::refuse_flags(std::initializer_list<std::string_view> flags, std::string_view when) const {
  const auto given = std::ranges::find_first_of(given_flags, flags);
  if (given == given_flags.end()) return {};
  return fail(Status::invalid_input, "{} has no effect {}", *given, when);
}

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
