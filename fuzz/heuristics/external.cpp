#include "fuzz/heuristics/external.h"

#include <fmt/format.h>

#include <memory>
#include <mutex>

#include "fuzz/heuristics/protocol.h"
#include "fuzz/targets/native.h"
#include "support/process/dialogue.h"

namespace fakenpu {
namespace {

// Many times what a group for each node takes.
std::size_t reply_bytes_max(const Problem& problem) { return (std::size_t{4} << 20) + 256 * problem.nodes.size(); }

class ExternalHeuristic {
 public:
  ExternalHeuristic(std::string command, std::optional<double> answer_seconds)
      : program_(std::move(command)), answer_seconds_(answer_seconds) {}

  Grouping ask(const Problem& problem) {
    using enum process::Outcome;
    const std::scoped_lock lock(mutex_);
    const process::Answer answer = program_.ask(write_problem(problem), reply_bytes_max(problem), answer_seconds_);
    if (answer.outcome == ended) give_up("no-crash", "heuristic ended", answer.trouble);
    if (answer.outcome == timeout) give_up("no-hang", "heuristic silent", answer.trouble);
    if (answer.outcome == too_long) give_up("valid-plan", "reply too long", answer.trouble);
    Result<Grouping> grouping = read_reply(answer.text);
    if (!grouping) {
      give_up("valid-plan", "reply",
              fmt::format("gave a reply that {}: {}", grouping.error().message, process::excerpt(answer.text)));
    }
    if (answer.outcome == extra_output) give_up("valid-plan", "reply", answer.trouble);
    return std::move(*grouping);
  }

 private:
  [[noreturn]] void give_up(const char* property, const char* rule, const std::string& what) {
    throw HeuristicFailure({property, program_.abandon("the heuristic's program " + what), rule});
  }

  process::Dialogue program_;
  std::optional<double> answer_seconds_;
  std::mutex mutex_;
};

}  // namespace

Heuristic external_heuristic(std::string command, std::optional<double> answer_seconds) {
  return [heuristic = std::make_shared<ExternalHeuristic>(std::move(command), answer_seconds)](const Problem& problem) {
    return heuristic->ask(problem);
  };
}

}  // namespace fakenpu
