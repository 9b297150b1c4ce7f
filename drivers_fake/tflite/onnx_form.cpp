#include "drivers_fake/tflite/onnx_form.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "drivers_fake/tflite/operators.h"

namespace fakenpu::tflite {
namespace {

using Integers = std::vector<std::int64_t>;

struct NoForm {};

Operand constant_list(const Integers& list) {
  return {.constant = Tensor::of_integers(DType::int64, {std::ssize(list)}, list)};
}

// TFLite's options stay among the attributes: ONNX has `axis`, `alpha` and others under the same names.
class FormWriter {
 public:
  FormWriter(const Form& own, const NodeOrigin& origin, const ValueFacts& facts)
      : own_(own), origin_(origin), facts_(facts), form_(own) {
    form_.op = row_of(own.op).counterpart;
  }

  // Throws NoForm.
  Form write() {
    const std::string& op = form_.op;
    if (own_.inputs.empty() || own_.outputs.empty() || op == "NonMaxSuppression") throw NoForm();
    for (std::size_t i = 0; i < own_.inputs.size(); ++i) {
      if (row_of(own_.op).is_index_operand(i)) form_.inputs[i] = as_int64(input(i));
    }
    if (op == "Conv" || op == "ConvTranspose") convolution();
    if (op == "MaxPool" || op == "AveragePool") pool();
    if (op == "Gemm") fully_connected();
    if (op == "MatMul") batch_matmul();
    if (op == "Resize") resize();
    if (op == "Pad") pad();
    if (op == "Slice") slice();
    if (op == "Split") split();
    if (op == "Clip") clip();
    if (op == "Squeeze") squeeze();
    if (op == "LRN") response_normalisation();
    if (op == "DepthToSpace" || op == "SpaceToDepth") channels_first(), set("blocksize", option("block_size"));
    if (op == "Transpose") set("perm", integers(1)), form_.inputs.resize(1);
    if (op == "ArgMax" || op == "ArgMin") set("axis", integer(1)), set("keepdims", 0), form_.inputs.resize(1);
    if (op.starts_with("Reduce")) set("keepdims", option("keep_dims"));
    if (op == "Gelu") set("approximate", option("approximate") != 0 ? "tanh" : "none");
    if (op == "Cast") set("to", static_cast<std::int64_t>(facts_of(own_.outputs[0]).dtype));
    if (op == "ConstantOfShape") form_.inputs.resize(1);
    if (op == "Gather" && option("batch_dims") != 0) throw NoForm();
    if (op == "DequantizeLinear" && is_float(facts_of(input(0)).dtype)) throw NoForm();
    return std::move(form_);
  }

 private:
  Operand input(std::size_t i) const { return i < own_.inputs.size() ? own_.inputs[i] : Operand(); }

  const Facts& facts_of(const Operand& operand) const {
    if (operand.tensor == abi::omitted_tensor) throw NoForm();
    return facts_[ValueId(operand.tensor)];
  }
  const Dims& dims_of(const Operand& operand) const { return *facts_of(operand).dims; }
  bool has_value(const Operand& operand) const {
    return operand.tensor != abi::omitted_tensor && facts_of(operand).value;
  }

  Integers integers(std::size_t i) const {
    if (!has_value(input(i))) throw NoForm();
    const Tensor& value = facts_of(input(i)).value;
    Integers list;
    for (std::size_t k = 0; k < value.size(); ++k) list.push_back(value.integer(k));
    return list;
  }
  std::int64_t integer(std::size_t i) const {
    const Integers list = integers(i);
    return list.size() == 1 ? list[0] : throw NoForm();
  }
  Operand as_int64(const Operand& operand) const {
    if (!has_value(operand)) return operand;
    const Tensor& value = facts_of(operand).value;
    Tensor wide(DType::int64, value.shape());
    for (std::size_t k = 0; k < value.size(); ++k) wide.set_integer(k, value.integer(k));
    return {.constant = wide};
  }

  template <class T = std::int64_t>
  T option(const std::string& name) const {
    const auto found = std::ranges::find(own_.attributes, name, &Attribute::name);
    const T* value = found != own_.attributes.end() ? std::get_if<T>(&found->data) : nullptr;
    return value != nullptr ? *value : throw NoForm();
  }
  void set(const char* name, Attribute::Data data) {
    std::erase_if(form_.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
    form_.attributes.push_back({name, std::move(data)});
  }

  Operand transposed(Operand operand, std::vector<int> axes) const {
    const Dims& dims = dims_of(operand);
    if (dims.size() != axes.size()) throw NoForm();
    operand.dims.emplace();
    for (const int axis : axes) operand.dims->push_back(dims[axis]);
    operand.axes = std::move(axes);
    return operand;
  }

  void channels_first(std::size_t data = 0) {
    const auto axes = own_.op == "CONV_3D" ? std::vector{0, 4, 1, 2, 3} : std::vector{0, 3, 1, 2};
    form_.inputs[0] = transposed(input(data), axes);
    form_.outputs[0] = transposed(own_.outputs[0], axes);
  }

  Integers per_axis(const std::string& prefix, const std::string& suffix = "") const {
    Integers values;
    for (const char axis : std::string_view(own_.op == "CONV_3D" ? "dhw" : "hw"))
      values.push_back(option(prefix + axis + suffix));
    return values;
  }

  void window() {
    set("auto_pad", option<std::string>("padding") == "SAME" ? "SAME_UPPER" : "VALID");
    set("strides", per_axis("stride_"));
  }

  void convolution() {
    const bool is_transposed = own_.op == "TRANSPOSE_CONV";
    const bool has_outputs_last = is_transposed || own_.op == "DEPTHWISE_CONV_2D";
    const Operand weights = transposed(input(1), own_.op == "CONV_3D" ? std::vector{4, 3, 0, 1, 2}
                                                 : has_outputs_last   ? std::vector{3, 0, 1, 2}
                                                                      : std::vector{0, 3, 1, 2});
    form_.inputs = {{}, weights, input(is_transposed ? 3 : 2)};
    channels_first(is_transposed ? 2 : 0);
    window();
    if (is_transposed) return;
    set("dilations", per_axis("dilation_", "_factor"));
    const Dim& channels = (*form_.inputs[0].dims)[1];
    const Dim& per_group = (*weights.dims)[1];
    if (!channels.is_fixed() || !per_group.is_fixed() || per_group.min == 0) throw NoForm();
    set("group", channels.min / per_group.min);
  }

  void pool() {
    channels_first();
    window();
    set("kernel_shape", Integers{option("filter_height"), option("filter_width")});
  }

  void response_normalisation() {
    channels_first();
    const std::int64_t size = 2 * option("radius") + 1;
    set("size", size);
    set("alpha", option<float>("alpha") * static_cast<float>(size));
  }

  void fully_connected() {
    const Dims& weights = dims_of(input(1));
    if (weights.size() != 2) throw NoForm();
    const auto elements = facts_of(input(0)).fixed_shape().transform(
        [](const Shape& shape) { return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()); });
    const Dim rows = elements && weights[1].min > 0 ? Dim::fixed(*elements / weights[1].min) : Dim();
    if (dims_of(input(0)).size() != 2) form_.inputs[0].dims = Dims{rows, weights[1]};
    if (dims_of(own_.outputs[0]).size() != 2) form_.outputs[0].dims = Dims{rows, weights[0]};
    set("transB", 1);
  }

  void batch_matmul() {
    for (const std::size_t i : {0, 1}) {
      std::vector<int> axes(dims_of(input(i)).size());
      if (option(i == 0 ? "adj_x" : "adj_y") == 0 || axes.size() < 2) continue;
      std::ranges::iota(axes, 0);
      std::swap(axes[axes.size() - 2], axes.back());
      form_.inputs[i] = transposed(input(i), axes);
    }
  }

  void resize() {
    form_.inputs = {{}, {}, {}, input(1)};
    channels_first();
    if (const Dims& dims = *form_.inputs[0].dims; has_value(input(1)) && dims[0].is_fixed() && dims[1].is_fixed()) {
      Integers sizes{dims[0].min, dims[1].min};
      sizes.append_range(integers(1));
      form_.inputs[3] = constant_list(sizes);
    }
    const bool aligns = option("align_corners") != 0;
    const bool centres = option("half_pixel_centers") != 0;
    set("mode", own_.op == "RESIZE_BILINEAR" ? "linear" : "nearest");
    set("coordinate_transformation_mode", aligns ? "align_corners" : centres ? "half_pixel" : "asymmetric");
    set("nearest_mode", aligns || centres ? "round_prefer_ceil" : "floor");
  }

  void pad() {
    if (own_.op == "MIRROR_PAD") set("mode", option<std::string>("mode") == "REFLECT" ? "reflect" : throw NoForm());
    if (!has_value(input(1))) return;
    const Integers pairs = integers(1);
    Integers pads;
    for (const std::size_t side : {0, 1}) {
      for (std::size_t i = side; i < pairs.size(); i += 2) pads.push_back(pairs[i]);
    }
    form_.inputs[1] = constant_list(pads);
  }

  void slice() {
    const bool is_strided = own_.op == "STRIDED_SLICE";
    if (is_strided && (option("ellipsis_mask") | option("new_axis_mask")) != 0) throw NoForm();
    Integers axes(dims_of(input(0)).size());
    std::ranges::iota(axes, 0);
    form_.inputs = {input(0), input(1), input(2), constant_list(axes), as_int64(input(3))};
    if (!has_value(input(1)) || !has_value(input(2))) return;
    Integers starts = integers(1);
    Integers ends = integers(2);
    const Integers steps = is_strided ? integers(3) : Integers(starts.size(), 1);
    if (ends.size() != starts.size() || steps.size() != starts.size() || starts.size() > axes.size()) throw NoForm();
    for (std::size_t axis = 0; axis < starts.size(); ++axis) {
      const auto masked = [&](const char* mask) { return is_strided && (option(mask) >> axis & 1) != 0; };
      if (!is_strided) ends[axis] = ends[axis] < 0 ? INT64_MAX : starts[axis] + ends[axis];
      if (masked("begin_mask")) starts[axis] = steps[axis] > 0 ? 0 : -1;
      if (masked("end_mask")) ends[axis] = steps[axis] > 0 ? INT64_MAX : INT64_MIN;
      if (masked("shrink_axis_mask")) ends[axis] = starts[axis] == -1 ? INT64_MAX : starts[axis] + 1;
    }
    axes.resize(starts.size());
    form_.inputs = {input(0), constant_list(starts), constant_list(ends), constant_list(axes), constant_list(steps)};
  }

  void split() {
    const bool is_even = own_.op == "SPLIT";
    set("axis", integer(is_even ? 0 : 2));
    form_.inputs = is_even ? std::vector{input(1)} : std::vector{input(0), as_int64(input(1))};
    if (is_even) set("num_outputs", option("num_splits"));
  }

  void clip() {
    for (const double bound : {own_.op == "RELU_N1_TO_1" ? -1.0 : 0.0, own_.op == "RELU6" ? 6.0 : 1.0})
      form_.inputs.push_back({.constant = Tensor::of_numbers(DType::float32, {}, {bound})});
  }

  void squeeze() {
    struct Options {
      int axes[8];
      int count;
    };
    const auto* options = static_cast<const Options*>(origin_.node.builtin_options);
    if (options == nullptr || options->count <= 0) return;
    form_.inputs.push_back(constant_list({options->axes, options->axes + std::min(options->count, 8)}));
  }

  const Form& own_;
  const NodeOrigin& origin_;
  const ValueFacts& facts_;
  Form form_;
};

}  // namespace

Form tflite_form(const Node& node, const NodeOrigin& origin) {
  Form form{.op = node.op, .attributes = node.attributes};
  for (const int input : origin.node.inputs->items()) form.inputs.push_back({input});
  for (const int output : origin.node.outputs->items()) form.outputs.push_back({output});
  return form;
}

std::optional<Form> onnx_form(const Form& own, const NodeOrigin& origin, const ValueFacts& facts) try {
  return FormWriter(own, origin, facts).write();
} catch (const NoForm&) {
  return std::nullopt;
}

}  // namespace fakenpu::tflite
