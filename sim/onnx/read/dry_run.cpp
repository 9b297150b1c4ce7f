#include "sim/onnx/read/dry_run.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

#include "sim/base/child.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/base/socket.h"

namespace fakenpu {
namespace {

constexpr int out_of_memory = 100;  // an exit status

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

void limit_rule(std::size_t node_bytes) {
  const rlim_t pages = std::strtoul(read_file("/proc/self/statm", 4096).value_or("").c_str(), nullptr, 10);
  if (pages > 0) lower_limit(RLIMIT_AS, pages * sysconf(_SC_PAGESIZE) + (rlim_t{1} << 30) + 16 * node_bytes);
  std::set_new_handler([] { _exit(out_of_memory); });
  lower_limit(RLIMIT_CPU, 3 + (node_bytes >> 24));
  // A lock that another thread held at the fork is never released, and an idle child keeps old pages alive.
  std::signal(SIGALRM, [](int) { _exit(0); });
  alarm(20);
}

void quieten_child() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  lower_limit(RLIMIT_CORE, 0);
  close(STDERR_FILENO);
}

// Empty for the wait status of a child that has not failed.
std::string failure_of(int status) {
  if (status == 0) return {};
  if (WIFEXITED(status)) return WEXITSTATUS(status) == out_of_memory ? "runs out of memory" : "crashes";
  return WTERMSIG(status) == SIGXCPU ? "does not end" : fmt::format("crashes ({})", strsignal(WTERMSIG(status)));
}

// How `work` fails in a child process. Empty if it returns, or if no child can be started.
std::string failure_in_child(const std::function<void()>& work) {
  const auto quietly = [&] {
    quieten_child();
    work();
  };
  return failure_of(try_in_child(quietly).value_or(0));
}

// An answer is the number of its status in one byte, and then the rule's result or its message.
[[noreturn]] void serve_rule(RuleProcess::Rule rule, int socket, std::size_t first_question_bytes) noexcept {
  // A worker's watchdog adds up the memory of its process group, and would count the pages that we share twice.
  setpgid(0, 0);
  // Whoever reads a pipe of our parent's waits until every copy is closed.
  dup2(socket, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  quieten_child();
  limit_rule(first_question_bytes);
  while (const std::optional<std::string> question = receive_message(STDIN_FILENO)) {
    const Result<std::string> answer = rule(*question);
    const Status status = answer ? Status::ok : answer.error().status;
    send_message(STDIN_FILENO, static_cast<char>(status) + (answer ? *answer : answer.error().message));
  }
  _exit(0);
}

std::string describe(const Facts& facts) { return to_string(facts); }
std::string describe(const Tensor& tensor) { return to_string(Facts::of_constant(tensor)); }

// For an error message, as in "(float32[2,2], int64[2]), axis = -9".
template <class Call>
std::string operands_and_attributes(const Call& call) {
  std::string text = "(";
  for (const auto* input : call.inputs) {
    text += (text.size() > 1 ? ", " : "") + (input != nullptr ? describe(*input) : "none");
  }
  text += ")";
  for (const Attribute& attribute : call.node.attributes) {
    if (const auto* number = std::get_if<std::int64_t>(&attribute.data)) {
      text += fmt::format(", {} = {}", attribute.name, *number);
    } else if (const auto* list = std::get_if<std::vector<std::int64_t>>(&attribute.data)) {
      text += fmt::format(", {} = {}", attribute.name, to_string(Shape(list->begin(), list->end())));
    }
  }
  return text;
}

std::unexpected<Error> malformed(const InferCall& call, const std::string& failure) {
  return fail(Status::invalid_model, "an operand or attribute is malformed: shape inference {} on {}", failure,
              operands_and_attributes(call));
}

}  // namespace

Result<> dry_run_rule(const InferCall& call, std::size_t node_bytes, const std::function<void()>& rule) {
  const std::string failure = failure_in_child([&] {
    limit_rule(node_bytes);
    rule();
  });
  if (failure.empty()) return {};
  return malformed(call, failure);
}

Result<std::string> RuleProcess::ask(const InferCall& call, const std::string& question) {
  const std::scoped_lock lock(mutex_);
  // A child that has served before may end of its limits, or of what an earlier node did to it. Only a new one's
  // failure is this node's.
  if (auto answer = exchange(question)) return *std::move(answer);
  stop();
  start(question.size());
  if (auto answer = exchange(question)) return *std::move(answer);
  const std::string failure = failure_of(stop());
  return failure.empty() ? rule_(question) : malformed(call, failure);
}

// If the system has no process to spare, no answer comes.
void RuleProcess::start(std::size_t question_bytes) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  owner_ = getpid();
  child_ = fork();
  if (child_ == 0) serve_rule(rule_, ends[1], question_bytes);
  close(ends[1]);
  socket_ = ends[0];
}

std::optional<Result<std::string>> RuleProcess::exchange(const std::string& question) const {
  if (socket_ < 0 || owner_ != getpid()) return std::nullopt;
  send_message(socket_, question);
  const std::optional<std::string> answer = receive_message(socket_);
  if (!answer) return std::nullopt;
  const auto status = static_cast<Status>(answer->front());
  return status == Status::ok ? Result<std::string>(answer->substr(1)) : fail(status, "{}", answer->substr(1));
}

int RuleProcess::stop() {
  const int socket = std::exchange(socket_, -1);
  // A fork may have closed its copy of the socket, and given the number to another file.
  if (socket < 0 || owner_ != getpid()) return 0;
  // Closing alone would not end the child while a fork has a copy.
  shutdown(socket, SHUT_RDWR);
  close(socket);
  return child_ > 0 ? wait_for_child(child_) : 0;
}

Result<> DryRunKernels::compute(const ComputeCall& call) const {
  if (Result<> own = BuiltinOperators().compute(call); own || own.error().status != Status::unsupported) return own;
  const std::string failure = failure_in_child([&] { std::ignore = operators_.compute(call); });
  if (failure.empty()) return operators_.compute(call);
  return fail(Status::invalid_input, "ONNX Runtime's kernel {} on {}", failure, operands_and_attributes(call));
}

}  // namespace fakenpu
