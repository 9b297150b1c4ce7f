#include "fuzz/targets/ort/reproducer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "drivers_fake/profile/load.h"
#include "fuzz/targets/ort/reproducer_check.h"
#include "fuzz/targets/ort/setup.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"

namespace fakenpu {
namespace {

constexpr std::size_t inline_bytes_max = 256;

// The part that is the same for every finding. `enable_fallback=0` stops Python from hiding a failure on the CPU.
constexpr std::string_view program = R"(

def create():
    options = ort.SessionOptions()
    level = ort.GraphOptimizationLevel
    options.graph_optimization_level = level.ORT_ENABLE_ALL if OPTIMIZE else level.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    options.add_session_config_entry("session.x64quantprecision", str(int(PRECISE_INTEGERS)))
    if not HOST_CPU:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    for device, provider_options in devices:
        options.add_provider_for_devices([device], provider_options)
    return ort.InferenceSession(str(MODEL), options, enable_fallback=0)


def register(name):
    before = {device.ep_name for device in ort.get_ep_devices()}
    ort.register_execution_provider_library(name, LIBRARY)
    added = [device for device in ort.get_ep_devices() if device.ep_name not in before]
    return min(added, key=lambda device: device.device.type != ort.OrtHardwareDeviceType.NPU)


def attempt(stage, action):
    try:
        return action()
    except Exception as error:
        errors[stage] = str(error)
    finally:
        calls[stage] = [json.loads(line) for line in TRACE.readlines()]


def run(inputs):
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run_with_ort_values(names, inputs)))


print("ONNX Runtime", ort.__version__)
devices = [(register(name), options) for name, options in PROVIDERS]
errors, calls = {}, {}  # by stage: "prepare", the number of a run, or "release"
session = attempt("prepare", create)
parts = session.get_provider_graph_assignment_info() if session else []
placement = [(part.ep_name, [node.name for node in part.get_nodes()]) for part in parts]
print("placement:", placement)
outputs = {number: attempt(number, lambda: run(inputs)) for number, inputs in enumerate(RUNS if session else [], 1)}
)";

// For types that numpy lacks.
constexpr std::string_view raw_value_function = R"(

def raw_value(shape, onnx_type, data):
    value = ort.OrtValue.ortvalue_from_shape_and_type(shape, onnx_type)
    ctypes.memmove(value.data_ptr(), data, len(data))
    return value
)";

bool is_in_numpy(DType dtype) { return dtype < DType::complex64; }

std::string_view truth(bool value) { return value ? "True" : "False"; }

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// `more` is further entries of the options, in Python.
std::string provider_entry(const std::string& name, const KeyValues& options, std::vector<std::string> more = {}) {
  for (const auto& [key, value] : options) more.push_back(python_string(key) + ": " + python_string(value));
  return fmt::format("    ({}, {{{}}}),\n", python_string(name), fmt::join(more, ", "));
}

// The Python for the path of a new file beside the script.
Result<std::string> spill(const std::string& path, std::string_view content) {
  FAKENPU_TRY(write_file(path, content));
  return "HERE / " + python_string(file_name(path));
}

Result<std::string> provider_entries(const Scenario& scenario, const TargetOptions& options, const std::string& stem) {
  if (!options.provider_library.empty()) return provider_entry("Provider1", options.provider_options);
  std::string entries;
  std::size_t position = 0;
  for (const Profile* device : devices_in_order(scenario)) {
    std::string profile = to_yaml(*device);
    if (profile.size() < option_bytes_max) {
      profile = python_string(profile);
    } else {
      FAKENPU_LET(path, spill(fmt::format("{}.profile{}.txt", stem, position + 1), profile));
      profile = "str(" + path + ")";
    }
    entries += provider_entry(provider_name(position++), plugin_options(scenario),
                              {"\"trace\": TRACE.name", "\"profile\": " + profile});
  }
  return entries;
}

Result<std::string> value_of(const Tensor& tensor, const std::string& spill_path) {
  const std::string shape = to_string(tensor.shape());
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  if (bytes.size() > inline_bytes_max || !is_in_numpy(tensor.dtype())) {
    FAKENPU_LET(path, spill(spill_path, bytes));
    return fmt::format("raw_value({}, {}, ({}).read_bytes())", shape, static_cast<int>(tensor.dtype()), path);
  }
  std::vector<std::string> elements;
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    // With a point, so that -0.0 keeps its sign.
    elements.push_back(is_float(tensor.dtype()) ? fmt::format("{:#}", tensor.number(i))
                                                : fmt::to_string(tensor.integer(i)));
  }
  return fmt::format("value(np.array([{}]).astype({}).reshape({}))", fmt::join(elements, ", "),
                     python_string(name_of(tensor.dtype())), shape);
}

Result<std::string> run_entries(const Scenario& scenario, const std::string& stem) {
  std::string entries;
  int count = 0;
  for (const Run& run : scenario.runs) {
    std::vector<std::string> inputs;
    for (const Input& input : run.inputs) {
      FAKENPU_LET(value, value_of(input.tensor, fmt::format("{}.input{}.bin", stem, ++count)));
      inputs.push_back(python_string(input.name) + ": " + value);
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
  if (scenario.earlier_sessions > 0 || std::ranges::any_of(scenario.runs, &Run::concurrent))
    return fail(Status::unsupported, "it needs concurrent runs or an earlier session, which only `replay` arranges");
  FAKENPU_LET(check, python_check(scenario, finding));
  FAKENPU_LET(library, library_path(options));
  FAKENPU_LET(providers, provider_entries(scenario, options, stem));
  FAKENPU_LET(runs, run_entries(scenario, stem));
  const std::string data = fmt::format(
      R"("""Shows a fault that fakenpu found. Usage: python THIS_FILE [PROVIDER_LIBRARY]"""
import ctypes, faulthandler, json, os, sys, tempfile
from math import inf, isfinite, nan
from pathlib import Path

import numpy as np
import onnxruntime as ort

value = ort.OrtValue.ortvalue_from_numpy
{}

FINDING = {}
HERE = Path(__file__).resolve().parent
MODEL = HERE / {}
LIBRARY = str(Path(sys.argv[1]).resolve()) if len(sys.argv) > 1 else {}
TRACE = tempfile.NamedTemporaryFile("r")  # fakenpu's plugin logs its calls here
PROVIDERS = [
{}]
RUNS = [
{}]
OPTIMIZE, HOST_CPU, PRECISE_INTEGERS = {}, {}, {}
{})",
      runs.contains("raw_value(") ? raw_value_function : "", python_string(finding.property + ": " + finding.message),
      python_string(file_name(stem) + ".onnx"), python_string(library), providers, runs, truth(scenario.optimize),
      truth(scenario.options.host_cpu), truth(needs_precise_integer_kernels(scenario)), check.before);
  FAKENPU_TRY(write_file(stem + ".onnx", model_bytes(scenario)));
  return write_file(stem + ".py",
                    fmt::format("{}{}\n{}\nprint(\"the fault does not show\")\n", data, program, check.after));
}

}  // namespace fakenpu
