// The operators of SSD detectors, in the domain "ssd". docs/operators.md defines them.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"

namespace fakenpu::ops {
namespace {

using Numbers = SmallVector<double, 4>;

// No schema says which of ONNX's four numeric forms an attribute has, so `[2]` must do as well as `[2.0]`.
Numbers numbers(const Node& node, std::string_view name) {
  if (const auto* list = node.attribute<std::vector<float>>(name)) return {list->begin(), list->end()};
  if (const auto* list = node.attribute<std::vector<std::int64_t>>(name)) return Numbers(list->begin(), list->end());
  if (const auto* one = node.attribute<float>(name)) return {*one};
  if (const auto* one = node.attribute<std::int64_t>(name)) return {static_cast<double>(*one)};
  return {};
}

double number(const Node& node, std::string_view name, double absent) {
  const Numbers list = numbers(node, name);
  return list.empty() ? absent : list[0];
}

Result<Numbers> positive_numbers(const Node& node, std::string_view name, bool is_required) {
  Numbers list = numbers(node, name);
  if (list.empty() && is_required) return invalid("the attribute \"{}\" is missing", name);
  for (const double value : list) {
    if (!(value > 0 && std::isfinite(value))) return invalid("{} holds {}, but must be positive", name, value);
  }
  return list;
}

// PriorBox and DensityPriorBox

// A box of one size, which each cell has `density` squared times, spread evenly.
struct Anchor {
  double width = 0;
  double height = 0;
  std::int64_t density = 1;
};

struct Priors {
  std::vector<Anchor> anchors;
  std::int64_t per_cell = 0;
  Numbers variances;
};

// Keeps the work of a shape rule small, whatever the attributes are.
constexpr std::size_t list_length_max = 1000;

bool is_dense(const Node& node) { return node.op == "DensityPriorBox"; }

Anchor stretched(double size, double ratio, std::int64_t density = 1) {
  return {size * std::sqrt(ratio), size / std::sqrt(ratio), density};
}

Result<std::vector<Anchor>> plain_anchors(const Node& node) {
  FAKENPU_LET(min_sizes, positive_numbers(node, "min_sizes", true));
  FAKENPU_LET(max_sizes, positive_numbers(node, "max_sizes", false));
  FAKENPU_LET(given, positive_numbers(node, "aspect_ratios", false));
  if (!max_sizes.empty() && max_sizes.size() != min_sizes.size()) {
    return invalid("there are {} max_sizes for {} min_sizes", max_sizes.size(), min_sizes.size());
  }
  Numbers ratios{1};
  for (const double ratio : given) {
    if (std::ranges::any_of(ratios, [&](double known) { return std::abs(known - ratio) < 1e-6; })) continue;
    ratios.push_back(ratio);
    if (number(node, "flip", 1) != 0) ratios.push_back(1 / ratio);
  }
  const bool max_is_second = number(node, "min_max_aspect_ratios_order", 0) != 0;
  std::vector<Anchor> anchors;
  for (std::size_t i = 0; i < min_sizes.size(); ++i) {
    const double size = std::trunc(min_sizes[i]);
    const std::ptrdiff_t first = std::ssize(anchors);
    for (const double ratio : ratios) anchors.push_back(stretched(size, ratio));
    if (max_sizes.empty()) continue;
    anchors.insert(max_is_second ? anchors.begin() + first + 1 : anchors.end(),
                   stretched(std::sqrt(size * std::trunc(max_sizes[i])), 1));
  }
  return anchors;
}

Result<std::vector<Anchor>> dense_anchors(const Node& node) {
  FAKENPU_LET(sizes, positive_numbers(node, "fixed_sizes", true));
  FAKENPU_LET(ratios, positive_numbers(node, "fixed_ratios", true));
  FAKENPU_LET(densities, positive_numbers(node, "densities", true));
  if (densities.size() != sizes.size()) {
    return invalid("there are {} densities for {} fixed_sizes", densities.size(), sizes.size());
  }
  std::vector<Anchor> anchors;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const double density = densities[i];
    if (density != std::trunc(density) || density > 0x1p16) return invalid("a density cannot be {}", density);
    for (const double ratio : ratios) anchors.push_back(stretched(sizes[i], ratio, static_cast<std::int64_t>(density)));
  }
  return anchors;
}

Result<Priors> priors_of(const Node& node) {
  for (const Attribute& attribute : node.attributes) {
    if (numbers(node, attribute.name).size() > list_length_max) {
      return fail(Status::limit_exceeded, "{} is past the limit of {} entries", attribute.name, list_length_max);
    }
  }
  FAKENPU_LET(anchors, is_dense(node) ? dense_anchors(node) : plain_anchors(node));
  Priors priors{std::move(anchors), 0, numbers(node, "variances")};
  if (priors.variances.size() != 4) return invalid("variances has {} entries, not 4", priors.variances.size());
  for (const Anchor& anchor : priors.anchors) priors.per_cell += anchor.density * anchor.density;
  return priors;
}

Result<> priors_rule(const InferCall& call) {
  FAKENPU_LET(priors, priors_of(call.node));
  for (const Facts* in : call.inputs) {
    if (in->dims && in->dims->size() != 4) return invalid("the input {} must have rank 4", to_string(*in));
  }
  const Dims map = call.inputs[0]->dims.value_or(Dims(4));
  for (Facts& out : call.outputs) {
    out.dtype = DType::float32;
    out.dims = Dims{map[2], map[3], Dim::fixed(priors.per_cell), Dim::fixed(4)};
  }
  return {};
}

// The cells of a feature map along the width or the height of the image.
struct CellAxis {
  double image = 0;
  double step = 0;
  double offset = 0;
};

struct Grid {
  std::array<CellAxis, 2> axes;  // x, then y
  bool is_dense = false;
  bool clips = false;
};

Grid grid_of(const Node& node, const Shape& map, const Shape& image) {
  const double offset = number(node, "offset", 0.5);
  CellAxis x{static_cast<double>(image[3]), number(node, "step_w", 0), offset};
  CellAxis y{static_cast<double>(image[2]), number(node, "step_h", 0), offset};
  if (x.step == 0 || y.step == 0) {
    x.step = x.image / static_cast<double>(map[3]);
    y.step = y.image / static_cast<double>(map[2]);
  }
  return {{x, y}, is_dense(node), !is_dense(node) && number(node, "clip", 1) != 0};
}

using Pair = std::array<std::int64_t, 2>;  // x, then y

// Writes the box at one `place` of those that the anchor has in a cell.
void write_box(float* box, const Grid& grid, const Anchor& anchor, Pair cell, Pair place) {
  const double spread = grid.is_dense ? std::floor((grid.axes[0].step + grid.axes[1].step) / 2) : 0;
  const double shift = std::floor(spread / static_cast<double>(anchor.density));
  for (std::size_t k = 0; k < 2; ++k) {
    const CellAxis& axis = grid.axes[k];
    const double centre = (static_cast<double>(cell[k]) + axis.offset) * axis.step - spread / 2 +
                          (static_cast<double>(place[k]) + 0.5) * shift;
    const double half = (k == 0 ? anchor.width : anchor.height) / 2;
    double min = (centre - half) / axis.image, max = (centre + half) / axis.image;
    if (grid.is_dense || grid.clips) {
      min = std::max(min, 0.0);
      max = std::min(max, 1.0);
    }
    box[k] = static_cast<float>(grid.clips ? std::min(min, 1.0) : min);
    box[k + 2] = static_cast<float>(grid.clips ? std::max(max, 0.0) : max);
  }
}

Result<> priors_kernel(const ComputeCall& call) {
  FAKENPU_LET(priors, priors_of(call.node));
  const Shape &map = call.inputs[0]->shape(), &image = call.inputs[1]->shape();
  if (map.size() != 4 || image.size() != 4) {
    return invalid("the inputs {} and {} must have rank 4", to_string(map), to_string(image));
  }
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    FAKENPU_TRY(allocate(call, DType::float32, {map[2], map[3], priors.per_cell, 4}, i));
  }
  if (call.outputs[0].size() == 0) return {};
  if (image[2] == 0 || image[3] == 0) return invalid("the image {} is empty", to_string(image));
  const Grid grid = grid_of(call.node, map, image);
  float* box = call.outputs[0].writable<float>().data();
  for (std::int64_t cell = 0; cell < map[2] * map[3]; ++cell) {
    for (const Anchor& anchor : priors.anchors) {
      for (std::int64_t place = 0; place < anchor.density * anchor.density; ++place, box += 4) {
        write_box(box, grid, anchor, {cell % map[3], cell / map[3]}, {place % anchor.density, place / anchor.density});
      }
    }
  }
  if (call.outputs.size() == 1) return {};
  const auto variances = call.outputs[1].writable<float>();
  for (std::size_t i = 0; i < variances.size(); ++i) variances[i] = static_cast<float>(priors.variances[i % 4]);
  return {};
}

// BoxCoder

struct Coder {
  bool decodes = false;
  std::size_t prior_axis = 1;  // of the result
  double border = 0;           // boxes in pixels include their last one
  std::array<float, 4> variance{1, 1, 1, 1};
};

Result<Coder> coder_of(const Node& node) {
  const std::string_view type = text_attribute(node, "code_type", "encode_center_size");
  if (type != "encode_center_size" && type != "decode_center_size") {
    return invalid("code_type is \"{}\", but must be encode_center_size or decode_center_size", type);
  }
  const double axis = number(node, "axis", 0);
  if (axis != 0 && axis != 1) return invalid("axis is {}, but must be 0 or 1", axis);
  Coder coder{.decodes = type == "decode_center_size", .border = number(node, "box_normalized", 1) != 0 ? 0.0 : 1.0};
  if (coder.decodes && axis == 1) coder.prior_axis = 0;
  const Numbers variance = numbers(node, "variance");
  if (!variance.empty() && variance.size() != 4) return invalid("variance has {} entries, not 4", variance.size());
  std::ranges::copy(variance, coder.variance.begin());
  return coder;
}

// Narrows `wanted` by what is known of an operand, if that is given.
Result<Dims> matched(const Facts* operand, std::string_view name, Dims wanted) {
  if (operand == nullptr) return wanted;
  Facts expected{.dtype = DType::float32, .dims = wanted};
  const Dims actual = operand->dims.value_or(wanted);
  bool fits =
      actual.size() == wanted.size() && (operand->dtype == DType::float32 || operand->dtype == DType::undefined);
  for (std::size_t i = 0; fits && i < wanted.size(); ++i) {
    const auto both = intersect(actual[i], wanted[i]);
    fits = both.has_value();
    wanted[i] = both.value_or(Dim());
  }
  if (!fits) return invalid("the {} operand is {}, but must be {}", name, to_string(*operand), to_string(expected));
  return wanted;
}

Result<Dims> coded_dims(const Coder& coder, const Facts* priors, const Facts* variances, const Facts* target) {
  if (target == nullptr) return invalid("BoxCoder needs operand 2");
  const Dim four = Dim::fixed(4);
  FAKENPU_LET(prior_dims, matched(priors, "priors", {Dim(), four}));
  FAKENPU_LET(rows, matched(variances, "variances", prior_dims));
  Dims dims{Dim(), Dim(), four};
  dims[coder.prior_axis] = rows[0];
  if (coder.decodes) return matched(target, "target", dims);
  FAKENPU_LET(target_dims, matched(target, "target", {Dim(), four}));
  dims[0] = target_dims[0];
  return dims;
}

Result<> box_coder_rule(const InferCall& call) {
  FAKENPU_LET(coder, coder_of(call.node));
  FAKENPU_LET(dims, coded_dims(coder, call.inputs[0], operand(call, 1), operand(call, 2)));
  call.outputs[0].dtype = DType::float32;
  call.outputs[0].dims = std::move(dims);
  return {};
}

void code_box(const Coder& coder, const float* prior, const float* variance, const float* target, float* out) {
  for (std::size_t k = 0; k < 2; ++k) {
    const double size = double{prior[k + 2]} - prior[k] + coder.border, centre = prior[k] + size / 2;
    const double first = target[k], second = target[k + 2];
    if (coder.decodes) {
      const double middle = variance[k] * first * size + centre, half = std::exp(variance[k + 2] * second) * size / 2;
      out[k] = static_cast<float>(middle - half);
      out[k + 2] = static_cast<float>(middle + half - coder.border);
    } else {
      out[k] = static_cast<float>(((first + second) / 2 - centre) / size / variance[k]);
      out[k + 2] = static_cast<float>(std::log(std::abs((second - first + coder.border) / size)) / variance[k + 2]);
    }
  }
}

Result<> box_coder_kernel(const ComputeCall& call) {
  FAKENPU_LET(coder, coder_of(call.node));
  std::array<Facts, 3> facts;
  const auto facts_of = [&](std::size_t i) -> const Facts* {
    return operand(call, i) != nullptr ? &(facts[i] = Facts::of_constant(*call.inputs[i])) : nullptr;
  };
  FAKENPU_LET(dims, coded_dims(coder, facts_of(0), facts_of(1), facts_of(2)));
  FAKENPU_TRY(allocate(call, DType::float32, {dims[0].min, dims[1].min, 4}));
  const auto out = call.outputs[0].writable<float>();
  const auto box_of = [&](std::size_t input, std::size_t i) { return &call.inputs[input]->as<float>()[4 * i]; };
  for (std::size_t i = 0; i < out.size() / 4; ++i) {
    const std::size_t row = i / dims[1].min, prior = coder.prior_axis == 0 ? row : i % dims[1].min;
    code_box(coder, box_of(0, prior), call.inputs[1] != nullptr ? box_of(1, prior) : coder.variance.data(),
             box_of(2, coder.decodes ? i : row), &out[4 * i]);
  }
  return {};
}

}  // namespace

std::span<const Builtin> ssd_operators() {
  static constexpr Builtin table[] = {
      {.op = "BoxCoder", .arity = {1, 3}, .rule = box_coder_rule, .kernel = box_coder_kernel, .domain = "ssd"},
      {.op = "DensityPriorBox", .arity = {2, 2, 2}, .rule = priors_rule, .kernel = priors_kernel, .domain = "ssd"},
      {.op = "PriorBox", .arity = {2, 2, 2}, .rule = priors_rule, .kernel = priors_kernel, .domain = "ssd"},
  };
  return table;
}

}  // namespace fakenpu::ops
