#include "fuzz/targets/ort/reproducer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "drivers_fake/profile/load.h"
#include "fuzz/targets/installed.h"
#include "fuzz/targets/ort/reproducer_check.h"
#include "fuzz/targets/ort/reproducer_programs.h"
#include "fuzz/targets/ort/setup.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"

namespace fakenpu {
namespace {

constexpr std::size_t inline_bytes_max = 256;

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
  if (!options.builtin_provider.empty()) return provider_entry(options.builtin_provider, options.provider_options);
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
  if (!options.builtin_provider.empty())
    return options.library.empty() ? "libonnxruntime.so.1" : absolute_path(options.library).value_or(options.library);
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
  const PythonProgram program =
      options.builtin_provider.empty() ? package_program(runs.contains("raw_value(")) : library_program();
  const std::string data = fmt::format(
      R"("""Shows a fault that fakenpu found. Usage: python THIS_FILE [{}]"""
import ctypes, faulthandler, json, os, sys, tempfile
from math import inf, isfinite, nan
from pathlib import Path

import numpy as np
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
RELOAD, IO_BINDING = "{}", "{}"
{})",
      program.argument, program.head, python_string(finding.property + ": " + finding.message),
      python_string(file_name(stem) + ".onnx"), python_string(library), providers, runs, truth(scenario.optimize),
      truth(scenario.options.host_cpu), truth(needs_precise_integer_kernels(scenario)), name_of(scenario.reload),
      name_of(scenario.io_binding), check.before);
  FAKENPU_TRY(write_file(stem + ".onnx", model_bytes(scenario)));
  return write_file(stem + ".py",
                    fmt::format("{}{}\n{}\nprint(\"the fault does not show\")\n", data, program.body, check.after));
}

}  // namespace fakenpu
