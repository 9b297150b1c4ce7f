#pragma once

#include <string_view>

#include "drivers_fake/onnxruntime/offer.h"
#include "sim/ops/operators.h"

// Operators whose first input and output ONNX Runtime has made channels last. They keep their usual names here, so
// that faults, groups and the trace know them, and are computed by the usual kernels between two transposes.
namespace fakenpu {

// Whether ONNX Runtime can convert each offered node that has this operator. It decides by operator, not by node.
bool can_be_channels_last(std::string_view op, const Offer& offer);

// Moves a node from ONNX Runtime's domain for such operators to the default one.
void mark_channels_last(Node& node);
bool is_channels_last(const Node& node);

Result<> infer_channels_last(const InferCall& call, const Operators& operators);
Result<> compute_channels_last(const ComputeCall& call, const Operators& operators);

}  // namespace fakenpu
