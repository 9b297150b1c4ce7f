#include "support/process/dialogue.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/fail.h"
#include "sim/base/text.h"

namespace fakenpu::process {
namespace {

std::string trimmed(std::string text) { return text.erase(text.find_last_not_of(" \r\n") + 1); }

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
  Subprocess shell(script, argument);
  const Exchange reply = shell.exchange("", 4096, std::nullopt);
  shell.stop();
  return reply.outcome == Outcome::answered ? reply.text : trimmed(shell.error_output());
}

}  // namespace

Answer Dialogue::ask(std::string_view request, std::size_t bytes_max, std::optional<double> seconds, Banner banner) {
  if (!has_started()) program_ = std::make_unique<Subprocess>(command_);
  Answer answer{program_->exchange(request, bytes_max, seconds, banner)};
  switch (answer.outcome) {
    case Outcome::answered:
      break;
    case Outcome::ended:
      answer.trouble = program_->describe_end() + " without an answer";
      break;
    case Outcome::timeout:
      answer.trouble = fmt::format("gave no answer in {:.3g} s (does it flush its output?)", seconds.value_or(0));
      break;
    case Outcome::too_long:
      answer.trouble = fmt::format("wrote more than {} bytes: {}", bytes_max, excerpt(answer.text));
      break;
    case Outcome::extra_output:
      answer.trouble = "wrote more than one line for one request";
      break;
  }
  return answer;
}

std::string Dialogue::abandon(std::string message) {
  program_->stop();
  const std::string errors = trimmed(program_->error_output());
  if (!errors.empty()) message += "\nits standard error:\n" + printable_lines(errors);
  program_.reset();
  return message;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t shown = 200;
  return printable(text.substr(0, shown)) + (text.size() > shown ? "..." : "");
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

}  // namespace fakenpu::process
