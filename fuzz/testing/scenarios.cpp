#include "fuzz/testing/scenarios.h"

#include <ostream>

#include "fuzz/properties/check.h"
#include "fuzz/shrink/shrinker.h"
#include "fuzz/targets/registry/registry.h"
#include "scenarios/format/file.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/dry_run.h"

namespace fakenpu {
namespace {

const Operators& operators() {
  static const std::unique_ptr<Operators> all = make_all_operators();
  return *all;
}

// No worker shields the test's process, and a kernel may crash on a malformed candidate.
rc::Seq<Scenario> simpler(const Scenario& scenario) {
  return rc::seq::fromContainer(shrink_candidates(scenario, DryRunKernels(operators())));
}

}  // namespace

rc::Gen<Scenario> scenarios(GeneratorOptions options) {
  if (!options.traits) options.traits = target_entry(options.target).traits();
  return [options = std::move(options)](rc::Random random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(generate(random.next(), 0, options, operators()), simpler);
  };
}

std::string objections(const Scenario& scenario, Target& target) {
  const Verdict verdict = check(scenario, target, operators());
  if (verdict.skipped) RC_DISCARD(*verdict.skipped);
  std::string text = verdict.bad_input ? "bad scenario: " + verdict.bad_input->message + "\n" : "";
  for (const Finding& finding : verdict.findings) text += finding.property + ": " + finding.message + "\n";
  if (text.empty()) return text;
  for (const std::string& group : verdict.grouping) text += "  " + group + "\n";
  return text;
}

void showValue(const Scenario& scenario, std::ostream& stream) {
  const Result<std::string> file = to_yaml(scenario);
  stream << (file ? *file : file.error().message);
}

}  // namespace fakenpu
