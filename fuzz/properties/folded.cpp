#include "fuzz/properties/properties.h"
#include "sim/passes/program.h"

namespace fakenpu {

Judgement folded_model_agrees(const Evidence& evidence, const Operators& operators) {
  const Scenario& scenario = evidence.scenario;
  if (!evidence.records || evidence.observation.prepare_error) return std::nullopt;
  const Result<Model> folded = folded_model(scenario.model, evidence.records->program, operators);
  if (!folded) return broken("folded model", "the folded model cannot be made: {}", folded.error().message);

  const std::vector<ValueId>& outputs = scenario.model.main().outputs;
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    if (!truth.runs_as_planned() || !truth.reference.failures.empty()) continue;
    const Reference again = run_reference(*folded, scenario.runs[run].inputs, scenario.options, operators);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (truth.reference.random[outputs[i]]) continue;
      if (again.misfit || again.values[folded->main().outputs[i]] != truth.reference.values[outputs[i]]) {
        return broken("folded model", "run {}: the folded model gives another \"{}\"", run + 1,
                      scenario.model.values[outputs[i]].name);
      }
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
