#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "sim/ops/operators.h"

// libonnx and ONNX Runtime trust a node's attributes and operands: they divide by them, index with them and allocate
// by them. So a call that could end this process is made in a forked copy, or first has a dry run in one.
namespace fakenpu {

// `invalid_model` if `rule` crashes, or takes far more time or memory than a node of `node_bytes` can need.
Result<> dry_run_rule(const InferCall& call, std::size_t node_bytes, const std::function<void()>& rule);

// A child process that applies a rule to serialised nodes, under the same limits. It serves many, since a fork costs
// as much as fifty rules, and it ends with this object or this process. Safe to call from several threads.
class RuleProcess {
 public:
  using Rule = Result<std::string> (*)(const std::string& question);

  explicit RuleProcess(Rule rule) : rule_(rule) {}
  RuleProcess(const RuleProcess&) = delete;
  RuleProcess& operator=(const RuleProcess&) = delete;
  ~RuleProcess() { stop(); }

  // The rule's answer, or else the error that `dry_run_rule` would give. `call` is what `question` stands for.
  Result<std::string> ask(const InferCall& call, const std::string& question);

 private:
  void start(std::size_t question_bytes);
  std::optional<Result<std::string>> exchange(const std::string& question) const;
  int stop();  // gives the child's wait status

  Rule rule_;
  std::mutex mutex_;
  pid_t owner_ = 0;  // a fork of the owner must start a child of its own
  pid_t child_ = 0;
  int socket_ = -1;
};

// For a command that computes outside a worker: a foreign kernel that crashes gives `invalid_input`. Each one is
// computed twice. `operators` must outlive this object.
class DryRunKernels final : public Operators {
 public:
  explicit DryRunKernels(const Operators& operators) : operators_(operators) {}

  Result<> infer(const InferCall& call) const override { return operators_.infer(call); }
  Result<> compute(const ComputeCall& call) const override;

 private:
  const Operators& operators_;
};

}  // namespace fakenpu
