#include "fuzz/test_command/shrink_by_command.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "fuzz/campaign/shrink_worker.h"
#include "fuzz/test_command/test_data.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "support/text/escape.h"

namespace fakenpu {
namespace {

namespace fs = std::filesystem;

// How a command ended: its exit status as a shell reports it, or this.
constexpr int timed_out = -1;

std::string with_path(std::string command, const std::string& path) {
  const std::string word = shell_path(path);
  if (!command.contains("{}")) return command.substr(0, command.find_last_not_of(" \t\r\n") + 1) + " " + word;
  for (std::size_t at = command.find("{}"); at != std::string::npos; at = command.find("{}", at + word.size())) {
    command.replace(at, 2, word);
  }
  return command;
}

// Runs a command on scenarios, each in a folder and a process group of its own.
class CommandRunner {
 public:
  CommandRunner(std::string command, double deadline) : command_(std::move(command)), deadline_(deadline) {}
  CommandRunner(const CommandRunner&) = delete;
  ~CommandRunner() {
    std::error_code ignored;
    if (!scratch_.empty()) fs::remove_all(scratch_, ignored);
  }

  Result<> make_scratch() {
    std::string path = fs::absolute(fs::temp_directory_path() / "fakenpu-shrink-XXXXXX");
    if (mkdtemp(path.data()) == nullptr) {
      return fail(Status::invalid_input, "cannot create {}: {}", path, std::strerror(errno));
    }
    scratch_ = path;
    return {};
  }

  // How each ended, up to the first that ends in `wanted`. Fewer after the deadline.
  Result<std::vector<int>> run(std::span<const Scenario> scenarios, double seconds, std::optional<int> wanted) const {
    std::vector<std::unique_ptr<process::Worker>> owners;
    std::vector<process::Worker*> workers;
    for (const Scenario& scenario : scenarios) {
      const fs::path folder = scratch_ / std::to_string(workers.size());
      std::error_code ignored;
      fs::remove_all(folder, ignored);
      FAKENPU_TRY(write_test_case(scenario, folder / "model.onnx"));
      owners.push_back(std::make_unique<process::Worker>(
          [&](process::Link& link) { link.send(std::to_string(call(folder))); }, false));
      workers.push_back(owners.back().get());
    }
    const double limit = seconds_now() + seconds;
    std::vector<int> endings;
    while (endings.size() < workers.size() && (endings.empty() || endings.back() != wanted) && !is_over(deadline_)) {
      process::Worker& next = *workers[endings.size()];
      if (const auto message = next.next_message()) {
        endings.push_back(std::stoi(*message));
      } else if (next.has_ended()) {
        endings.push_back(128);  // the command took its whole process group down
      } else if (seconds_now() > limit) {
        endings.push_back(timed_out);
      } else {
        wait_for_any(std::span(workers).subspan(endings.size()));
      }
    }
    return endings;
  }

  // The end of what the first command of the last `run` printed.
  std::string printed() const {
    constexpr std::size_t bytes_shown = 500;
    std::string text = read_file(scratch_ / "0" / log_name, limits::model_file_bytes).value_or("");
    text.erase(text.find_last_not_of('\n') + 1);
    return text.substr(text.size() - std::min(text.size(), bytes_shown));
  }

 private:
  static constexpr const char* log_name = "printed.log";

  int call(const fs::path& folder) const {
    const std::string model = folder / "model.onnx";
    setenv("FAKENPU_MODEL", model.c_str(), 1);
    setenv("FAKENPU_INPUTS", folder.c_str(), 1);
    const std::string script = fmt::format("exec </dev/null >{} 2>&1\n{}", shell_word((folder / log_name).string()),
                                           with_path(command_, model));
    const int status = std::system(script.c_str());
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }

  std::string command_;
  double deadline_;
  fs::path scratch_;
};

struct Task {
  const CommandRunner& runner;
  int ending;      // of the original
  double seconds;  // for each attempt
  std::size_t jobs;
  double deadline;
};

void shrink_and_send(const Scenario& failing, const Operators& operators, const Task& task, process::Link& link) {
  const process::Limits own_limits = limits_for(failing, WorkerOptions{});
  Result<std::vector<int>> endings;
  ShrinkOptions options{.batch = task.jobs};
  options.should_stop = [&] {
    link.begin_case(own_limits);
    return !endings || is_over(task.deadline);
  };
  options.first_failing = [&](std::span<const Scenario> candidates) -> std::optional<std::size_t> {
    link.end_case();
    endings = task.runner.run(candidates, task.seconds, task.ending);
    if (!endings || !std::ranges::contains(*endings, task.ending)) return std::nullopt;
    link.send(encode(ShrunkFinding{.shrunk = {candidates[endings->size() - 1], true, true}}));
    link.begin_case(own_limits);
    return endings->size() - 1;
  };
  link.begin_case(own_limits);
  link.send(encode(ShrunkFinding{.shrunk = shrink(failing, {}, operators, options)}));
}

// All that the command sees of a scenario.
Scenario test_case_of(const Scenario& scenario, const Run& run) {
  return {.model = scenario.model, .runs = {{.inputs = run.inputs}}};
}

}  // namespace

Result<std::optional<CommandShrunk>> shrink_by_command(const Scenario& scenario, const std::string& command,
                                                       const Operators& operators, const WorkerOptions& workers,
                                                       double deadline) {
  CommandRunner runner(command, deadline);
  FAKENPU_TRY(runner.make_scratch());
  for (const Run& run : scenario.runs) {
    Shrunk best{test_case_of(scenario, run), true, true};
    const double started = seconds_now();
    FAKENPU_LET(endings, runner.run({&best.scenario, 1}, workers.case_seconds.value_or(never), std::nullopt));
    if (endings.empty()) {
      return fail(Status::timeout,
                  "stopped before --test-cmd ended even once; if a hang is the failure, give --case-timeout");
    }
    const int ending = endings.front();
    if (ending == 0) continue;
    std::string printed = runner.printed();
    if (ending == 126 || ending == 127) {
      return fail(Status::invalid_input, "--test-cmd cannot be run (exit status {}): {}", ending, printed);
    }
    // A candidate that takes far longer than the original shows some other failure.
    const double seconds = workers.case_seconds.value_or(30 + 10 * (seconds_now() - started));
    const Task task{runner, ending, seconds, workers.jobs, deadline};
    const auto body = [&](const ShrunkFinding& from, const Operators& usable, process::Link& link) {
      shrink_and_send(from.shrunk.scenario, usable, task, link);
    };
    best = shrink_in_worker({.shrunk = std::move(best)}, body, operators, deadline).shrunk;
    return CommandShrunk{
        std::move(best),
        ending == timed_out ? fmt::format("no end within {} s", seconds) : fmt::format("exit status {}", ending),
        std::move(printed)};
  }
  return std::nullopt;
}

}  // namespace fakenpu
