#pragma once

#include <functional>
#include <memory>

#include "sim/base/result.h"
#include "sim/ops/operators.h"

struct OrtApi;

namespace fakenpu {

// Called when ONNX Runtime is first needed, since most fuzz cases never need it.
using OrtApiSource = std::function<Result<const OrtApi*>()>;

// Foreign operators by ONNX Runtime alone, with no protobuf: each node is a cached one-node CPU session, which
// also supplies its types and shapes.
std::unique_ptr<Operators> make_ort_kernels(OrtApiSource api);

}  // namespace fakenpu
