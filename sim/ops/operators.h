#pragma once

#include <cstddef>
#include <span>

#include "sim/base/limits.h"
#include "sim/base/result.h"
#include "sim/graph/facts.h"
#include "sim/graph/model.h"

namespace fakenpu {

// In both calls, `inputs` has one entry per operand, null where it is omitted, and then one per captured value.
// `outputs` has one default-made entry per output of the node; those of omitted outputs may stay so.
struct InferCall {
  const Model& model;
  const Node& node;
  std::span<const Facts* const> inputs;
  std::span<Facts> outputs;
  const Symbols& symbols;
};

struct ComputeCall {
  const Model& model;
  const Node& node;
  std::span<const Tensor* const> inputs;
  std::span<Tensor> outputs;
  std::size_t tensor_bytes_max = limits::tensor_bytes;
};

// Shape rules and kernels for single nodes, If and Loop aside. Safe to call from several threads.
// Messages do not name the node: callers add that.
class Operators {
 public:
  virtual ~Operators() = default;

  // Sets `dtype`, `dims` and perhaps `elements`, so that they cover every run in which the node succeeds.
  // `invalid_model` if it can never succeed. An operator that nothing knows gives empty facts, and no error.
  virtual Result<> infer(const InferCall& call) const = 0;

  // `invalid_input` if the operator is undefined on these inputs, `limit_exceeded` if an output is too large,
  // `unsupported` if there is no kernel. Equal inputs give equal bits, random operators aside.
  virtual Result<> compute(const ComputeCall& call) const = 0;
};

// The built-in operators. Any operator, type or attribute that they do not cover goes to `foreign`, which must
// outlive this object. Without one, such a node has empty facts and no kernel.
class BuiltinOperators final : public Operators {
 public:
  explicit BuiltinOperators(const Operators* foreign = nullptr) : foreign_(foreign) {}

  Result<> infer(const InferCall& call) const override;
  Result<> compute(const ComputeCall& call) const override;

 private:
  const Operators* foreign_;
};

}  // namespace fakenpu
