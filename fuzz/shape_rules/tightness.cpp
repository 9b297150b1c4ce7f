#include "fuzz/shape_rules/tightness.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <utility>
#include <vector>

namespace fakenpu::shape_rules {
namespace {

constexpr std::int64_t samples_max = 64;
constexpr std::int64_t large_size = 720;  // stands for an open end; it has many divisors
constexpr double volume_max = 1e15;       // past it, sizes may overflow

bool is_one_of(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::contains(ops, node.op);
}

bool is_known(const Facts& facts) { return facts.value || (facts.elements && !is_float(facts.dtype)); }

// The position from which the elements of operands decide the shape of the result.
std::size_t first_size_operand(const Node& node) {
  if (is_one_of(node, {"ConstantOfShape", "Range"})) return 0;
  const bool has_some =
      node.op.starts_with("Reduce") || is_one_of(node, {"Expand", "OneHot", "Pad", "Reshape", "Resize", "Slice",
                                                        "Split", "Squeeze", "Tile", "TopK", "Unsqueeze", "Upsample"});
  return has_some ? 1 : SIZE_MAX;
}

// ONNX leaves these sizes open, or runtimes differ on them.
bool has_open_size(const Node& node) {
  return node.attribute_or<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize" ||
         node.attribute_or<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch";
}

// No rule does arithmetic on axes, and a divisor of zero has no result to sample.
bool has_awkward_range(const Inference& inference) {
  const Node& node = inference.node;
  const auto any_element = [&](std::size_t i, auto holds) {
    const Facts* operand = inference.operand(i);
    return operand != nullptr && operand->elements && std::ranges::any_of(*operand->elements, holds);
  };
  const auto varies = [](const Dim& element) { return !element.is_fixed(); };
  const auto may_be_zero = [](const Dim& element) { return element.contains(0); };
  if (node.op.starts_with("Reduce") || is_one_of(node, {"Squeeze", "Unsqueeze"})) return any_element(1, varies);
  if (is_one_of(node, {"Pad", "Slice"})) return any_element(3, varies);
  if (node.is("Range")) return any_element(2, varies);
  return is_one_of(node, {"Div", "Mod"}) && any_element(1, may_be_zero);
}

// The data decides, or a window may not fit.
bool may_vary_on_fixed_operands(const Node& node, const Dim& size) {
  const bool has_window = node.op.contains("Pool") || node.op.contains("Conv");
  return size.is_bounded() && size.min == 0 && (has_window || is_one_of(node, {"NonMaxSuppression", "NonZero"}));
}

// Their results have gaps, or read one unknown twice, so that the arithmetic of ranges overshoots.
bool may_overshoot(const Inference& inference) {
  const Node& node = inference.node;
  const auto is_computed = [](const Facts* operand) { return operand != nullptr && !operand->value; };
  const bool computes_sizes =
      is_one_of(node, {"Pad", "Range", "Reshape", "Slice"}) &&
      std::ranges::any_of(inference.operands | std::views::drop(node.is("Range") ? 0 : 1), is_computed);
  return computes_sizes || is_one_of(node, {"Mod", "Split"});
}

bool carries_elements(const Node& node) {
  const bool computes = is_one_of(node, {"Add", "Cast", "Div", "Max", "Min", "Mod", "Mul", "Neg", "Sub"});
  const bool decides = is_one_of(node, {"And", "Equal", "Not", "Or", "Where", "Xor"}) || node.op.starts_with("Less") ||
                       node.op.starts_with("Greater");
  const bool moves = is_one_of(node, {"Concat", "Expand", "Gather", "Slice", "Split", "Tile", "Transpose"}) ||
                     is_one_of(node, {"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"});
  return node.domain.empty() && (computes || decides || moves);
}

// Exporters scale sizes in float32, and round them again.
bool scales_sizes(const Inference& inference) {
  const Node& node = inference.node;
  const auto has_sizes = [&](std::size_t i) {
    return inference.operands[i]->elements && inference.operands[i]->dtype == DType::float32;
  };
  const auto is_factor = [&](std::size_t i) {
    const Tensor& factor = inference.operands[i]->value;
    return factor.size() == 1 && factor.rank() <= 1 && factor.number(0) > 0;
  };
  if (node.is("Floor") || node.is("Ceil")) return has_sizes(0);
  if (node.is("Div")) return has_sizes(0) && is_factor(1);
  return node.is("Mul") && ((has_sizes(0) && is_factor(1)) || (has_sizes(1) && is_factor(0)));
}

bool share_a_symbol(const Dim& a, const Dim& b) {
  return a.product && b.product && std::ranges::any_of(a.product->symbols, [&](SymbolId symbol) {
           return symbol && std::ranges::contains(b.product->symbols, symbol);
         });
}

// One node whose operands have each unknown set to one number.
class Sampler {
 public:
  explicit Sampler(const Inference& inference) : inference_(inference) {
    operands_.reserve(inference.operands.size());
    for (const Facts* operand : inference.operands) {
      inputs_.push_back(operand != nullptr ? &operands_.emplace_back(*operand) : nullptr);
      if (operand != nullptr) add_unknowns(operands_.back());
    }
  }

  // Not if two different ranges depend on each other.
  bool is_usable() const { return is_usable_; }
  bool is_bounded() const { return std::ranges::all_of(unknowns_, &Dim::is_bounded); }

  // With every unknown at that end. Nothing if the node is invalid there.
  std::optional<std::vector<Facts>> at_end(bool upper) {
    return answer([&](const Dim& range) { return upper ? highest(range) : range.min; });
  }

  // Nothing if there are too many. An open range counts with its lowest sizes.
  std::optional<std::int64_t> count_combinations() const {
    std::int64_t count = 1;
    for (const Dim& range : unknowns_) {
      if (width(range) > samples_max || (count *= width(range)) > samples_max) return std::nullopt;
    }
    return count;
  }

  std::optional<std::vector<Facts>> at_combination(std::int64_t index) {
    return answer(
        [&](const Dim& range) { return range.min + std::exchange(index, index / width(range)) % width(range); });
  }

 private:
  static std::int64_t width(const Dim& range) { return range.is_bounded() ? range.max - range.min + 1 : 4; }

  static std::int64_t highest(const Dim& range) { return range.is_bounded() ? range.max : large_size; }

  void add_unknowns(Facts& operand) {
    double volume = 1;
    const auto add = [&](Dim& range) {
      volume *= std::max(std::abs(static_cast<double>(highest(range))), 1.0);
      add_unknown(range);
    };
    if (operand.dims) std::ranges::for_each(*operand.dims, add);
    if (operand.elements) std::ranges::for_each(*operand.elements, add);
    is_usable_ &= volume <= volume_max;
  }

  void add_unknown(Dim& range) {
    if (range.is_fixed()) return;
    const auto related =
        std::ranges::find_if(unknowns_, [&](const Dim& other) { return share_a_symbol(range, other); });
    const bool is_multiple = range.product && (range.product->factor != 1 || range.product->symbols[1]);
    const bool is_extreme = range.min < -large_size || range.min > large_size || highest(range) > 2 * large_size;
    is_usable_ &= !is_multiple && !is_extreme && (related == unknowns_.end() || *related == range);
    uses_.emplace_back(&range, related - unknowns_.begin());
    if (related == unknowns_.end()) unknowns_.push_back(range);
  }

  template <class Choose>
  std::optional<std::vector<Facts>> answer(Choose choose) {
    Shape chosen;
    for (const Dim& range : unknowns_) chosen.push_back(choose(range));
    for (const auto& [range, unknown] : uses_) *range = Dim::fixed(chosen[unknown]);
    std::vector<Facts> outputs(inference_.results.size());
    if (!inference_.operators.infer({inference_.model, inference_.node, inputs_, outputs, Symbols()}))
      return std::nullopt;
    return outputs;
  }

  const Inference& inference_;
  std::vector<Facts> operands_;
  SmallVector<const Facts*, 4> inputs_;
  Dims unknowns_;
  std::vector<std::pair<Dim*, std::size_t>> uses_;
  bool is_usable_ = true;
};

class RangeChecker {
 public:
  explicit RangeChecker(const Inference& inference) : inference_(inference), node_(inference.node) {}

  Check run() const {
    if (loses_elements()) return Flaw{"lost elements", "passes on sizes that are not followed"};
    bool is_settled = true;
    const std::size_t first_size = first_size_operand(node_);
    for (std::size_t i = 0; i < inference_.operands.size(); ++i) {
      const Facts* operand = inference_.operands[i];
      if (operand == nullptr) continue;
      if (!operand->dims || operand->dtype == DType::undefined || (i >= first_size && !is_known(*operand)))
        return std::nullopt;
      is_settled &= operand->is_fixed() && !operand->elements;
    }
    const auto is_fixed = [](const Facts* result) { return result == nullptr || result->is_fixed(); };
    if ((is_settled && std::ranges::all_of(inference_.results, is_fixed)) || has_open_size(node_) ||
        has_awkward_range(inference_))
      return std::nullopt;

    Sampler sampler(inference_);
    const auto lowest = sampler.is_usable() ? sampler.at_end(/*upper=*/false) : std::nullopt;
    const auto highest = lowest ? sampler.at_end(/*upper=*/true) : std::nullopt;
    for (std::size_t i = 0; highest && i < inference_.results.size(); ++i) {
      // A result with no type is left to a foreign rule.
      const auto has_type = [](const Facts* facts) { return facts != nullptr && facts->dtype != DType::undefined; };
      if (!has_type(inference_.results[i]) || !has_type(&(*lowest)[i]) || !has_type(&(*highest)[i])) continue;
      if (Check flaw = judge_output(i, (*lowest)[i], (*highest)[i], sampler)) return flaw;
    }
    return std::nullopt;
  }

 private:
  bool loses_elements() const {
    const Facts* result = inference_.results.empty() ? nullptr : inference_.results[0];
    const Facts* first = inference_.operand(0);
    if (result == nullptr || result->elements || first == nullptr) return false;
    const auto is_followed = [](const Facts& facts) {
      const bool is_whole = facts.dtype == DType::int64 || facts.dtype == DType::int32 || facts.dtype == DType::boolean;
      const auto is_short = [](const Dim& size) { return size.is_fixed() && size.min > 0 && size.min <= 8; };
      return is_whole && facts.dims && facts.dims->size() <= 2 && std::ranges::all_of(*facts.dims, is_short);
    };
    if (!is_followed(*result)) return scales_sizes(inference_);
    const auto is_given = [&](const Facts* facts) {
      return facts == nullptr || (is_followed(*facts) && is_known(*facts));
    };
    const auto is_constant = [](const Facts* facts) { return facts == nullptr || facts->value; };
    const auto& operands = inference_.operands;
    const bool only_moves = node_.is("Gather") || first_size_operand(node_) == 1;
    const bool has_source = first->elements && carries_elements(node_) && std::ranges::all_of(operands, is_given) &&
                            (!only_moves || std::all_of(operands.begin() + 1, operands.end(), is_constant));
    return has_source || (first->dims && (node_.is("Shape") || node_.is("Size")));
  }

  Check judge_output(std::size_t i, const Facts& lowest, const Facts& highest, Sampler& sampler) const {
    const Facts& inferred = *inference_.results[i];
    for (const Facts* sample : {&lowest, &highest}) {
      const auto is_right = [&](const Dim& size) { return size.is_fixed() || may_vary_on_fixed_operands(node_, size); };
      if (!sample->dims || !std::ranges::all_of(*sample->dims, is_right))
        return Flaw{"loose shape",
                    fmt::format("is inferred as {} even on operands of fixed sizes", to_string(*sample))};
    }
    // Squeeze without axes has no one rank.
    if (!inferred.dims && node_.is("Squeeze")) return std::nullopt;

    Dims span = ranges_of(lowest, inferred);
    if (!widen(span, ranges_of(highest, inferred))) return std::nullopt;
    const Dims claimed = ranges_of(inferred, inferred);
    if (matches(claimed, span, sampler.is_bounded(), inferred.elements.has_value())) return std::nullopt;
    // The extremes need not lie at the ends.
    const auto combinations = sampler.count_combinations();
    if (!combinations) return std::nullopt;
    for (std::int64_t index = 0; index < *combinations; ++index) {
      const auto sample = sampler.at_combination(index);
      if (!sample || !widen(span, ranges_of((*sample)[i], inferred))) return std::nullopt;
    }
    if (matches(claimed, span, sampler.is_bounded(), inferred.elements.has_value())) return std::nullopt;
    return Flaw{"loose range", fmt::format("is inferred as {}, with {}, but its operands allow {}", to_string(inferred),
                                           spelled(claimed), spelled(span))};
  }

  // The sizes, and the elements if `like` has whole ones.
  static Dims ranges_of(const Facts& facts, const Facts& like) {
    Dims ranges = facts.dims.value_or(Dims());
    if (facts.elements && like.elements && !is_float(like.dtype)) {
      for (const Dim& element : *facts.elements) ranges.push_back(element);
    }
    return ranges;
  }

  static bool widen(Dims& span, const Dims& sample) {
    if (span.size() != sample.size()) return false;
    for (std::size_t i = 0; i < span.size(); ++i)
      span[i] = {std::min(span[i].min, sample[i].min), std::max(span[i].max, sample[i].max)};
    return true;
  }

  bool matches(const Dims& claimed, const Dims& span, bool is_complete, bool has_elements) const {
    return std::ranges::equal(claimed, span, [&](const Dim& said, const Dim& seen) {
      if (said.min > seen.min || said.max < seen.max) return false;
      if (may_overshoot(inference_)) return said.is_bounded() || !is_complete || !seen.is_bounded();
      if (is_complete) return said.min == seen.min && said.max == seen.max;
      // With an open end, only a size that no element decides is known to stay as the samples show it.
      const bool reads_elements = first_size_operand(node_) < inference_.operands.size() || has_elements;
      return !seen.is_fixed() || said.is_fixed() || reads_elements;
    });
  }

  static std::string spelled(const Dims& ranges) {
    std::string text;
    for (const Dim& range : ranges) text += (text.empty() ? "" : ",") + to_string(range);
    return '[' + text + ']';
  }

  const Inference& inference_;
  const Node& node_;
};

}  // namespace

Check check_tightness(const Inference& inference) { return RangeChecker(inference).run(); }

}  // namespace fakenpu::shape_rules
