#include "fuzz/properties/compare.h"
#include "fuzz/properties/properties.h"
#include "fuzz/targets/tolerance.h"
#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

std::optional<Tolerance> tolerance_of(const Evidence& evidence) {
  const Rounding rounding = evidence.traits.rounding;
  if (evidence.observation.tolerance || rounding == Rounding::exact) return evidence.observation.tolerance;
  return stated_tolerance(evidence.scenario, rounding == Rounding::float32, evidence.observation.runs);
}

Judgement same_outputs(const Evidence& evidence, std::size_t run) {
  const Model& model = evidence.scenario.model;
  const Reference& reference = evidence.truths[run].reference;
  const RunResult& result = evidence.observation.runs[run];
  if (result.outputs.size() != model.main().outputs.size()) {
    return broken("count", "run {} gives {} outputs, expected {}", run + 1, result.outputs.size(),
                  model.main().outputs.size());
  }
  for (std::size_t i = 0; i < result.outputs.size(); ++i) {
    const ValueId output = model.main().outputs[i];
    const std::string& name = model.values[output].name;
    const Tensor& actual = result.outputs[i];
    const Tensor& expected = reference.values[output];
    if (!actual) return broken("missing", "run {}: output \"{}\" has no value", run + 1, name);
    if (!expected || reference.random[output]) continue;
    if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
      return broken("shape", "run {}: output \"{}\" is {}{}, expected {}{}", run + 1, name, name_of(actual.dtype()),
                    to_string(actual.shape()), name_of(expected.dtype()), to_string(expected.shape()));
    }
    if (result.error || actual == expected) continue;  // after `output_too_small`, only the shapes are promised
    if (const auto difference = first_difference(actual, expected, tolerance_of(evidence))) {
      return broken("values", "run {}: output \"{}\": {}", run + 1, name, *difference);
    }
  }
  return std::nullopt;
}

}  // namespace

Judgement same_results(const Evidence& evidence) {
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Status status = status_of(evidence.observation.runs[run].error);
    const bool has_outputs =
        status == Status::ok || (status == Status::output_too_small && evidence.traits.caller_buffers == Support::yes);
    if (!has_outputs || evidence.truths[run].reference.misfit) continue;
    if (auto finding = same_outputs(evidence, run)) return finding;
  }
  return std::nullopt;
}

bool compared_values(const Evidence& evidence) {
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Reference& reference = evidence.truths[run].reference;
    const auto is_compared = [&](ValueId output) {
      return reference.values[output].size() > 0 && !reference.random[output];
    };
    if (!evidence.observation.runs[run].error && !reference.misfit &&
        std::ranges::any_of(evidence.scenario.model.main().outputs, is_compared))
      return true;
  }
  return false;
}

}  // namespace fakenpu
