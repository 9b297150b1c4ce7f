#include "fuzz/properties/compare.h"
#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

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
    if (result.error) continue;  // after `output_too_small`, only the shapes are promised
    if (const auto difference = first_difference(actual, expected, evidence.observation.tolerance)) {
      return broken("values", "run {}: output \"{}\": {}", run + 1, name, *difference);
    }
  }
  return std::nullopt;
}

Judgement facts_cover(const Records& records, ValueId value, const Tensor& tensor, std::size_t run) {
  const Facts& facts = records.program.facts[value];
  const std::string& name = records.program.model.values[value].name;
  if (!tensor || facts.dtype == DType::undefined) return std::nullopt;
  if (tensor.dtype() != facts.dtype || !facts.admits(tensor.shape())) {
    return broken("inferred shape", "run {}: \"{}\" is {}{}, but was inferred as {}", run + 1, name,
                  name_of(tensor.dtype()), to_string(tensor.shape()), to_string(facts));
  }
  const bool has_elements = facts.elements && tensor.bytes().data() != nullptr;
  for (std::size_t i = 0; has_elements && i < std::min(facts.elements->size(), tensor.size()); ++i) {
    if (!(*facts.elements)[i].contains(tensor.integer(i))) {
      return broken("inferred elements", "run {}: element {} of \"{}\" is {}, but was inferred as {}", run + 1, i, name,
                    tensor.integer(i), to_string((*facts.elements)[i]));
    }
  }
  return std::nullopt;
}

Judgement inferred_bounds_hold(const Records& records, const Reference& reference, std::size_t run) {
  for (const ValueId value : reference.values.ids()) {
    if (auto finding = facts_cover(records, value, reference.values[value], run)) return finding;
  }
  for (const auto& [value, tensor] : reference.earlier_values) {
    if (auto finding = facts_cover(records, value, tensor, run)) return finding;
  }
  return std::nullopt;
}

}  // namespace

Judgement same_results(const Evidence& evidence) {
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Status status = status_of(evidence.observation.runs[run].error);
    const bool has_outputs = status == Status::ok || (status == Status::output_too_small && evidence.records);
    if (!has_outputs || evidence.truths[run].reference.misfit) continue;
    if (auto finding = same_outputs(evidence, run)) return finding;
  }
  return std::nullopt;
}

Judgement bounds_hold(const Evidence& evidence) {
  const Records& records = *evidence.records;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    if (truth.runs_as_planned()) {
      if (auto finding = inferred_bounds_hold(records, truth.reference, run)) return finding;
      continue;
    }
    for (const Call& call : records.run_calls(run)) {
      if (call.device == records.host && truth.goes_to_host) continue;
      return broken("reached a device", "run {}: {}, yet \"{}\" was called", run + 1,
                    truth.outside_bounds ? *truth.outside_bounds : *truth.reference.misfit,
                    records.device(call.device).name);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
