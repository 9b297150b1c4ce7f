#include "fuzz/targets/ort/reproducer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "drivers_fake/profile/load.h"
#include "fuzz/targets/ort/setup.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"

namespace fakenpu {
namespace {

constexpr std::size_t inline_bytes_max = 256;

// The part that is the same for every finding. `enable_fallback=0` stops Python from hiding a failure on the CPU.
constexpr std::string_view program = R"(

def create(providers, optimize):
    options = ort.SessionOptions()
    level = ort.GraphOptimizationLevel
    options.graph_optimization_level = level.ORT_ENABLE_ALL if optimize else level.ORT_DISABLE_ALL
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    if providers and not HOST_CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    for name, provider_options in providers:
        before = {device.ep_name for device in ort.get_ep_devices()}
        ort.register_execution_provider_library(name, LIBRARY)
        added = [device for device in ort.get_ep_devices() if device.ep_name not in before]
        added.sort(key=lambda device: device.device.type != ort.OrtHardwareDeviceType.NPU)
        options.add_provider_for_devices(added[:1], provider_options)
    return ort.InferenceSession(str(MODEL), options, enable_fallback=0)


print("ONNX Runtime", ort.__version__)
cpu, session = create([], False), create(PROVIDERS, OPTIMIZE)
placement = [(part.ep_name, [node.name for node in part.get_nodes()])
             for part in session.get_provider_graph_assignment_info()]
print("placement:", placement)
if CLAIMS_WERE_DROPPED:
    assert any(name != "CPUExecutionProvider" for name, _ in placement), "the provider's claims were dropped"
for inputs in RUNS:
    for actual, expected in zip(session.run(None, inputs), cpu.run(None, inputs)):
        assert actual.shape == expected.shape, (actual.shape, expected.shape)
        np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol=RELATIVE, atol=ABSOLUTE)
print("the fault does not show")
)";

// A Python string. Users' text stays text.
std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    const bool is_control = static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
    quoted += letter == '\n' ? "\\n" : is_control ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  }
  return quoted + '"';
}

std::string_view truth(bool value) { return value ? "True" : "False"; }

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string provider_entry(const std::string& name, const KeyValues& options) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : options) entries.push_back(literal(key) + ": " + literal(value));
  return fmt::format("    ({}, {{{}}}),\n", literal(name), fmt::join(entries, ", "));
}

std::string provider_entries(const Scenario& scenario, const TargetOptions& options) {
  if (!options.provider_library.empty()) return provider_entry("Provider1", options.provider_options);
  std::string entries;
  std::size_t position = 0;
  for (const Profile* device : devices_in_order(scenario)) {
    KeyValues plugin = plugin_options(scenario);
    plugin.emplace_back("profile", to_yaml(*device));
    entries += provider_entry(provider_name(position++), plugin);
  }
  return entries;
}

Result<std::string> array_of(const Tensor& tensor, const std::string& spill_path) {
  const std::string type = literal(name_of(tensor.dtype()));
  std::vector<std::string> elements;
  if (tensor.bytes().size() > inline_bytes_max) {
    FAKENPU_TRY(write_file(spill_path, {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()}));
    return fmt::format("np.fromfile(HERE / {}, {}).reshape({})", literal(file_name(spill_path)), type,
                       to_string(tensor.shape()));
  }
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    elements.push_back(is_float(tensor.dtype()) ? fmt::to_string(tensor.number(i)) : fmt::to_string(tensor.integer(i)));
  }
  return fmt::format("np.array([{}], {}).reshape({})", fmt::join(elements, ", "), type, to_string(tensor.shape()));
}

Result<std::string> run_entries(const Scenario& scenario, const std::string& stem) {
  std::string entries;
  int count = 0;
  for (const Run& run : scenario.runs) {
    std::vector<std::string> inputs;
    for (const Input& input : run.inputs) {
      FAKENPU_LET(array, array_of(input.tensor, fmt::format("{}.input{}.bin", stem, ++count)));
      inputs.push_back(literal(input.name) + ": " + array);
    }
    entries += fmt::format("    {{{}}},\n", fmt::join(inputs, ",\n     "));
  }
  return entries;
}

Result<std::string> library_path(const TargetOptions& options) {
  if (options.provider_library.empty()) return plugin_path();
  return absolute_path(options.provider_library).value_or(options.provider_library);
}

}  // namespace

Result<> export_reproducer(const Scenario& scenario, const Finding& finding, const TargetOptions& options,
                           const std::string& stem) {
  FAKENPU_LET(library, library_path(options));
  FAKENPU_LET(runs, run_entries(scenario, stem));
  const Tolerance tolerance =
      options.tolerance.value_or(options.provider_library.empty() ? Tolerance{1e-3, 1e-4} : Tolerance{2e-2, 1e-2});
  const std::string data = fmt::format(
      R"("""Shows a fault that fakenpu found. Usage: python THIS_FILE [PROVIDER_LIBRARY]"""
import sys
from math import inf, nan
from pathlib import Path

import numpy as np
import onnxruntime as ort

FINDING = {}
HERE = Path(__file__).parent
MODEL = HERE / {}
LIBRARY = str(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else {}
PROVIDERS = [
{}]
RUNS = [
{}]
OPTIMIZE, HOST_CPU, CLAIMS_WERE_DROPPED = {}, {}, {}
RELATIVE, ABSOLUTE = {}, {}
)",
      literal(finding.property + ": " + finding.message), literal(file_name(stem) + ".onnx"), literal(library),
      provider_entries(scenario, options), runs, truth(scenario.optimize), truth(scenario.options.host_cpu),
      truth(finding.property == "valid-plan" || finding.property == "offloaded"), tolerance.relative,
      tolerance.absolute);
  FAKENPU_TRY(write_file(stem + ".onnx", model_bytes(scenario)));
  return write_file(stem + ".py", data + std::string(program));
}

}  // namespace fakenpu
