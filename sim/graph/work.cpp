#include "sim/graph/work.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <string_view>

#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

constexpr std::int64_t nominal_size = 16;
constexpr double amount_max = 1e30;  // sums of costs stay finite

std::int64_t nominal(const Dim& dim) { return dim.is_bounded() ? dim.max : std::max(dim.min, nominal_size); }

Shape nominal_shape(const Facts& facts) {
  if (!facts.dims) return {nominal_size};
  Shape shape;
  for (const Dim& dim : *facts.dims) shape.push_back(nominal(dim));
  return shape;
}

class WorkCounter {
 public:
  WorkCounter(const Node& node, double written, const std::function<Shape(ValueId)>& operand_shape)
      : node_(node), op_(node.op), written_(written), operand_shape_(operand_shape) {}

  double count() const {
    if (op_ == "ConvTranspose") return 2 * elements(0) * elements(1, 1);
    if (op_.contains("Conv")) return 2 * written_ * elements(op_ == "QLinearConv" ? 3 : 1, 1);
    if (op_.contains("MatMul") || op_.ends_with("Gemm")) return 2 * written_ * inner_size();
    if (op_ == "Einsum") return 2 * written_ * summed_terms();
    if (op_ == "LSTM" || op_ == "GRU" || op_ == "RNN") return 2 * size(0, 0) * size(0, 1) * (elements(1) + elements(2));
    if (op_.ends_with("Attention")) return attention();
    if (op_ == "LRN") return written_ * static_cast<double>(node_.attribute_or<std::int64_t>("size", 1));
    if (op_.ends_with("Pool")) return pool();
    const bool reads_all = op_.starts_with("Reduce") || op_.starts_with("Arg") || op_.starts_with("Non");
    return reads_all || op_ == "TopK" ? elements(0) : written_;
  }

 private:
  Shape shape(std::size_t operand) const {
    return node_.input(operand) ? operand_shape_(node_.input(operand)) : Shape();
  }

  // A negative axis counts from the end, and one that is not there has size 1.
  double size(std::size_t operand, std::ptrdiff_t axis) const {
    const Shape sizes = shape(operand);
    if (axis < 0) axis += std::ssize(sizes);
    return axis >= 0 && axis < std::ssize(sizes) ? static_cast<double>(sizes[axis]) : 1;
  }

  double elements(std::size_t operand, std::size_t first_axis = 0) const {
    const Shape sizes = shape(operand);
    double product = 1;
    for (std::size_t axis = first_axis; axis < sizes.size(); ++axis) product *= static_cast<double>(sizes[axis]);
    return product;
  }

  // The second operand is mostly a weight, whose shape is known even where the first one's is not.
  double inner_size() const {
    if (const auto* packed = node_.attribute<std::int64_t>("K")) return static_cast<double>(*packed);
    const std::size_t second = op_.starts_with('Q') ? 3 : 1;
    const bool by_rows = node_.attribute_or<std::int64_t>("transB", 0) != 0 || shape(second).size() < 2;
    return size(second, by_rows ? -1 : -2);
  }

  // The product of the sizes of the letters that the result of an Einsum lacks.
  double summed_terms() const {
    std::string equation = node_.attribute_or<std::string>("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string_view operands = std::string_view(equation).substr(0, arrow);
    std::map<char, double> summed;
    std::size_t operand = 0;
    for (const auto part : std::views::split(operands, ',')) {
      const std::string_view term(part);
      for (std::size_t i = 0; i < term.size(); ++i) {
        const bool kept =
            arrow == std::string::npos ? std::ranges::count(operands, term[i]) == 1 : equation.rfind(term[i]) > arrow;
        const bool from_end = term.find('.') < i;
        if (kept || std::isalpha(static_cast<unsigned char>(term[i])) == 0) continue;
        summed[term[i]] = size(operand, static_cast<std::ptrdiff_t>(i) - (from_end ? std::ssize(term) : 0));
      }
      ++operand;
    }
    return std::ranges::fold_left(summed | std::views::values, 1.0, std::multiplies());
  }

  // Queries times keys, and the result times values. ONNX Runtime's own Attention also projects its input.
  double attention() const {
    if (op_ != "Attention" || node_.domain.empty()) return 4 * elements(0) * size(node_.input(1) ? 1 : 0, -2);
    return 2 * elements(0) * size(1, -1) + 4 * elements(0) * size(0, -2);
  }

  double pool() const {
    const auto* kernel = node_.attribute<std::vector<std::int64_t>>("kernel_shape");
    if (kernel == nullptr) return elements(0);
    const auto times = [](double product, std::int64_t side) { return product * static_cast<double>(side); };
    return std::ranges::fold_left(*kernel, written_, times);
  }

  const Node& node_;
  std::string_view op_;
  double written_;
  const std::function<Shape(ValueId)>& operand_shape_;
};

}  // namespace

double nominal_elements(const Facts& facts) {
  if (!facts.dims) return nominal_size;
  double count = 1;
  for (const Dim& dim : *facts.dims) count *= static_cast<double>(nominal(dim));
  return std::min(count, amount_max);
}

double nominal_bytes(const Facts& facts) { return nominal_elements(facts) * bits_of(facts.dtype) / 8; }

double work_of(const Node& node, double written, const std::function<Shape(ValueId)>& operand_shape) {
  const double counted = WorkCounter(node, written, operand_shape).count();
  return counted > written ? std::max(written, std::min(counted, amount_max)) : written;
}

double work_of(const Model& model, const ValueFacts& facts, NodeId id) {
  const Node& node = model.nodes[id];
  double written = 0;
  for (const ValueId output : node.outputs) written += output ? nominal_elements(facts[output]) : 0;
  double work = work_of(node, written, [&](ValueId value) { return nominal_shape(facts[value]); });
  if (!node.is_control_flow()) return work;
  for (const GraphId body : bodies(node)) {
    for (const NodeId inner : model.graphs[body].nodes) work += work_of(model, facts, inner);
  }
  return work;
}

}  // namespace fakenpu
