#include "fuzz/shape_rules/trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "fuzz/shape_rules/tightness.h"
#include "fuzz/shape_rules/vagueness.h"
#include "sim/ops/traits.h"

namespace fakenpu::shape_rules {
namespace {

constexpr std::size_t result_bytes_max = 1 << 14;

// A rule need not look at what has no bearing on the shape of the result, nor foresee that sizes overflow.
bool may_pass_inference(const Variant& variant) {
  constexpr std::string_view check_data[] = {
      "Clip", "DensityPriorBox", "DequantizeLinear", "Div",    "Gather",  "LogSoftmax",
      "Pad",  "PriorBox",        "QuantizeLinear",   "Resize", "Softmax", "Where"};
  const auto is_plain_list = [](const Tensor& list) {
    bool is_plain = (list.dtype() == DType::int64 || list.dtype() == DType::int32) && list.rank() <= 1;
    for (std::size_t i = 0; is_plain && i < list.size(); ++i)
      is_plain = INT32_MIN < list.integer(i) && list.integer(i) < INT32_MAX;
    return is_plain;
  };
  for (std::size_t i = 0; i < variant.operands.size(); ++i) {
    if (variant.operands[i] && is_index_operand(variant.node, i) && !is_plain_list(variant.operands[i])) return true;
  }
  return std::ranges::contains(check_data, variant.node.op);
}

// Kernels widen half types to float32, and so miss that such operands do not match.
bool mixes_floats(const Variant& variant) {
  const auto has = [&](DType dtype) { return std::ranges::contains(variant.operands, dtype, &Tensor::dtype); };
  return has(DType::float32) && (has(DType::float16) || has(DType::bfloat16));
}

// The forms that docs/operators.md excepts.
bool is_left_to_foreign_rules(const Variant& variant) {
  const auto& [node, operands] = variant;
  const auto rank_of = [&](std::size_t i) { return i < operands.size() ? operands[i].rank() : 0; };
  if (node.is("Range")) return operands[0].dtype() == DType::float64 || bits_of(operands[0].dtype()) < 32;
  if (node.is("OneHot")) return operands[1].dtype() != DType::int64;
  if (node.is("GRU") || node.is("LSTM") || node.is("RNN"))
    return node.attribute_or<std::int64_t>("layout", 0) != 0 || node.attribute<std::int64_t>("hidden_size") == nullptr;
  if (node.op == "GridSample") return rank_of(0) != 4;
  if (node.op.contains("Normalization")) return operands.size() > 1 && operands[0].dtype() != operands[1].dtype();
  if (node.op == "MultiHeadAttention") return rank_of(0) != 3 || rank_of(1) != 3 || operands.size() > 8;
  if (node.op.ends_with("Attention") && !node.domain.empty())
    return node.outputs.size() > 3 || (node.outputs.size() > 1 && rank_of(4) < 4);
  return node.attribute_or<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch";
}

std::string spelled(const Facts& facts) {
  std::vector<std::string> elements;
  const bool is_short = facts.value && facts.value.size() <= 12;
  for (std::size_t i = 0; is_short && i < facts.value.size(); ++i)
    elements.push_back(is_float(facts.dtype) ? fmt::to_string(facts.value.number(i))
                                             : fmt::to_string(facts.value.integer(i)));
  for (std::size_t i = 0; facts.elements && i < facts.elements->size(); ++i)
    elements.push_back(to_string((*facts.elements)[i]));
  return to_string(facts) + (elements.empty() ? "" : fmt::format("{{{}}}", fmt::join(elements, ",")));
}

std::string spelled(const Attribute& attribute) {
  const auto value = []<class T>(const T& data) -> std::string {
    if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, GraphId>) {
      return "...";
    } else {
      return fmt::format("{}", data);
    }
  };
  return attribute.name + " = " + std::visit(value, attribute.data);
}

class Trial {
 public:
  Trial(const Operators& operators, const Model& model, const Variant& variant, generation::Choices& choices)
      : operators_(operators), model_(model), variant_(variant), vague_(choices) {}

  Result<std::vector<Tensor>> compute() const {
    SmallVector<const Tensor*, 4> inputs;
    for (const Tensor& operand : variant_.operands) inputs.push_back(operand ? &operand : nullptr);
    std::vector<Tensor> outputs(variant_.node.outputs.size());
    return operators_.compute({model_, variant_.node, inputs, outputs, result_bytes_max}).transform([&] {
      return std::move(outputs);
    });
  }

  Result<> infer(bool is_vague) {
    operands_.reserve(variant_.operands.size());
    for (const Tensor& operand : variant_.operands) {
      if (operand) operands_.push_back(is_vague ? vague_.of(operand) : Facts::of_constant(operand));
      inference_.operands.push_back(operand ? &operands_.back() : nullptr);
    }
    results_.resize(variant_.node.outputs.size());
    return operators_.infer({model_, variant_.node, inference_.operands, results_, vague_.symbols()});
  }

  // For a variant that is valid.
  Check judge(std::span<const Tensor> due, bool is_vague) {
    if (const Result<> inferred = infer(is_vague); !inferred)
      return flaw("valid node refused", "is refused: " + inferred.error().message);
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const bool is_there = variant_.node.outputs[i] && due[i];
      inference_.results.push_back(is_there ? &results_[i] : nullptr);
      if (is_there && !covers(results_[i], due[i])) {
        return flaw("wrong inference", fmt::format("gives {}, but is inferred as {}",
                                                   spelled(Facts::of_constant(due[i])), spelled(results_[i])));
      }
    }
    if (loses_symbols()) return flaw("lost symbol", "forgets that its sizes are products of those of its operand");
    const Check loose = check_tightness(inference_);
    return loose ? flaw(loose->kind, loose->what) : Check();
  }

  // Foreign rules know no ranges, so bounds end at a node that a built-in rule passes on to them.
  Check judge_coverage() {
    const Node& node = variant_.node;
    const bool has_rule = !operators_.infer({model_, node, {}, {}, Symbols()});  // any refuses a node without results
    if (!has_rule || !infer(/*is_vague=*/false) || is_left_to_foreign_rules(variant_)) return std::nullopt;
    const std::size_t covered = node.op.contains("Normalization") ? 1 : results_.size();
    for (std::size_t i = 0; i < covered; ++i) {
      if (node.outputs[i] && results_[i].dtype == DType::undefined)
        return flaw("not covered", fmt::format("has a built-in rule that says nothing of result {}", i));
    }
    return std::nullopt;
  }

  Flaw flaw(std::string_view kind, const std::string& what) const {
    std::vector<std::string> operands;
    for (const Facts* operand : inference_.operands)
      operands.push_back(operand != nullptr ? spelled(*operand) : "none");
    std::vector<std::string> attributes;
    for (const Attribute& attribute : variant_.node.attributes) attributes.push_back(spelled(attribute));
    return {kind, fmt::format("has the variant {}<{}>({}), which {}", variant_.node.op, fmt::join(attributes, ", "),
                              fmt::join(operands, ", "), what)};
  }

 private:
  // A later Reshape can divide such sizes again only if they stay products.
  bool loses_symbols() const {
    const Node& node = variant_.node;
    const auto is_product = [](const Dim& dim) { return dim.is_fixed() || dim.product; };
    if (!node.is("Flatten") && !node.is("Size") && !node.is("Transpose")) return false;
    const std::optional<Dims>& given = operands_[0].dims;
    if (!given || given->size() > Product().symbols.size() || !std::ranges::all_of(*given, is_product)) return false;
    const Facts& result = results_[0];
    return node.is("Size") ? !std::ranges::all_of(result.elements.value_or(std::vector<Dim>()), is_product)
                           : !std::ranges::all_of(result.dims.value_or(Dims()), is_product);
  }

  bool covers(const Dim& dim, std::int64_t number) const {
    return dim.contains(number) && (!dim.product || vague_.value_of(*dim.product).value_or(number) == number);
  }

  bool covers(const Facts& facts, const Tensor& tensor) const {
    const auto covers_size = [&](const Dim& dim, std::int64_t size) { return covers(dim, size); };
    if (facts.dtype != DType::undefined && facts.dtype != tensor.dtype()) return false;
    if (facts.dims && !std::ranges::equal(*facts.dims, tensor.shape(), covers_size)) return false;
    if (!facts.elements) return true;
    bool all = facts.elements->size() == tensor.size();
    for (std::size_t i = 0; all && i < tensor.size(); ++i) {
      const Dim& element = (*facts.elements)[i];
      const double number = tensor.number(i);
      all = is_float(tensor.dtype())
                ? static_cast<double>(element.min) <= number && number <= static_cast<double>(element.max)
                : covers(element, tensor.integer(i));
    }
    return all;
  }

  const Operators& operators_;
  const Model& model_;
  const Variant& variant_;
  VagueFacts vague_;
  std::vector<Facts> operands_;
  std::vector<Facts> results_;
  Inference inference_{operators_, model_, variant_.node};
};

Check try_variant(const Operators& operators, const Model& model, const Variant& variant,
                  generation::Choices& choices) {
  Trial trial(operators, model, variant, choices);
  const Result<std::vector<Tensor>> computed = trial.compute();
  if (computed) return trial.judge(*computed, /*is_vague=*/!choices.one_in(4));
  // With no kernel to ask, the rule need only return.
  const bool is_invalid = computed.error().status == Status::invalid_input;
  if (!trial.infer(/*is_vague=*/!is_invalid) || !is_invalid || may_pass_inference(variant)) return std::nullopt;
  return trial.flaw("invalid node accepted", "passes inference, though " + computed.error().message);
}

std::uint64_t seed_of(const Variant& variant) {
  std::uint64_t seed = variant.node.attributes.size();
  for (const char letter : variant.node.op) seed = seed * 31 + static_cast<unsigned char>(letter);
  for (const Tensor& operand : variant.operands) {
    seed = seed * 31 + static_cast<std::uint64_t>(operand.dtype());
    for (const std::int64_t size : operand.shape()) seed = seed * 31 + static_cast<std::uint64_t>(size);
  }
  return seed;
}

}  // namespace

Check try_variants(const Operators& operators, const Model& model, const Variant& original,
                   std::span<const Tensor> results, int count) {
  generation::Choices choices(seed_of(original));
  if (Check flaw = Trial(operators, model, original, choices).judge_coverage()) return flaw;
  for (int round = 0; round < count; ++round) {
    if (round % 4 == 0) {
      if (Check flaw = Trial(operators, model, original, choices).judge(results, /*is_vague=*/true)) return flaw;
      continue;
    }
    Variant variant = original;
    for (int left = choices.one_of({1, 1, 2, 3}); left > 0; --left) vary(variant, choices);
    if (mixes_floats(variant)) continue;
    if (Check flaw = try_variant(operators, model, variant, choices)) return flaw;
  }
  return std::nullopt;
}

}  // namespace fakenpu::shape_rules
