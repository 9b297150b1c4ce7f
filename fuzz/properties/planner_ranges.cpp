#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fuzz/properties/properties.h"
#include "sim/graph/walk.h"
#include "sim/passes/scopes.h"

// A range that is too wide gives right results, but keeps nodes off static and bounded devices. So each built-in shape
// rule is asked again about fixed sizes, whose answers `facts_hold` compares with real tensors. What it said about the
// ranges must be just what those answers span.
namespace fakenpu::planner {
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
  return has_some ? 1 : node.inputs.size();
}

// ONNX leaves these sizes open, or runtimes differ on them.
bool has_open_size(const Node& node) {
  return node.attribute_or<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize" ||
         node.attribute_or<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch";
}

// The data decides, or a window may not fit.
bool may_vary_on_fixed_operands(const Node& node, const Dim& size) {
  const bool has_window = node.op.contains("Pool") || node.op.contains("Conv");
  return size.is_bounded() && size.min == 0 && (has_window || is_one_of(node, {"NonMaxSuppression", "NonZero"}));
}

// Their results have gaps, or read one unknown twice, so that the arithmetic of ranges overshoots.
bool may_overshoot(const Program& program, const Node& node) {
  const auto is_computed = [&](ValueId value) { return value && !program.facts[value].value; };
  const bool computes_sizes =
      is_one_of(node, {"Pad", "Range", "Reshape", "Slice"}) &&
      std::ranges::any_of(node.inputs | std::views::drop(first_size_operand(node)), is_computed);
  return computes_sizes || is_one_of(node, {"Mod", "Split"});
}

bool carries_elements(const Node& node) {
  return node.domain.empty() && is_one_of(node, {"Add",
                                                 "And",
                                                 "Cast",
                                                 "Concat",
                                                 "Div",
                                                 "Equal",
                                                 "Expand",
                                                 "Flatten",
                                                 "Gather",
                                                 "Greater",
                                                 "GreaterOrEqual",
                                                 "Identity",
                                                 "Less",
                                                 "LessOrEqual",
                                                 "Max",
                                                 "Min",
                                                 "Mod",
                                                 "Mul",
                                                 "Neg",
                                                 "Not",
                                                 "Or",
                                                 "Reshape",
                                                 "Slice",
                                                 "Split",
                                                 "Squeeze",
                                                 "Sub",
                                                 "Tile",
                                                 "Transpose",
                                                 "Unsqueeze",
                                                 "Where"});
}

// Exporters scale sizes in float32, and round them again.
bool scales_sizes(const Program& program, const Node& node) {
  const auto has_sizes = [&](std::size_t i) {
    return program.facts[node.inputs[i]].elements && program.facts[node.inputs[i]].dtype == DType::float32;
  };
  const auto is_factor = [&](std::size_t i) {
    const Tensor& factor = program.facts[node.inputs[i]].value;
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
  Sampler(const Program& program, const Node& node) : model_(program.model), node_(node) {
    operands_.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) {
      inputs_.push_back(input ? &operands_.emplace_back(program.facts[input]) : nullptr);
      if (input) add_unknowns(operands_.back());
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
    std::vector<Facts> outputs(node_.outputs.size());
    if (!BuiltinOperators().infer({model_, node_, inputs_, outputs, Symbols()})) return std::nullopt;
    return outputs;
  }

  const Model& model_;
  const Node& node_;
  std::vector<Facts> operands_;
  SmallVector<const Facts*, 4> inputs_;
  Dims unknowns_;
  std::vector<std::pair<Dim*, std::size_t>> uses_;
  bool is_usable_ = true;
};

class RangeChecker {
 public:
  RangeChecker(const Program& program, NodeId id) : program_(program), id_(id), node_(program.model.nodes[id]) {}

  Judgement run() const {
    if (loses_elements())
      return broken("lost elements", "the sizes that {} passes on are not followed", describe(program_.model, id_));
    bool is_settled = true;
    const std::size_t first_size = first_size_operand(node_);
    for (std::size_t i = 0; i < node_.inputs.size(); ++i) {
      const Facts* operand = node_.inputs[i] ? &program_.facts[node_.inputs[i]] : nullptr;
      if (operand == nullptr) continue;
      if (!operand->dims || operand->dtype == DType::undefined || (i >= first_size && !is_known(*operand)))
        return std::nullopt;
      is_settled &= operand->is_fixed() && !operand->elements;
    }
    const auto is_fixed = [&](ValueId output) { return !output || program_.facts[output].is_fixed(); };
    if ((is_settled && std::ranges::all_of(node_.outputs, is_fixed)) || has_open_size(node_)) return std::nullopt;

    Sampler sampler(program_, node_);
    const auto lowest = sampler.is_usable() ? sampler.at_end(/*upper=*/false) : std::nullopt;
    const auto highest = lowest ? sampler.at_end(/*upper=*/true) : std::nullopt;
    for (std::size_t i = 0; highest && i < node_.outputs.size(); ++i) {
      // An output with no type is left to a foreign rule.
      if (!node_.outputs[i] || (*lowest)[i].dtype == DType::undefined || (*highest)[i].dtype == DType::undefined)
        continue;
      if (auto finding = judge_output(i, (*lowest)[i], (*highest)[i], sampler)) return finding;
    }
    return std::nullopt;
  }

 private:
  bool loses_elements() const {
    const ValueId output = node_.outputs.empty() ? ValueId() : node_.outputs[0];
    if (!output || program_.facts[output].elements || !node_.input(0)) return false;
    const auto is_followed = [&](ValueId value) {
      const Facts& facts = program_.facts[value];
      const bool is_whole = facts.dtype == DType::int64 || facts.dtype == DType::int32 || facts.dtype == DType::boolean;
      const auto is_short = [](const Dim& size) { return size.is_fixed() && size.min > 0 && size.min <= 8; };
      return is_whole && facts.dims && facts.dims->size() <= 2 && std::ranges::all_of(*facts.dims, is_short);
    };
    if (!is_followed(output)) return scales_sizes(program_, node_);
    const Facts& first = program_.facts[node_.input(0)];
    const auto is_given = [&](ValueId value) {
      return !value || (is_followed(value) && is_known(program_.facts[value]));
    };
    const auto is_constant = [&](ValueId value) { return !value || program_.facts[value].value; };
    const bool only_moves = node_.is("Gather") || first_size_operand(node_) == 1;
    const bool has_source = first.elements && carries_elements(node_) && std::ranges::all_of(node_.inputs, is_given) &&
                            (!only_moves || std::all_of(node_.inputs.begin() + 1, node_.inputs.end(), is_constant));
    return has_source || (first.dims && (node_.is("Shape") || node_.is("Size")));
  }

  Judgement judge_output(std::size_t i, const Facts& lowest, const Facts& highest, Sampler& sampler) const {
    const Facts& inferred = program_.facts[node_.outputs[i]];
    for (const Facts* sample : {&lowest, &highest}) {
      const auto is_right = [&](const Dim& size) { return size.is_fixed() || may_vary_on_fixed_operands(node_, size); };
      if (!sample->dims || !std::ranges::all_of(*sample->dims, is_right)) {
        return broken("loose shape", "{} is inferred as {} even on operands of fixed sizes",
                      describe(program_.model, id_), to_string(*sample));
      }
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
    return broken("loose range", "{} is inferred as {}, with {}, but its operands allow {}",
                  describe(program_.model, id_), to_string(inferred), spelled(claimed), spelled(span));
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
      if (may_overshoot(program_, node_)) return said.is_bounded() || !is_complete || !seen.is_bounded();
      if (is_complete) return said.min == seen.min && said.max == seen.max;
      // With an open end, only a size that no element decides is known to stay as the samples show it.
      const bool reads_elements = first_size_operand(node_) < node_.inputs.size() || has_elements;
      return !seen.is_fixed() || said.is_fixed() || reads_elements;
    });
  }

  static std::string spelled(const Dims& ranges) {
    std::string text;
    for (const Dim& range : ranges) text += (text.empty() ? "" : ",") + to_string(range);
    return '[' + text + ']';
  }

  const Program& program_;
  NodeId id_;
  const Node& node_;
};

// The result of an If spans those of its branches, and no more.
Judgement branches_are_spanned(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  const SmallVector<GraphId, 2> branches = bodies(node);
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const auto& first = program.facts[program.model.graphs[branches.front()].outputs[i]].dims;
    const auto& second = program.facts[program.model.graphs[branches.back()].outputs[i]].dims;
    if (!node.outputs[i] || !first || !second || first->size() != second->size()) continue;
    const auto& dims = program.facts[node.outputs[i]].dims;
    for (std::size_t axis = 0; axis < first->size(); ++axis) {
      const Dim &a = (*first)[axis], &b = (*second)[axis];
      if (!dims || (*dims)[axis].min < std::min(a.min, b.min) || (*dims)[axis].max > std::max(a.max, b.max))
        return broken("loose branches", "{} is inferred wider than its branches", describe(program.model, id));
    }
  }
  return std::nullopt;
}

// Nothing stacks more rows than a constant trip count.
Judgement trips_bound_stacks(const Program& program, NodeId id) {
  const Node& node = program.model.nodes[id];
  if (!node.input(0) || program.facts[node.input(0)].value.size() != 1) return std::nullopt;
  const std::int64_t trips = std::max<std::int64_t>(program.facts[node.input(0)].value.integer(0), 0);
  for (std::size_t i = std::max<std::size_t>(node.inputs.size(), 2) - 2; i < node.outputs.size(); ++i) {
    if (!node.outputs[i] || !program.facts[node.outputs[i]].dims) continue;
    const Dim& rows = program.facts[node.outputs[i]].dims->front();
    if (rows.max > trips || (!node.input(1) && rows.is_bounded() && rows.min < trips))
      return broken("loose stack", "{} is inferred to stack {} rows in {} trips", describe(program.model, id),
                    to_string(rows), trips);
  }
  return std::nullopt;
}

}  // namespace

Judgement ranges_are_tight(const Evidence& evidence) {
  const Program& program = evidence.planning->program;
  if (program.facts.empty()) return std::nullopt;
  for (const NodeId id : planned_nodes(program.model)) {
    const Node& node = program.model.nodes[id];
    if (!node.is_control_flow() && !has_run(evidence, node)) continue;
    Judgement finding = node.is("If")     ? branches_are_spanned(program, id)
                        : node.is("Loop") ? trips_bound_stacks(program, id)
                                          : RangeChecker(program, id).run();
    if (finding) return finding;
  }
  return std::nullopt;
}

}  // namespace fakenpu::planner
