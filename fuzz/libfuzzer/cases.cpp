// The generator and the properties of `fakenpu fuzz`, with libFuzzer making the choices.

#include "fuzz/generate/generator.h"
#include "fuzz/libfuzzer/require.h"
#include "fuzz/properties/check.h"
#include "fuzz/targets/native.h"
#include "sim/onnx/read/all_operators.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fakenpu;
  static const std::unique_ptr<Operators> operators = make_all_operators();
  static const std::unique_ptr<Target> target = make_native_target(*operators);

  const Scenario scenario = generate({data, size}, {}, *operators);
  // A share of the cases is prepared twice more, as in a campaign.
  const Verdict verdict = check(scenario, *target, *operators, {.deterministic = size % 8 == 0});
  for (const Finding& finding : verdict.findings) require(false, finding.property, finding.message);
  require(verdict.passed(), "the case is refused", verdict.bad_input.value_or(Error()).message);
  return 0;
}
