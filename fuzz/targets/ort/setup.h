#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/targets/target.h"

// How a scenario is put to ONNX Runtime.
namespace fakenpu {

inline constexpr std::string_view cpu_provider = "CPUExecutionProvider";

// The longest option that every supported version takes.
inline constexpr std::size_t option_bytes_max = 4096;

using KeyValues = std::vector<std::pair<std::string, std::string>>;

// The devices that `cpu_devices` allows, cheapest first: ONNX Runtime asks providers in the order given.
std::vector<const Profile*> devices_in_order(const Scenario& scenario);

// The name under which the plugin is registered for the device in this position.
std::string provider_name(std::size_t position);

// "webgpu" for "WebGPU" and for "WebGpuExecutionProvider".
std::string short_provider_name(std::string_view name);

// The plugin's options, but for the profile and the trace.
KeyValues plugin_options(const Scenario& scenario);

// On x86 without VNNI, the integer kernels that the optimiser puts in saturate their sums unless told otherwise.
// A model's own integer operators are left alone, since the reference computes them with those same kernels.
bool needs_precise_integer_kernels(const Scenario& scenario);

// The model with each node named by its label, since ONNX Runtime reports placement by name.
std::string model_bytes(const Scenario& scenario);

// Nothing if there is no such file. ONNX Runtime would look for a relative path beside its own library.
std::optional<std::string> absolute_path(const std::string& path);

}  // namespace fakenpu
