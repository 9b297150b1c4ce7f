#pragma once

#include <memory>

#include "sim/ops/operators.h"

struct OrtApi;

namespace fakenpu {

// The operators inside the plugin. The built-in ones come first, as on the native target. Any other is computed by
// the ONNX Runtime that hosts the plugin, and has the shapes that it already inferred for the graph.
class HostedOperators final : public Operators {
 public:
  explicit HostedOperators(const OrtApi& api);

  Result<> infer(const InferCall& call) const override;
  Result<> compute(const ComputeCall& call) const override;

 private:
  std::unique_ptr<Operators> kernels_;
  BuiltinOperators with_kernels_;
};

}  // namespace fakenpu
