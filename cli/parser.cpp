#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "sim/base/text.h"

namespace fakenpu {
namespace {

void add_flag(CLI::App& app, const Flag& flag) {
  const auto read_each = [&flag](const CLI::results_t& texts) {
    if (texts.size() > 1 && !flag.repeats) throw CLI::ValidationError(flag.name, "given more than once");
    for (const std::string& text : texts) {
      const Result<> read = flag.read(text);
      if (!read) throw CLI::ValidationError(flag.name + " \"" + text + "\"", read.error().message);
    }
    return true;
  };
  const bool is_argument = !flag.name.starts_with('-');
  if (!is_argument && flag.placeholder.empty()) {
    app.add_flag_callback(flag.name, [read_each] { read_each({""}); }, flag.help)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(flag.name, CLI::callback_t(read_each), flag.help);
  option->type_name(flag.placeholder)->required(flag.required)->take_all();
  if (is_argument && flag.repeats) option->expected(1, -1)->allow_extra_args();
}

CLI::App* add_command(CLI::App& app, const Usage& usage) {
  CLI::App* command = app.add_subcommand(usage.name, usage.summary);
  for (const Flag& flag : usage.flags) add_flag(*command, flag);
  command->add_flag("--json")->description("Print one JSON object")->disable_flag_override();
  std::string examples = "Examples:";
  for (const std::string& example : usage.examples) examples += "\n  " + app.get_name() + " " + example;
  command->footer(examples);
  return command;
}

// The commands that do have the flag or, if none does, the nearest flag of this one.
std::string flag_hint(std::string_view name, const Usage& usage, std::span<const Usage> usages) {
  std::string owners;
  for (const Usage& other : usages) {
    if (std::ranges::contains(other.flags, name, &Flag::name)) owners += (owners.empty() ? "" : ", ") + other.name;
  }
  if (!owners.empty()) return " (it belongs to " + owners + ")";
  std::vector<std::string_view> known{"--json", "--help"};
  for (const Flag& flag : usage.flags) known.push_back(flag.name);
  return did_you_mean(name, known);
}

Result<> refuse_unknown_flags(const CLI::App& command, const Usage& usage, std::span<const Usage> usages) {
  for (const std::string& word : command.remaining()) {
    if (word == "--") continue;
    if (!word.starts_with('-')) return fail(Status::invalid_input, "{}: unexpected argument \"{}\"", usage.name, word);
    const std::string name = word.substr(0, word.find('='));
    return fail(Status::invalid_input, "{}: unknown flag {}{}", usage.name, name, flag_hint(name, usage, usages));
  }
  return {};
}

}  // namespace

Result<Parsed> parse_command_line(std::span<const char* const> words, std::span<const Usage> usages) {
  const std::string program = words[0];
  CLI::App app("Tests NPU offload without an NPU.", program.substr(program.rfind('/') + 1));
  app.set_version_flag("--version", "fakenpu " FAKENPU_VERSION);
  app.footer("Exit status: 0 all held, 1 a finding, 2 bad usage or input. Each command has its own --help.");
  app.allow_extras()->require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  std::vector<const CLI::App*> commands;
  std::vector<std::string_view> names;
  for (const Usage& usage : usages) {
    commands.push_back(add_command(app, usage));
    names.push_back(usage.name);
  }

  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::CallForHelp&) {
    return Parsed{.text = app.help()};
  } catch (const CLI::CallForVersion&) {
    return Parsed{.text = app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    return fail(Status::invalid_input, "{}", error.what());
  }

  if (words.size() < 2) return fail(Status::invalid_input, "no command given\n\n{}", app.help());
  if (words[1][0] == '-') return fail(Status::invalid_input, "{}: flags go after the command; see --help", words[1]);
  const Result<std::size_t> position = read_choice(words[1], names);
  if (!position) return fail(Status::invalid_input, "unknown command \"{}\": {}", words[1], position.error().message);
  FAKENPU_TRY(refuse_unknown_flags(*commands[*position], usages[*position], usages));
  if (const auto extra = app.remaining(); !extra.empty()) {
    return fail(Status::invalid_input, "{}: unexpected argument \"{}\"", words[1], extra.back());
  }
  return Parsed{.command = *position};
}

}  // namespace fakenpu
