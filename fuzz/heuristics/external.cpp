#include "fuzz/heuristics/external.h"

#include <fmt/format.h>

#include <memory>
#include <mutex>

#include "fuzz/heuristics/protocol.h"
#include "fuzz/targets/native.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "support/process/subprocess.h"

namespace fakenpu {
namespace {

// Many times what a group for each node takes.
std::size_t reply_bytes_max(const Problem& problem) { return (std::size_t{4} << 20) + 256 * problem.nodes.size(); }

std::string excerpt(std::string_view text) {
  constexpr std::size_t shown = 200;
  return printable(text.substr(0, shown)) + (text.size() > shown ? "..." : "");
}

std::string trimmed(std::string text) { return text.erase(text.find_last_not_of(" \r\n") + 1); }

class ExternalHeuristic {
 public:
  ExternalHeuristic(std::string command, std::optional<double> answer_seconds)
      : command_(std::move(command)), answer_seconds_(answer_seconds) {}

  Grouping ask(const Problem& problem) {
    const std::scoped_lock lock(mutex_);
    if (!program_ || program_->is_inherited()) program_ = std::make_unique<process::Subprocess>(command_);
    const std::size_t bytes_max = reply_bytes_max(problem);
    const auto [outcome, text] = program_->exchange(write_problem(problem), bytes_max, answer_seconds_);
    switch (outcome) {
      case process::Outcome::answered:
      case process::Outcome::extra_output:
        break;
      case process::Outcome::ended:
        give_up("no-crash", "heuristic ended", program_->describe_end() + " without an answer");
      case process::Outcome::timeout:
        give_up("no-hang", "heuristic silent",
                fmt::format("gave no answer in {:.3g} s (does it flush its output?)", answer_seconds_.value_or(0)));
      case process::Outcome::too_long:
        give_up("valid-plan", "reply too long", fmt::format("wrote more than {} bytes: {}", bytes_max, excerpt(text)));
    }
    Result<Grouping> grouping = read_reply(text);
    if (!grouping) {
      give_up("valid-plan", "reply", fmt::format("gave a reply that {}: {}", grouping.error().message, excerpt(text)));
    }
    if (outcome == process::Outcome::extra_output)
      give_up("valid-plan", "reply", "wrote more than one line for one problem");
    return std::move(*grouping);
  }

 private:
  [[noreturn]] void give_up(const char* property, const char* rule, const std::string& what) {
    program_->stop();
    std::string message = "the heuristic's program " + what;
    const std::string errors = trimmed(program_->error_output());
    if (!errors.empty()) message += "\nits standard error:\n" + printable_lines(errors);
    program_.reset();
    throw HeuristicFailure({property, std::move(message), rule});
  }

  std::string command_;
  std::optional<double> answer_seconds_;
  std::mutex mutex_;
  std::unique_ptr<process::Subprocess> program_;
};

// As typed, with its quotes. Empty unless it is sure to be the name of a program, and expanding it runs nothing.
std::string_view first_word(std::string_view command) {
  command.remove_prefix(std::min(command.find_first_not_of(" \t"), command.size()));
  std::size_t end = 0;
  for (char quote = 0; end < command.size() && (quote != 0 || command[end] != ' '); ++end) {
    if (command[end] == '\'' || command[end] == '"')
      quote = quote == 0 ? command[end] : quote == command[end] ? 0 : quote;
  }
  const std::string_view word = command.substr(0, end);
  const std::size_t next = command.find_first_not_of(' ', end);
  if (next != std::string_view::npos && command[next] == '(') return {};
  return word.find_first_of("$`\\=;&|<>(){}#!\t\n") == std::string_view::npos ? word : std::string_view();
}

// What the script prints on its one line. Its standard error, if it ends without one.
std::string ask_shell(const std::string& script, const std::string& argument) {
  process::Subprocess shell(script, argument);
  const process::Exchange reply = shell.exchange("", 4096, std::nullopt);
  shell.stop();
  return reply.outcome == process::Outcome::answered ? reply.text : trimmed(shell.error_output());
}

}  // namespace

Heuristic external_heuristic(std::string command, std::optional<double> answer_seconds) {
  return [heuristic = std::make_shared<ExternalHeuristic>(std::move(command), answer_seconds)](const Problem& problem) {
    return heuristic->ask(problem);
  };
}

Result<> check_command(const std::string& command) {
  const std::string syntax = ask_shell(R"(/bin/sh -n -c -- "$1" && echo ok)", command);
  if (syntax != "ok") return fail(Status::invalid_input, "the shell cannot parse it: {}", syntax);
  const std::string_view program = first_word(command);
  if (program.empty()) return {};
  const std::string found = ask_shell(R"(eval "set -- $1"
      case $1 in
        */*) if [ -f "$1" ] && [ -x "$1" ]; then echo ok
             elif [ -e "$1" ]; then echo is not executable
             else echo does not exist; fi ;;
        *) command -v -- "$1" >/dev/null && echo ok || echo is not on PATH ;;
      esac)",
                                      std::string(program));
  if (found != "ok") return fail(Status::invalid_input, "cannot start it: {} {}", program, found);
  return {};
}

}  // namespace fakenpu
