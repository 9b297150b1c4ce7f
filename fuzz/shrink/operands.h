#pragma once

#include "fuzz/shrink/annotated.h"

namespace fakenpu::shrinker {

// ONNX states many rules for operands only in prose ("B: a 1-D tensor of size M"), and neither its shape inference nor
// every kernel enforces them. So a node's operands must keep the form that they have in a node of `before` with the
// same operator: the same ranks, no larger sizes, and equal sizes wherever those were equal. If no kernel
// has computed the node, they must not change at all.
bool operands_keep_their_form(const Annotated& before, const Annotated& after);

// Many of ONNX Runtime's kernels end the process on an operand of the wrong rank, so ranks cannot wait for that test.
// These operators note the ranks of each call in `seen`. They compute on ranks that `known` lacks, if it is given, only
// if that test and shape inference would let them pass.
class RankGuard final : public Operators {
 public:
  RankGuard(const Operators& operators, const FormsByOperator* known, FormsByOperator& seen)
      : operators_(operators), known_(known), seen_(seen) {}

  Result<> infer(const InferCall& call) const override { return operators_.infer(call); }
  Result<> compute(const ComputeCall& call) const override;

  bool has_refused() const { return has_refused_; }

 private:
  bool admits(const ComputeCall& call, const Form& ranks) const;

  const Operators& operators_;
  const FormsByOperator* known_;
  FormsByOperator& seen_;
  mutable bool has_refused_ = false;
};

}  // namespace fakenpu::shrinker
