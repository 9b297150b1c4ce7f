// The built-in operators against ONNX Runtime, and their shape rules against what really comes out.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "fuzz/generate/generator.h"
#include "fuzz/reference/reference.h"
#include "tests/models/random_node.h"
#include "tests/models/support.h"

namespace fakenpu::tests {
namespace {

const BuiltinOperators builtin;

std::string disagreement(const Node& node, const std::vector<Tensor>& ours, const std::vector<Tensor>& theirs,
                         Tolerance tolerance) {
  std::string text;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (node.outputs[i]) text += difference(ours[i], theirs[i], tolerance);
  }
  return text;
}

// The rounding error of a sum follows the size of its terms, not that of the result.
Tolerance tolerance_for(const Node& node, const std::vector<Tensor>& inputs) {
  double scale = 1;
  for (const Tensor& input : inputs) {
    double largest = 1;
    for (std::size_t i = 0; is_float(input.dtype()) && i < input.size(); ++i) {
      largest = std::max(largest, std::abs(input.number(i)));
    }
    if (node.is("MatMul") || node.is("Sum") || node.op.starts_with("Reduce")) scale *= largest;
  }
  return {1e-5, 2e-6 * scale};
}

std::vector<std::int64_t> list_of(const Node& node, const std::vector<Tensor>& inputs, std::size_t operand,
                                  std::string_view attribute) {
  auto list = node.attribute_or<std::vector<std::int64_t>>(attribute, {});
  if (node.input(operand)) list.assign_range(inputs[operand].as<std::int64_t>());
  return list;
}

// True if a mode that repeats the tensor needs more than one copy of it on some side.
bool pads_past_one_copy(const Node& node, const std::vector<Tensor>& inputs) {
  const auto mode = node.attribute_or<std::string>("mode", "");
  const auto pads = list_of(node, inputs, 1, "pads"), axes = list_of(node, inputs, 3, "");
  const std::size_t count = pads.size() / 2, rank = inputs[0].rank();
  for (std::size_t i = 0; i < count && (mode == "reflect" || mode == "wrap"); ++i) {
    const auto [least, most] = std::minmax(pads[i], pads[count + i]);
    const std::int64_t kept = inputs[0].shape()[axes.empty() ? i : (axes[i] + rank) % rank] + std::min(least, 0L);
    if (most > kept - (mode == "reflect" ? 1 : 0)) return true;
  }
  return false;
}

// Where ONNX Runtime 1.24 departs from the standard, as docs/operators.md lists.
bool ort_is_wrong(const Node& node, const std::vector<Tensor>& inputs) {
  if (node.is("Pad")) return pads_past_one_copy(node, inputs);
  if (node.is("QuantizeLinear")) return inputs[0].dtype() == DType::float16;
  if (node.is("AveragePool")) {
    const auto pads = node.attribute_or<std::vector<std::int64_t>>("pads", {0});
    const bool is_even = std::ranges::min(pads) == std::ranges::max(pads) &&
                         !node.attribute_or<std::string>("auto_pad", "").starts_with("SAME");
    return node.attribute_or<std::int64_t>("count_include_pad", 0) != 0 &&
           (!is_even || node.attribute_or<std::int64_t>("ceil_mode", 0) != 0);
  }
  if (node.is("MatMul")) return inputs[0].shape().back() == 0 && (inputs[0].rank() != 2 || inputs[1].rank() != 2);
  if (!node.op.starts_with("Reduce") || inputs[0].size() > 0) return false;
  if ((node.is("ReduceMin") || node.is("ReduceMax")) && is_integer(inputs[0].dtype())) return true;
  const auto axes = list_of(node, inputs, 1, "axes");
  return axes.empty() ? node.attribute_or<std::int64_t>("noop_with_empty_axes", 0) != 0 : std::ranges::min(axes) < 0;
}

TEST(BuiltinKernels, AgreeWithOnnxRuntimeOnGeneratedGraphs) {
  std::set<std::string> compared;
  for (std::uint64_t index = 0; index < 200; ++index) {
    const Scenario scenario = generate(test_seed(), index, {}, builtin);
    const Model& model = scenario.model;
    if (scenario.runs.empty()) continue;
    const Reference reference = run_reference(model, scenario.runs[0].inputs, scenario.options, builtin);
    if (reference.misfit) continue;
    for (const NodeId id : model.main().nodes) {
      const Node& node = model.nodes[id];
      if (!node.domain.empty() || node.is_control_flow() || !reference.values[node.outputs[0]]) continue;
      std::vector<Tensor> inputs;
      for (const ValueId input : node.inputs) inputs.push_back(input ? reference.values[input] : Tensor());
      if (ort_is_wrong(node, inputs)) continue;
      const auto theirs = compute(ort_operators(), model, node, inputs);
      if (!theirs) continue;  // it lacks kernels for some types
      EXPECT_EQ(disagreement(node, must(compute(builtin, model, node, inputs)), *theirs, tolerance_for(node, inputs)),
                "")
          << "case " << index << ", " << node.op << " " << label(model, id);
      compared.insert(node.op);
    }
  }
  EXPECT_GE(compared.size(), 35);
}

TEST(BuiltinKernels, AgreeWithOnnxRuntimeInTheCorners) {
  int compared = 0;
  for (std::uint64_t index = 0; index < 2500; ++index) {
    const NodeCase drawn = random_node(test_seed() << 32 | index);
    const auto ours = compute(builtin, drawn.model, drawn.node(), drawn.inputs);
    if (!ours || ort_is_wrong(drawn.node(), drawn.inputs)) continue;
    const auto theirs = compute(ort_operators(), drawn.model, drawn.node(), drawn.inputs);
    if (!theirs) continue;
    EXPECT_EQ(disagreement(drawn.node(), *ours, *theirs, {1e-5, 1e-6}), "") << to_string(drawn);
    ++compared;
  }
  EXPECT_GT(compared, 1200);
}

bool holds(const Dim& dim, std::int64_t value, const std::vector<std::int64_t>& symbol_values) {
  if (!dim.product) return dim.contains(value);
  std::int64_t product = dim.product->factor;
  for (const SymbolId symbol : dim.product->symbols) product *= symbol ? symbol_values[symbol.index()] : 1;
  return dim.contains(value) && product == value;
}

bool holds(const Facts& facts, const Tensor& tensor, const std::vector<std::int64_t>& symbol_values) {
  bool all = facts.admits(tensor.shape()) && (facts.dtype == DType::undefined || facts.dtype == tensor.dtype());
  for (std::size_t i = 0; all && facts.dims && i < tensor.rank(); ++i) {
    all = holds((*facts.dims)[i], tensor.shape()[i], symbol_values);
  }
  for (std::size_t i = 0; all && facts.elements && i < tensor.size(); ++i) {
    const Dim& range = facts.elements->at(i);
    all = holds(range, tensor.integer(i), symbol_values);
    if (is_float(tensor.dtype()) && range.is_bounded()) {
      all &= double(range.min) <= tensor.number(i) && tensor.number(i) <= double(range.max);
    }
  }
  return all;
}

// Without `outputs` the node fails, and the rule has only to return.
void expect_sound_rule(const NodeCase& drawn, const Result<std::vector<Tensor>>& outputs, std::uint64_t seed) {
  Symbols symbols;
  std::vector<std::int64_t> symbol_values;
  const std::vector<Facts> known = blurred_inputs(drawn, seed, symbols, symbol_values);
  std::vector<const Facts*> inputs;
  for (std::size_t i = 0; i < known.size(); ++i) inputs.push_back(drawn.inputs[i] ? &known[i] : nullptr);
  std::vector<Facts> inferred(drawn.node().outputs.size());
  const Result<> result = builtin.infer({drawn.model, drawn.node(), inputs, inferred, symbols});
  if (!outputs) return;
  const auto context = [&] {
    std::string text = to_string(drawn) + "known:";
    for (const Facts& facts : known) {
      text += " " + to_string(facts);
      for (const Dim& element : facts.elements.value_or(std::vector<Dim>())) text += " " + to_string(element);
    }
    return text;
  };
  ASSERT_TRUE(result) << result.error().message << "\n" << context();
  for (std::size_t i = 0; i < inferred.size(); ++i) {
    ASSERT_TRUE(holds(inferred[i], (*outputs)[i], symbol_values))
        << to_string(inferred[i]) << " misses " << to_string((*outputs)[i].shape()) << "\n"
        << context();
  }
}

TEST(ShapeRules, CoverWhatTheKernelsGive) {
  int covered = 0;
  for (std::uint64_t index = 0; index < 6000; ++index) {
    const std::uint64_t seed = test_seed() << 32 | index;
    const NodeCase drawn = random_node(seed);
    const bool slides = drawn.node().op.starts_with("Conv") || drawn.node().op.ends_with("Pool");
    const auto outputs = compute(slides ? ort_operators() : builtin, drawn.model, drawn.node(), drawn.inputs);
    for (int i = 0; i < 4; ++i) expect_sound_rule(drawn, outputs, seed * 4 + i);
    covered += outputs ? 1 : 0;
  }
  EXPECT_GT(covered, 4000);
}

}  // namespace
}  // namespace fakenpu::tests
