#include "sim/onnx/read/dry_run.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>

#include "sim/base/child.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"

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
  // A lock that another thread held at the fork is never released.
  std::signal(SIGALRM, [](int) { _exit(0); });
  alarm(20);
}

// How `work` fails in a child process. Empty if it returns, or if no child can be started.
std::string failure_in_child(const std::function<void()>& work) {
  const auto quietly = [&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    lower_limit(RLIMIT_CORE, 0);
    close(STDERR_FILENO);
    work();
  };
  const int status = try_in_child(quietly).value_or(0);
  if (status == 0) return {};
  if (WIFEXITED(status)) return WEXITSTATUS(status) == out_of_memory ? "runs out of memory" : "crashes";
  return WTERMSIG(status) == SIGXCPU ? "does not end" : fmt::format("crashes ({})", strsignal(WTERMSIG(status)));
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

}  // namespace

Result<> dry_run_rule(const InferCall& call, std::size_t node_bytes, const std::function<void()>& rule) {
  const std::string failure = failure_in_child([&] {
    limit_rule(node_bytes);
    rule();
  });
  if (failure.empty()) return {};
  return fail(Status::invalid_model, "an operand or attribute is malformed: shape inference {} on {}", failure,
              operands_and_attributes(call));
}

Result<> DryRunKernels::compute(const ComputeCall& call) const {
  if (Result<> own = BuiltinOperators().compute(call); own || own.error().status != Status::unsupported) return own;
  const std::string failure = failure_in_child([&] { std::ignore = operators_.compute(call); });
  if (failure.empty()) return operators_.compute(call);
  return fail(Status::invalid_input, "ONNX Runtime's kernel {} on {}", failure, operands_and_attributes(call));
}

}  // namespace fakenpu
