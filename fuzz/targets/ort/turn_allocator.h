#pragma once

#include "sim/onnx/runtime/ort_api.h"

namespace fakenpu {

// Gives sessions with these options a CPU allocator that ends the turn of the run that calls it. A kernel or a provider
// asks for each output in the middle of its work, so that is where a concurrent run cuts in.
Result<> use_turn_allocator(const OrtApi& api, OrtEnv* env, OrtSessionOptions* options);

}  // namespace fakenpu
