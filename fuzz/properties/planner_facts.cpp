#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/passes/program.h"

// Holds what our own planner inferred and folded against the reference.
namespace fakenpu::planner {
namespace {

Judgement facts_cover(const Program& program, ValueId value, const Tensor& tensor, std::size_t run) {
  const Facts& facts = program.facts[value];
  const std::string& name = program.model.values[value].name;
  if (!tensor || facts.dtype == DType::undefined) return std::nullopt;
  // An optional that a Loop carries may or may not have given way to its item.
  if ((facts.dtype == DType::optional) != (tensor.dtype() == DType::optional)) return std::nullopt;
  if (tensor.dtype() != facts.dtype || !facts.admits(tensor.shape())) {
    return broken("inferred shape", "run {}: \"{}\" is {}{}, but was inferred as {}", run + 1, name,
                  name_of(tensor.dtype()), to_string(tensor.shape()), to_string(facts));
  }
  const bool has_storage = tensor.bytes().data() != nullptr;
  if (facts.value && has_storage && facts.value != tensor)
    return broken("inferred constant", "run {}: \"{}\" is not the constant that the plan takes it for", run + 1, name);
  const bool has_elements = facts.elements && has_storage;
  for (std::size_t i = 0; has_elements && i < std::min(facts.elements->size(), tensor.size()); ++i) {
    if (!(*facts.elements)[i].contains(tensor.integer(i))) {
      return broken("inferred elements", "run {}: element {} of \"{}\" is {}, but was inferred as {}", run + 1, i, name,
                    tensor.integer(i), to_string((*facts.elements)[i]));
    }
  }
  return std::nullopt;
}

Judgement inferred_bounds_hold(const Program& program, const Reference& reference, std::size_t run) {
  for (const ValueId value : reference.values.ids()) {
    if (auto finding = facts_cover(program, value, reference.values[value], run)) return finding;
  }
  for (const auto& [value, tensor] : reference.earlier_values) {
    if (auto finding = facts_cover(program, value, tensor, run)) return finding;
  }
  return std::nullopt;
}

}  // namespace

Judgement facts_hold(const Evidence& evidence) {
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (!evidence.truths[run].runs_as_planned()) continue;
    if (auto finding = inferred_bounds_hold(evidence.planning->program, evidence.truths[run].reference, run))
      return finding;
  }
  return std::nullopt;
}

Judgement folded_model_agrees(const Evidence& evidence) {
  const Scenario& scenario = evidence.scenario;
  if (evidence.observation.prepare_error) return std::nullopt;
  const Result<Model> folded = folded_model(scenario.model, evidence.planning->program, evidence.operators);
  if (!folded) return broken("folded model", "the folded model cannot be made: {}", folded.error().message);

  const std::vector<ValueId>& outputs = scenario.model.main().outputs;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    if (!truth.runs_as_planned()) continue;
    const auto in_float32 = [&](const Model& model) {
      return run_reference(model, scenario.runs[run].inputs, scenario.options, evidence.operators);
    };
    const auto unrounded = truth.reference.half.empty() ? std::nullopt : std::optional(in_float32(scenario.model));
    const Reference& due = unrounded ? *unrounded : truth.reference;
    if (!due.failures.empty()) continue;
    const Reference again = in_float32(*folded);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (due.random[outputs[i]]) continue;
      if (again.misfit || again.values[folded->main().outputs[i]] != due.values[outputs[i]]) {
        return broken("folded model", "run {}: the folded model gives another \"{}\"", run + 1,
                      scenario.model.values[outputs[i]].name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
