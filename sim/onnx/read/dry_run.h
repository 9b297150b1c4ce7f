#pragma once

#include <cstddef>
#include <functional>

#include "sim/ops/operators.h"

// libonnx and ONNX Runtime trust a node's attributes and operands: they divide by them, index with them and allocate
// by them. So a call that could end this process first has a dry run in a forked copy.
namespace fakenpu {

// `invalid_model` if `rule` crashes, or takes far more time or memory than a node of `node_bytes` can need.
Result<> dry_run_rule(const InferCall& call, std::size_t node_bytes, const std::function<void()>& rule);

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
