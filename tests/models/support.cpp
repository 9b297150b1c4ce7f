#include "tests/models/support.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "fuzz/targets/native.h"
#include "sim/base/enum_names.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/runtime/ort_kernels.h"
#include "sim/onnx/runtime/ort_library.h"

namespace fakenpu::tests {

const Operators& all_operators() {
  static const auto operators = make_all_operators();
  return *operators;
}

const Operators& ort_operators() {
  // Never destroyed: at exit, ONNX Runtime may be gone before the sessions that this keeps.
  static const Operators* const operators =
      make_ort_kernels([] { return Result<const OrtApi*>(must(load_ort_library()).api); }).release();
  return *operators;
}

std::uint64_t test_seed() { return GTEST_FLAG_GET(random_seed); }

std::string difference(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (actual == expected) return {};
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return fmt::format("{}{}, not {}{}", name_of(actual.dtype()), to_string(actual.shape()), name_of(expected.dtype()),
                       to_string(expected.shape()));
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double a = actual.number(i), b = expected.number(i);
    const bool is_close =
        a == b || (std::isnan(a) && std::isnan(b)) ||
        (std::isfinite(b) && std::abs(a - b) <= tolerance.absolute + tolerance.relative * std::abs(b));
    if (is_float(actual.dtype()) ? !is_close : actual.integer(i) != expected.integer(i)) {
      return fmt::format("element {} is {}, not {}", i, a, b);
    }
  }
  return {};
}

Result<std::vector<Tensor>> compute(const Operators& operators, const Model& model, const Node& node,
                                    std::span<const Tensor> inputs) {
  std::vector<const Tensor*> operands;
  for (const Tensor& input : inputs) operands.push_back(input ? &input : nullptr);
  std::vector<Tensor> outputs(node.outputs.size());
  return operators.compute({model, node, operands, outputs, std::size_t{1} << 24}).transform([&] { return outputs; });
}

Observation observe(const Scenario& scenario) { return make_native_target(all_operators())->observe(scenario); }

int steps_on(const Observation& observation, std::string_view device) {
  return static_cast<int>(std::ranges::count(observation.steps, device, &PlacedStep::device));
}

std::string faults_of(const Scenario& scenario) {
  const Verdict verdict = check(scenario, *make_native_target(all_operators()), all_operators());
  std::string faults = verdict.skipped.value_or("") + verdict.bad_input.value_or(Error()).message;
  for (const Finding& finding : verdict.findings) faults += fmt::format("{}: {}\n", finding.property, finding.message);
  return faults;
}

}  // namespace fakenpu::tests
