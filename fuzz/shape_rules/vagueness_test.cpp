#include "fuzz/shape_rules/vagueness.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "fuzz/generate/generator.h"
#include "fuzz/reference/reference.h"
#include "sim/onnx/read/all_operators.h"

namespace fakenpu::shape_rules {
namespace {

void expect_results_covered(const Model& model, const Reference& reference, const Operators& operators,
                            generation::Choices& choices) {
  const Node& node = model.nodes[NodeId(0)];
  VagueFacts vague(choices);
  std::vector<Facts> facts(node.inputs.size());
  std::vector<const Facts*> operands;
  std::string question = qualified_op(node);
  for (std::size_t i = 0; i < facts.size(); ++i) {
    if (node.inputs[i]) facts[i] = vague.of(reference.values[node.inputs[i]]);
    operands.push_back(node.inputs[i] ? &facts[i] : nullptr);
    question += ' ' + to_string(facts[i]);
  }
  std::vector<Facts> results(node.outputs.size());
  const Result<> inferred = operators.infer({model, node, operands, results, vague.symbols()});
  ASSERT_TRUE(inferred) << question << ": " << inferred.error().message;
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_TRUE(!node.outputs[i] || results[i].admits(reference.values[node.outputs[i]].shape()))
        << question << " gives " << to_string(results[i]);
  }
}

// Campaigns seldom meet a foreign rule and a vague operand at once, and such rules tend to read a symbol as 0.
TEST(VagueFacts, MisleadNoForeignRule) {
  const std::unique_ptr<Operators> operators = make_all_operators();
  generation::Choices choices(1);
  for (const std::string_view op : generated_operators()) {
    for (std::uint64_t index = 0; index < 3; ++index) {
      const Scenario scenario = generate(1, index, {.nodes = CountRange{1, 1}, .ops = {std::string(op)}}, *operators);
      const Reference reference = run_reference(scenario.model, scenario.runs[0].inputs, scenario.options, *operators);
      for (int left = reference.misfit ? 0 : op == "STFT" ? 40 : 10; left > 0; --left)
        expect_results_covered(scenario.model, reference, *operators, choices);
    }
  }
}

}  // namespace
}  // namespace fakenpu::shape_rules
