#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/known_faults/list.h"
#include "fuzz/targets/ort/setup.h"

// The known faults of ONNX Runtime's WebGPU provider, from webgpu/known_faults.yaml.
namespace fakenpu {

std::vector<KnownFault> webgpu_faults(std::string_view version);

// The labels of the nodes that have one of these triggers. Other names are passed over.
std::vector<std::string> nodes_with_webgpu_triggers(std::span<const std::string> names, const Scenario& scenario);

// Adds the option that keeps these nodes on the CPU, and the copies of them that a session has placed in `parts`.
void keep_off_webgpu(std::span<const std::string> nodes, std::span<const PlacedStep> parts, KeyValues& options);

}  // namespace fakenpu
