#include "fuzz/generate/input_roles.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string>
#include <string_view>

#include "sim/graph/walk.h"

namespace fakenpu::generation {
namespace {

// An operand that indexes another.
struct TableLookup {
  std::string_view op;
  std::size_t indices;
  std::size_t table;
  std::string_view axis_attribute;
  std::int64_t axis = 0;
};

constexpr TableLookup table_lookups[] = {{"Gather", 1, 0, "axis"},
                                         {"GatherElements", 1, 0, "axis"},
                                         {"GatherND", 1, 0, "batch_dims"},
                                         {"NegativeLogLikelihoodLoss", 1, 0, "", 1},
                                         {"RoiAlign", 2, 0, ""},
                                         {"RotaryEmbedding", 3, 1, ""},
                                         {"Scatter", 1, 0, "axis"},
                                         {"ScatterElements", 1, 0, "axis"},
                                         {"ScatterND", 1, 0, ""},
                                         {"SoftmaxCrossEntropyLoss", 1, 0, "", 1},
                                         {"ai.onnx.ml.ArrayFeatureExtractor", 1, 0, "", -1},
                                         {"com.microsoft.EmbedLayerNormalization", 0, 2, ""},
                                         {"com.microsoft.EmbedLayerNormalization", 1, 4, ""},
                                         {"com.microsoft.EmbedLayerNormalization", 8, 3, ""},
                                         {"com.microsoft.GatherBlockQuantized", 1, 0, "gather_axis"},
                                         {"com.microsoft.GroupQueryAttention", 9, 7, ""},
                                         {"com.microsoft.QEmbedLayerNormalization", 0, 2, ""},
                                         {"com.microsoft.QEmbedLayerNormalization", 1, 4, ""},
                                         {"com.microsoft.RotaryEmbedding", 1, 2, ""}};

constexpr std::pair<std::string_view, std::size_t> mask_operands[] = {{"com.microsoft.Attention", 3},
                                                                      {"com.microsoft.EmbedLayerNormalization", 7},
                                                                      {"com.microsoft.MultiHeadAttention", 4},
                                                                      {"com.microsoft.QAttention", 5},
                                                                      {"com.microsoft.QEmbedLayerNormalization", 7}};

// Elements of the operand come out unchanged, among others at most.
bool passes_elements_on(const Node& node, std::size_t operand) {
  constexpr std::string_view of_first[] = {"Cast",     "CastLike", "Expand",    "Flatten",  "Gather", "GatherElements",
                                           "GatherND", "Identity", "Pad",       "Reshape",  "Slice",  "Split",
                                           "Squeeze",  "Tile",     "Transpose", "Unsqueeze"};
  if (!node.domain.empty()) return false;
  return node.op == "Concat" || (node.op == "Where" && operand > 0) ||
         (operand == 0 && std::ranges::contains(of_first, node.op));
}

bool is_named(const Value& input, std::string_view word) {
  const auto same_letter = [](unsigned char a, char b) { return std::tolower(a) == b; };
  return !std::ranges::search(input.name, word, same_letter).empty();
}

class RoleFinder {
 public:
  RoleFinder(const Model& model, ValueId input, const ValueFacts& facts)
      : model_(model), input_(model.values[input]), facts_(facts), copies_(model.values.size()) {
    copies_[input] = Copy();
  }

  InputRole find() && {
    for (const NodeId id : nested_nodes(model_)) {
      const Node& node = model_.nodes[id];
      if (node.op == "GroupQueryAttention") role_.may_pad = false;
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.inputs[i] && copies_[node.inputs[i]]) follow(node, i, *copies_[node.inputs[i]]);
      }
    }
    const bool is_wide_integer = is_integer(input_.dtype) && bits_of(input_.dtype) >= 32;
    const bool has_rows = input_.dims && input_.dims->size() >= 2;
    const bool is_called_mask = is_named(input_, "mask");
    // An image is inverted as a mask is, and a mask of floats may hold what is added to the scores.
    role_.is_mask = !role_.indices && has_rows &&
                    (is_float(input_.dtype) ? is_called_mask && used_as_mask_
                                            : is_called_mask || (is_wide_integer && used_as_mask_));
    role_.is_positions = is_wide_integer && !role_.is_mask && (used_as_angle_ || is_named(input_, "position"));
    return role_;
  }

 private:
  // A value that holds elements of the input.
  struct Copy {
    std::int64_t added = 0;
    bool scaled = false;
  };

  std::optional<double> constant_scalar(ValueId value) const {
    if (!value || facts_[value].value.size() != 1) return std::nullopt;
    return facts_[value].value.number(0);
  }

  void follow(const Node& node, std::size_t operand, Copy copy) {
    const std::optional<double> other = operand < 2 ? constant_scalar(node.input(1 - operand)) : std::nullopt;
    if (copy.scaled) {
      used_as_angle_ |= node.is("Cos") || node.is("Sin");
    } else {
      note_lookups(node, operand, copy.added);
      used_as_mask_ |= reads_as_mask(node, operand, other);
      if (is_integer(input_.dtype)) note_telling_values(node, operand, other, copy.added);
    }

    const bool is_shift = node.is("Add") || (node.is("Sub") && operand == 0);
    if (is_shift && other && -0x1p31 < *other && *other < 0x1p31) {
      copy.added += static_cast<std::int64_t>(node.is("Add") ? *other : -*other);
    } else if (node.is("Mul") || node.is("Div") || node.is("MatMul") || node.is("Einsum")) {
      copy.scaled = true;
    } else if (!passes_elements_on(node, operand)) {
      return;
    }
    for (const ValueId output : node.outputs) {
      if (output && !copies_[output]) copies_[output] = copy;
    }
  }

  static bool reads_as_mask(const Node& node, std::size_t operand, std::optional<double> other) {
    if (node.is("Cast")) return dtype_numbered(node.attribute_or<std::int64_t>("to", 0)) == DType::boolean;
    if (node.is("Sub")) return operand == 1 && other == 1.0;
    if (node.is("Equal")) return other == 0.0 || other == 1.0;
    const std::string op = qualified_op(node);
    return std::ranges::contains(mask_operands, std::pair<std::string_view, std::size_t>(op, operand));
  }

  void note_telling_values(const Node& node, std::size_t operand, std::optional<double> other, std::int64_t added) {
    if ((node.is("Div") || node.is("Mod")) && operand == 1) role_.zero_divisor = -added;
    const bool is_single = input_.dims && std::ranges::all_of(*input_.dims, [](auto& dim) { return dim.size == 1; });
    if (node.is("Equal") && is_single && other && std::abs(*other) < 0x1p31)
      role_.awaited = static_cast<std::int64_t>(*other) - added;
  }

  void note_lookups(const Node& node, std::size_t operand, std::int64_t added) {
    const std::string op = qualified_op(node);
    for (const TableLookup& lookup : table_lookups) {
      const ValueId table = lookup.op == op && lookup.indices == operand ? node.input(lookup.table) : ValueId();
      if (!table || !facts_[table].dims) continue;
      role_.is_written_to |= op.starts_with("Scatter") && node.attribute_or<std::string>("reduction", "none") == "none";
      const Dims& dims = *facts_[table].dims;
      const std::optional<Dims>& index_dims = facts_[node.inputs[operand]].dims;
      // The last axis of these indices holds a coordinate for each of several axes.
      const std::int64_t axes = op.ends_with("ND") && index_dims && !index_dims->empty() ? index_dims->back().min : 1;
      std::int64_t axis = node.attribute_or(lookup.axis_attribute, lookup.axis);
      if (axis < 0) axis += std::ssize(dims);
      for (std::int64_t left = axes; left > 0 && 0 <= axis && axis < std::ssize(dims); --left, ++axis) {
        if (dims[axis].min > 0) limit_indices({std::max<std::int64_t>(-added, 0), dims[axis].min - 1 - added});
      }
    }
  }

  void limit_indices(Range range) {
    if (role_.indices) range = {std::max(range.min, role_.indices->min), std::min(range.max, role_.indices->max)};
    if (range.min <= range.max) role_.indices = range;
  }

  const Model& model_;
  const Value& input_;
  const ValueFacts& facts_;
  IdVector<ValueId, std::optional<Copy>> copies_;
  InputRole role_;
  bool used_as_mask_ = false;
  bool used_as_angle_ = false;  // of a rotary or a sinusoidal embedding
};

}  // namespace

bool may_have_role(const Value& input) {
  if (is_float(input.dtype)) return (input.dims && input.dims->size() <= 2) || is_named(input, "mask");
  return is_integer(input.dtype) || input.dtype == DType::boolean;
}

InputRole role_of_input(const Model& model, ValueId input, const ValueFacts& facts) {
  return RoleFinder(model, input, facts).find();
}

}  // namespace fakenpu::generation
