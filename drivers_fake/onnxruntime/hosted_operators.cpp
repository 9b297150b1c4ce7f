#include "drivers_fake/onnxruntime/hosted_operators.h"

#include "drivers_fake/onnxruntime/channels_last.h"
#include "sim/graph/declared.h"
#include "sim/onnx/runtime/ort_kernels.h"

namespace fakenpu {
namespace {

Facts declared_facts(const Value& value, const InferCall& call) {
  Facts facts{.dtype = value.dtype};
  if (!value.dims) return facts;
  Dims& dims = facts.dims.emplace();
  for (const DeclaredDim& dim : *value.dims)
    dims.push_back(dim.size ? Dim::fixed(*dim.size) : dim_named(dim.symbol, call.model, call.node, call.inputs));
  return facts;
}

}  // namespace

HostedOperators::HostedOperators(const OrtApi& api)
    : kernels_(make_ort_kernels([&api] { return &api; })), with_kernels_(kernels_.get()) {}

// ONNX Runtime has accepted the model, so a node that can never succeed is left to fail in a run that reaches it.
Result<> HostedOperators::infer(const InferCall& call) const {
  const BuiltinOperators rules;
  const bool inferred =
      (is_channels_last(call.node) ? infer_channels_last(call, rules) : rules.infer(call)).has_value();
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    if (!call.node.outputs[i] || (inferred && call.outputs[i].dtype != DType::undefined)) continue;
    call.outputs[i] = declared_facts(call.model.values[call.node.outputs[i]], call);
  }
  return {};
}

Result<> HostedOperators::compute(const ComputeCall& call) const {
  return is_channels_last(call.node) ? compute_channels_last(call, with_kernels_) : with_kernels_.compute(call);
}

}  // namespace fakenpu
