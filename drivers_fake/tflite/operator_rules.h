#pragma once

#include <optional>

#include "drivers_fake/profile/profile.h"
#include "drivers_fake/tflite/graph_import.h"

namespace fakenpu::tflite {

// Holds each node against `ops`, `except` and `fuses`. Where they name its ONNX counterpart, it is judged in the form
// that a converter would give it. A node with quantised tensors is a quantised group.
IdVector<NodeId, std::optional<Refusal>> judge_operators(const Profile& rules, const abi::Context& context,
                                                         const Subgraph& subgraph);

}  // namespace fakenpu::tflite
