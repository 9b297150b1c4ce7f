#include "tests/models/random_node.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "sim/onnx/write/writer.h"

namespace fakenpu::tests {
namespace {

using List = std::vector<std::int64_t>;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t between(std::int64_t min, std::int64_t max) { return min + std::int64_t(engine_() % (max - min + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  List list(std::size_t length, std::int64_t min, std::int64_t max) {
    List values(length);
    for (std::int64_t& value : values) value = between(min, max);
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

class Maker : Dice {
 public:
  using Dice::Dice;

  NodeCase make() {
    opset_ = pick({7, 10, 11, 13, 18, 19, 21, 21, 25});
    dtype_ =
        pick({DType::float32, DType::float32, DType::int64, DType::int64, DType::int32, DType::uint8, DType::int8});
    for (std::int64_t rank = between(0, 4); rank > 0; --rank) shape_.push_back(one_in(10) ? 0 : between(1, 4));
    (this->*pick({&Maker::unary,  &Maker::binary,  &Maker::binary,   &Maker::where,   &Maker::cast,      &Maker::concat,
                  &Maker::split,  &Maker::reshape, &Maker::reshape,  &Maker::squeeze, &Maker::transpose, &Maker::slice,
                  &Maker::slice,  &Maker::gather,  &Maker::pad,      &Maker::expand,  &Maker::range,     &Maker::reduce,
                  &Maker::matmul, &Maker::resize,  &Maker::quantize, &Maker::window,  &Maker::window}))();
    Model& model = drawn_.model;
    model.opsets = {{"", opset_}};
    for (const Tensor& input : drawn_.inputs) {
      const std::string name = fmt::format("x{}", node_.inputs.size());
      node_.inputs.push_back(input ? model.values.add({.name = name, .initializer = input}) : ValueId());
      if (input) model.main().initializers.push_back(node_.inputs.back());
    }
    for (int i = 0; i < outputs_; ++i) node_.outputs.push_back(model.values.add({.name = fmt::format("y{}", i)}));
    model.main().nodes = {model.nodes.add(node_)};
    return drawn_;
  }

 private:
  std::int64_t rank() const { return std::ssize(shape_); }
  void need_rank(std::int64_t least) {
    while (rank() < least) shape_.push_back(between(1, 5));
  }
  void need_opset(int least) { opset_ = std::max(opset_, least); }
  void set(std::string name, Attribute::Data data) { node_.attributes.push_back({std::move(name), std::move(data)}); }
  void omit() { drawn_.inputs.emplace_back(); }

  // Quarters, on which float arithmetic is exact.
  void data(const Shape& shape, DType dtype) {
    Tensor& tensor = drawn_.inputs.emplace_back(dtype, shape);
    for (std::size_t i = 0; i < tensor.size(); ++i) {
      tensor.set_number(i, double(one_in(5) ? 0 : between(-9, 9)) / (is_float(dtype) ? 4 : 1));
    }
  }
  void data(const Shape& shape) { data(shape, dtype_); }

  // An operand from opset `since` on, and an attribute before. Now and then it is spoilt.
  void integers(List values, int since = 0, std::string attribute = {}) {
    if (!values.empty() && one_in(12)) values[between(0, std::ssize(values) - 1)] = extreme();
    if (one_in(40)) values.push_back(1);
    if (opset_ < since) return set(std::move(attribute), values);
    drawn_.inputs.push_back(Tensor::of_integers(DType::int64, {std::ssize(values)}, values));
  }
  std::int64_t extreme() { return pick<std::int64_t>({INT64_MAX, INT64_MIN, INT32_MAX, -INT64_MAX, -1, 0, 7}); }

  std::int64_t axis() { return one_in(30) ? rank() : between(opset_ < 11 ? 0 : -rank(), std::max(rank() - 1, 0L)); }
  List axes(std::int64_t count, std::int64_t of_rank) {
    List all(of_rank);
    std::iota(all.begin(), all.end(), 0);
    for (std::int64_t i = of_rank - 1; i > 0; --i) std::swap(all[i], all[between(0, i)]);
    all.resize(count);
    for (std::int64_t& each : all) each -= opset_ >= 11 && one_in(3) ? of_rank : 0;
    return all;
  }
  Shape broadcastable() {
    Shape shape(shape_.begin() + (one_in(2) ? 0 : between(0, rank())), shape_.end());
    for (std::int64_t& size : shape) size = one_in(3) ? 1 : one_in(30) ? size + 1 : size;
    return shape;
  }

  void unary() {
    node_.op = pick({"Relu", "Neg", "Abs", "Sign", "Floor", "Ceil", "Sqrt", "Exp", "Sigmoid", "Tanh", "Not", "Clip",
                     "Identity", "Shape", "Size", "NonZero", "Flatten", "Dropout"});
    data(shape_, node_.is("Not") ? DType::boolean : dtype_);
    if (node_.is("Flatten")) set("axis", axis());
    if (node_.is("Dropout")) outputs_ = 2;
    if (node_.is("Shape") && opset_ >= 15) set(pick({"start", "end"}), between(-5, 5));
    for (int i = 0; i < 2 && node_.is("Clip") && opset_ >= 11; ++i) one_in(3) ? omit() : data({});
    if (node_.is("Clip") && opset_ < 11) set(pick({"min", "max"}), 0.5F);
  }

  void binary() {
    node_.op = pick({"Add", "Sub", "Mul", "Div", "Min", "Max", "Sum", "Equal", "Less", "Greater", "LessOrEqual",
                     "GreaterOrEqual", "And", "Or", "Xor"});
    if (node_.is("And") || node_.is("Or") || node_.is("Xor")) dtype_ = DType::boolean;
    const bool is_variadic = node_.is("Min") || node_.is("Max") || node_.is("Sum");
    if (is_variadic) need_opset(8);
    for (std::int64_t left = is_variadic ? between(1, 3) : 2; left > 0; --left) data(broadcastable());
  }

  void where() {
    node_.op = "Where";
    for (const DType dtype : {DType::boolean, dtype_, dtype_}) data(broadcastable(), dtype);
  }

  void cast() {
    node_.op = "Cast";
    data(shape_);
    set("to", pick<std::int64_t>({1, 3, 5, 6, 7, 9, 10}));
  }

  void concat() {
    node_.op = "Concat";
    need_rank(1);
    const std::int64_t along = axis();
    set("axis", along);
    for (std::int64_t left = between(1, 3); left > 0; --left) {
      shape_[(along + rank()) % rank()] = between(0, 3);
      data(shape_);
    }
  }

  void split() {
    node_.op = "Split";
    need_rank(1);
    outputs_ = int(between(1, 3));
    const std::int64_t along = axis();
    const List parts = list(outputs_, 0, 3);
    set("axis", along);
    shape_[(along + rank()) % rank()] = std::accumulate(parts.begin(), parts.end(), 0L);
    data(shape_);
    if (one_in(2)) return integers(parts, 13, "split");
    if (opset_ >= 18) set("num_outputs", std::int64_t{outputs_});
  }

  void reshape() {
    node_.op = "Reshape";
    data(shape_);
    List entries;
    for (const std::int64_t size : shape_) {
      if (!entries.empty() && one_in(3)) {
        entries.back() *= size;
      } else {
        entries.push_back(one_in(5) ? 0 : size);
      }
    }
    if (one_in(3)) entries.insert(entries.begin() + between(0, std::ssize(entries)), 1);
    if (one_in(4)) std::ranges::reverse(entries);
    if (!entries.empty() && one_in(2)) entries[between(0, std::ssize(entries) - 1)] = -1;
    if (opset_ >= 14 && one_in(3)) set("allowzero", 1L);
    integers(entries);
  }

  void squeeze() {
    node_.op = pick({"Squeeze", "Unsqueeze"});
    need_rank(1);
    const std::int64_t count = between(1, rank());
    const List chosen = axes(count, rank() + (node_.is("Squeeze") ? 0 : count));
    for (std::size_t i = 0; i < chosen.size() && node_.is("Squeeze"); ++i) shape_[(chosen[i] + rank()) % rank()] = 1;
    data(shape_);
    if (node_.is("Unsqueeze") || !one_in(3)) integers(chosen, 13, "axes");
  }

  void transpose() {
    node_.op = "Transpose";
    opset_ = 10;
    data(shape_);
    if (rank() > 0 && !one_in(4)) set("perm", axes(rank(), rank()));
  }

  void slice() {
    node_.op = "Slice";
    need_rank(1);
    data(shape_);
    const std::int64_t count = between(1, rank());
    for (const char* name : {"starts", "ends"}) {
      List places = list(count, -6, 6);
      for (std::int64_t& place : places) place = one_in(4) ? extreme() : place;
      integers(places, 10, name);
    }
    if (one_in(4)) return;
    integers(axes(count, rank()), 10, "axes");
    if (opset_ >= 10 && !one_in(3)) integers(one_in(2) ? list(count, -3, -1) : list(count, 1, 3));
  }

  void gather() {
    node_.op = "Gather";
    need_rank(1);
    data(shape_);
    set("axis", axis());
    const Shape shape = pick<Shape>({{}, {2}, {0}, {2, 1}});
    const DType dtype = pick({DType::int32, DType::int64});
    drawn_.inputs.push_back(Tensor::of_integers(dtype, shape, list(Tensor(dtype, shape).size(), -2, 1)));
  }

  void pad() {
    node_.op = "Pad";
    need_rank(1);
    data(shape_);
    set("mode", pick<std::string>({"constant", "constant", "edge", "reflect", opset_ >= 19 ? "wrap" : "edge"}));
    const bool has_axes = opset_ >= 18 && one_in(2);
    const std::int64_t count = has_axes ? between(1, rank()) : rank();
    integers(list(2 * count, one_in(3) ? -1 : 0, between(1, 3)), 11, "pads");
    if (opset_ < 11) return set("value", 2.0F);
    one_in(2) ? omit() : data({});
    if (has_axes) integers(axes(count, rank()));
  }

  void expand() {
    node_.op = pick({"Expand", "Tile", "ConstantOfShape"});
    need_opset(9);
    if (!node_.is("ConstantOfShape")) data(node_.is("Tile") ? shape_ : broadcastable());
    const Shape wanted = broadcastable();
    integers(node_.is("Tile") ? list(rank(), one_in(4) ? 0 : 1, 3) : List(wanted.begin(), wanted.end()));
  }

  void range() {
    node_.op = "Range";
    need_opset(11);
    for (int i = 0; i < 3; ++i) data({});
  }

  void reduce() {
    node_.op = pick({"ReduceSum", "ReduceMax", "ReduceMin", "ReduceMean", "ReduceProd"});
    if (node_.is("ReduceProd") && rank() > 1) shape_.resize(1);  // ONNX Runtime does not wrap on overflow
    data(shape_);
    set("keepdims", between(0, 1));
    if (opset_ >= 18 && one_in(4)) set("noop_with_empty_axes", 1L);
    if (rank() > 0 && !one_in(4)) integers(axes(between(1, rank()), rank()), node_.is("ReduceSum") ? 13 : 18, "axes");
  }

  void matmul() {
    node_.op = "MatMul";
    const std::int64_t inner = between(0, 4);
    for (const bool is_left : {true, false}) {
      Shape shape = broadcastable();
      const std::int64_t outer = pick({0, 1, 2, 3, 9});
      for (const std::int64_t size : {is_left ? outer : inner, is_left ? inner : outer}) shape.push_back(size);
      data(one_in(5) ? Shape{inner} : shape);
    }
  }

  void resize() {
    node_.op = "Resize";
    need_opset(10);
    need_rank(1);
    data(shape_);
    if (opset_ >= 11) {
      need_opset(13);
      omit();
      set("nearest_mode", pick<std::string>({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
      set("coordinate_transformation_mode",
          pick<std::string>({"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"}));
    }
    if (opset_ >= 11 && one_in(2)) {
      omit();
      return integers(list(rank(), 1, 7));
    }
    std::vector<double> scales(rank());
    for (double& scale : scales) scale = pick({1.0, 1.0, 2.0, 3.0, 0.5, 0.7, 1.5, 1.1});
    drawn_.inputs.push_back(Tensor::of_numbers(DType::float32, {rank()}, scales));
  }

  void quantize() {
    node_.op = pick({"QuantizeLinear", "DequantizeLinear"});
    need_opset(13);
    const DType stored = pick({DType::uint8, DType::int8});
    data(shape_, node_.is("QuantizeLinear") ? DType::float32 : stored);
    const Shape channels = rank() > 1 && one_in(2) ? Shape{shape_[1]} : Shape{};
    Tensor& scales = drawn_.inputs.emplace_back(DType::float32, channels);
    for (float& scale : scales.writable<float>()) scale = pick({0.5F, 0.01F, 0.3F});
    if (!one_in(3)) data(channels, stored);
  }

  void window() {
    node_.op = pick({"Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool"});
    const bool pools = node_.op.ends_with("Pool");
    need_opset(19);
    const List kernel = list(2, 1, 4);
    data({1, 2, between(1, 9), between(1, 9)}, DType::float32);
    if (!pools) data({2, 2, kernel[0], kernel[1]}, DType::float32);
    if (pools || one_in(2)) set("kernel_shape", kernel);
    if (pools) set("ceil_mode", between(0, 1));
    if (!one_in(3)) set("strides", list(2, 1, 3));
    if (one_in(3)) set("dilations", list(2, 1, 2));
    if (node_.is("ConvTranspose") && one_in(3)) set("output_padding", list(2, 0, 1));
    if (one_in(3)) return set("auto_pad", pick<std::string>({"SAME_UPPER", "SAME_LOWER", "VALID"}));
    set("pads", list(4, 0, std::min(kernel[0], kernel[1]) - 1));
  }

  NodeCase drawn_;
  Node node_;
  int opset_ = 0;
  int outputs_ = 1;
  DType dtype_ = DType::undefined;
  Shape shape_;
};

class Blurrer : Dice {
 public:
  Blurrer(std::uint64_t seed, Symbols& symbols, List& values) : Dice(seed), symbols_(symbols), values_(values) {}

  Facts blur(const Tensor& tensor) {
    Facts facts = Facts::of_constant(tensor);
    if (one_in(3)) return facts;
    facts.constant = false;
    facts.value = {};
    if (tensor.dtype() == DType::int64 && tensor.size() <= 8 && !one_in(3)) {
      facts.elements.emplace();
      for (const std::int64_t element : tensor.as<std::int64_t>()) facts.elements->push_back(around(element, -9));
      return facts;
    }
    if (tensor.dtype() == DType::float32 && tensor.size() <= 8 && one_in(2)) {
      facts.elements.emplace();
      for (const float element : tensor.as<float>()) {
        const auto below = std::int64_t(std::floor(element));
        facts.elements->push_back({below, below + (element > float(below) ? 1 : between(0, 2))});
      }
      return facts;
    }
    for (Dim& dim : *facts.dims) dim = around(dim.min, 0);
    if (one_in(12)) facts.dims.reset();
    if (one_in(12)) facts.dtype = DType::undefined;
    return facts;
  }

 private:
  Dim around(std::int64_t value, std::int64_t floor) {
    if (one_in(3) || value < floor || value > 99) return Dim::fixed(value);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (values_[i] == value && symbols_[SymbolId(i)].min >= floor && one_in(2)) return symbols_[SymbolId(i)];
    }
    const Dim range{std::max(floor, value - between(0, 3)), one_in(5) ? Dim::unbounded : value + between(0, 3)};
    if (range.is_fixed() || range.min < 0 || one_in(4)) return range;
    values_.push_back(value);
    return symbols_.add(range.min, range.max);
  }

  Symbols& symbols_;
  List& values_;
};

}  // namespace

NodeCase random_node(std::uint64_t seed) { return Maker(seed).make(); }

std::vector<Facts> blurred_inputs(const NodeCase& drawn, std::uint64_t seed, Symbols& symbols, List& symbol_values) {
  Blurrer blurrer(seed, symbols, symbol_values);
  std::vector<Facts> facts;
  for (const Tensor& input : drawn.inputs) facts.push_back(input ? blurrer.blur(input) : Facts());
  return facts;
}

std::string to_string(const NodeCase& drawn) { return to_onnx_text(drawn.model).value_or(drawn.node().op); }

}  // namespace fakenpu::tests
