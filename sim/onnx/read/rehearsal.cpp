#include "sim/onnx/read/rehearsal.h"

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

// What became of the copy. Empty if `work` returned, or if there is no telling.
std::string mishap_in(const std::function<void()>& work) {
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

// The suspects, as in "(float32[2,2], int64[2]), axis = -9".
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

Result<> rehearse_rule(const InferCall& call, std::size_t node_bytes, const std::function<void()>& rule) {
  const std::string mishap = mishap_in([&] {
    limit_rule(node_bytes);
    rule();
  });
  if (mishap.empty()) return {};
  return fail(Status::invalid_model, "an operand or attribute is malformed: shape inference {} on {}", mishap,
              operands_and_attributes(call));
}

Result<> RehearsedKernels::compute(const ComputeCall& call) const {
  if (Result<> own = BuiltinOperators().compute(call); own || own.error().status != Status::unsupported) return own;
  const std::string mishap = mishap_in([&] { std::ignore = operators_.compute(call); });
  if (mishap.empty()) return operators_.compute(call);
  return fail(Status::invalid_input, "ONNX Runtime's kernel {} on {}", mishap, operands_and_attributes(call));
}

}  // namespace fakenpu
