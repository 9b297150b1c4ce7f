#include <gtest/gtest.h>

#include <string>

#include "fuzz/properties/check.h"
#include "fuzz/targets/native.h"
#include "scenarios/format/file.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu {
namespace {

Verdict verdict_on_draws(const std::string& type, const std::string& node, const std::string& faults) {
  static const std::unique_ptr<Operators> all = make_all_operators();
  const std::string text = R"(fakenpu: 1
model: |
  <ir_version: 10, opset_import: ["" : 21]>
  g (float[2,1] x) => ()" + type +
                           "[2,1] y) { y = " + node + " }\ndevices: [{ops: '*', faults: [" + faults +
                           "]}]\nruns: [{inputs: {x: {shape: [2, 1], values: [0.5, 0.5]}}}]";
  return check(parse_scenario(text).value(), *make_native_target(*all), *all);
}

TEST(Distributions, ADrawOutsideItsRangeIsWrong) {
  const std::pair<const char*, const char*> nodes[] = {{"float", "RandomUniformLike<low = -2.0, high = -1.0>(x)"},
                                                       {"float", "RandomNormal<mean = 32.0, shape = [2, 1]>()"},
                                                       {"int32", "Multinomial(x)"}};
  for (const auto& [type, node] : nodes) {
    EXPECT_TRUE(verdict_on_draws(type, node, "").passed()) << node;
    const Verdict corrupted = verdict_on_draws(type, node, "{at: execute, kind: corrupt}");
    ASSERT_EQ(corrupted.findings.size(), 1U) << node;
    EXPECT_TRUE(corrupted.findings[0].message.contains("draws from")) << corrupted.findings[0].message;
  }
}

}  // namespace
}  // namespace fakenpu
