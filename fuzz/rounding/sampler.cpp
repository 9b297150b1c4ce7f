#include "fuzz/rounding/sampler.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "fuzz/rounding/arithmetic.h"
#include "fuzz/rounding/node_error.h"
#include "fuzz/rounding/noise.h"
#include "fuzz/rounding/wide_kernels.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"

namespace fakenpu::rounding {
namespace {

bool is_layer(const Node& node) {
  return arithmetic_of(node) == Arithmetic::dot || node.op.contains("MatMul") || node.op.contains("Conv") ||
         node.op.contains("Gemm");
}

// For each value that follows a quantisation: the most convolutions and matrix products that lie in between.
QuantisedDepths quantised_depths(const Model& model) {
  QuantisedDepths depths(model.values.size());
  for (const NodeId id : model.main().nodes) {
    const Node& node = model.nodes[id];
    std::optional<int> depth;
    if (node.op.ends_with("QuantizeLinear") || node.op.starts_with("QLinear")) depth = 0;
    for_each_read(node, [&](ValueId value) { depth = std::max(depth, depths[value]); });
    if (depth && is_layer(node)) ++*depth;
    for (const ValueId output : node.outputs) {
      if (output) depths[output] = depth;
    }
  }
  return depths;
}

// The convolutions and matrix products that follow a quantisation, and reach an output with no other in between.
IdVector<NodeId, bool> last_quantised_layers(const Model& model, const QuantisedDepths& depths) {
  IdVector<NodeId, bool> found(model.nodes.size());
  IdVector<ValueId, bool> in_tail(model.values.size());
  for (const ValueId output : model.main().outputs) in_tail[output] = true;
  for (const NodeId id : model.main().nodes | std::views::reverse) {
    const Node& node = model.nodes[id];
    if (std::ranges::none_of(node.outputs, [&](ValueId output) -> bool { return output && in_tail[output]; })) continue;
    if (is_layer(node)) {
      found[id] = node.input(0) && depths[node.input(0)].has_value();
    } else {
      for_each_read(node, [&](ValueId value) { in_tail[value] = true; });
    }
  }
  return found;
}

// The nodes of the main graph that these depend on.
IdVector<NodeId, bool> ancestors_of(const Model& model, const IdVector<NodeId, bool>& nodes) {
  IdVector<ValueId, bool> needed(model.values.size());
  IdVector<NodeId, bool> found(model.nodes.size());
  for (const NodeId id : model.main().nodes | std::views::reverse) {
    const Node& node = model.nodes[id];
    found[id] = std::ranges::any_of(node.outputs, [&](ValueId output) -> bool { return output && needed[output]; });
    if (found[id] || nodes[id]) for_each_read(node, [&](ValueId value) { needed[value] = true; });
  }
  return found;
}

// `tensor`, three times as far from `centre`.
Tensor amplified(const Tensor& tensor, const Tensor& centre) {
  const auto amplify = [&](std::size_t i, double x) { return x + 2 * (x - number_at(centre, i)); };
  if (is_float(tensor.dtype())) return changed(tensor, amplify);
  if (tensor.dtype() != DType::uint8 && tensor.dtype() != DType::int8) return tensor;
  const double least = tensor.dtype() == DType::int8 ? -128 : 0;
  Tensor result(tensor.dtype(), tensor.shape());
  for (std::size_t i = 0; i < tensor.size(); ++i)
    result.set_number(i, std::clamp(amplify(i, tensor.number(i)), least, least + 255));
  return result;
}

}  // namespace

// The kernels of one sample.
class Sampler::Kernels final : public Operators {
 public:
  Kernels(const Sampler& sampler, std::size_t number, Sample& sample)
      : sampler_(sampler),
        centre_(sampler.centre().values),
        wide_(sampler.operators_),
        sample_(sample),
        spares_early_layers_(number % 4 == 1 && number > 1),
        noise_(number),
        amplified_(centre_.size()) {}

  Result<> infer(const InferCall& call) const override { return wide_.infer(call); }

  Result<> compute(const ComputeCall& call) const override {
    const Node& node = call.node;
    const NodeId id(static_cast<std::size_t>(&node - &call.model.nodes[NodeId(0)]));
    const Format format = sampler_.format_of(id);
    if (sampler_.precisions_[id] == Precision::same_bits && !format.is_narrow() && copy_centre(call)) return {};
    if (spares_early_layers_ && sampler_.before_last_layers_[id]) return wide_.compute(call);

    noise_.start_node();
    std::vector<Tensor> operands = widened_operands(call);
    if (sampler_.in_main_graph_[id]) {
      amplify_once(id, node, operands);
      hit_pole(node, operands);
    }
    merge_close_operands(node, format, operands);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (is_data_operand(node, i)) store(operands[i], format);
    }
    SmallVector<const Tensor*, 4> inputs;
    for (const Tensor& operand : operands) inputs.push_back(operand ? &operand : nullptr);
    FAKENPU_LET(rounds, compute_with_errors({call.model, node, inputs, call.outputs, call.tensor_bytes_max}, wide_,
                                            format, noise_));
    sample_.rounds |= rounds;
    // An 8-bit Softmax multiplies by a whole number of levels, so it may be off by one part in 255.
    if (node.is("Softmax") && node.outputs[0] && sampler_.quantised_next_[node.outputs[0]])
      call.outputs[0] = changed(call.outputs[0], [&](std::size_t, double y) { return noise_.disturb(y, y / 100); });
    // The reader of a constant decides how it is held, since it may be a scale.
    if (node.is("Constant")) return {};
    for (Tensor& output : call.outputs) store(output, format);
    return {};
  }

 private:
  // Gives the centre's outputs, if the operands are the centre's.
  bool copy_centre(const ComputeCall& call) const {
    const Node& node = call.node;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] && *call.inputs[i] != centre_[node.inputs[i]]) return false;
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i]) call.outputs[i] = centre_[node.outputs[i]];
    }
    return true;
  }

  // In a deep quantised network one changed level spreads until errors of about a level are everywhere, however small
  // its cause. Samples would then be no worse than a real run, so the last layer restores their margin.
  void amplify_once(NodeId id, const Node& node, std::vector<Tensor>& operands) const {
    bool done = false;
    for_each_read(node, [&](ValueId value) { done |= amplified_[value]; });
    if (!done && sampler_.last_quantised_layer_[id] && noise_.uniform() > -0.5 && has_centre(node, 0, operands)) {
      operands[0] = amplified(operands[0], centre_[node.inputs[0]]);
      done = true;
    }
    for (const ValueId output : node.outputs) {
      if (output) amplified_[output] = done;
    }
  }

  // A divisor that errors can take past zero can also be zero, so the quotient has no bound.
  void hit_pole(const Node& node, std::vector<Tensor>& operands) const {
    if (!node.is("Div") && !node.is("Reciprocal")) return;
    const std::size_t divisor = node.is("Div") ? 1 : 0;
    if (!has_centre(node, divisor, operands) || !is_float(operands[divisor].dtype())) return;
    const Tensor& centre = centre_[node.inputs[divisor]];
    operands[divisor] =
        changed(operands[divisor], [&](std::size_t i, double x) { return x * number_at(centre, i) < 0 ? 0 : x; });
  }

  // Rounding can make close numbers equal, which random errors never do.
  void merge_close_operands(const Node& node, const Format& format, std::vector<Tensor>& operands) const {
    if (!node.is("Equal") || !noise_.snaps() || operands.size() != 2 || !is_float(operands[0].dtype())) return;
    if (operands[0] == widened(centre_[node.inputs[0]]) && operands[1] == widened(centre_[node.inputs[1]])) return;
    Format coarse = format;
    coarse.digits -= format.is_narrow() ? 4 : 9;
    for (Tensor& operand : operands)
      operand = changed(operand, [&](std::size_t, double x) { return round_to(x, coarse, Direction::nearest); });
  }

  bool has_centre(const Node& node, std::size_t operand, const std::vector<Tensor>& operands) const {
    return node.input(operand) && centre_[node.inputs[operand]] &&
           centre_[node.inputs[operand]].shape() == operands[operand].shape();
  }

  // Holds the tensor in a narrow format.
  void store(Tensor& tensor, const Format& format) const {
    if (!format.is_narrow() || !is_float(tensor.dtype())) return;
    tensor = changed(tensor, [&](std::size_t, double x) {
      const double rounded = round_to(x, format, noise_.direction());
      const bool too_large = std::abs(rounded) > format.largest;
      const bool too_small = x != 0 && std::abs(x) < format.smallest_normal;
      sample_.rounds |= rounded != x || too_large || too_small;
      if (!(too_large || too_small) || noise_.overflow() == Noise::Overflow::never) return rounded;
      sample_.left_range = true;
      if (too_small) return 0.0;
      return std::copysign(noise_.overflow() == Noise::Overflow::saturates ? format.largest : HUGE_VAL, x);
    });
  }

  const Sampler& sampler_;
  const IdVector<ValueId, Tensor>& centre_;
  WideKernels wide_;
  Sample& sample_;
  // A real run may change no level before the last layers, whereas a sample with errors everywhere changes many.
  bool spares_early_layers_;
  mutable Noise noise_;
  mutable IdVector<ValueId, bool> amplified_;  // or computed from a value that was
};

Sampler::Sampler(const Scenario& scenario, std::size_t run, const Reference& reference, const Operators& operators,
                 Precisions precisions)
    : scenario_(scenario),
      inputs_(scenario.runs[run].inputs),
      reference_(reference),
      operators_(operators),
      options_(scenario.options),
      precisions_(std::move(precisions)),
      in_main_graph_(scenario.model.nodes.size()),
      quantised_depths_(quantised_depths(scenario.model)),
      last_quantised_layer_(last_quantised_layers(scenario.model, quantised_depths_)),
      before_last_layers_(ancestors_of(scenario.model, last_quantised_layer_)),
      quantised_next_(scenario.model.values.size()) {
  for (const Node& node : scenario.model.nodes) {
    if (node.op == "QuantizeLinear" && node.input(0)) quantised_next_[node.input(0)] = true;
  }
  // Errors can keep a Loop's condition true for ever. Each repeat of a body leaves at least two earlier values.
  const std::size_t iterations = 2 * (reference.earlier_values.size() + scenario.model.nodes.size()) + 64;
  options_.max_loop_iterations = std::min(options_.max_loop_iterations, static_cast<std::int64_t>(iterations));
  for (const NodeId node : scenario.model.main().nodes) in_main_graph_[node] = true;
  if (std::ranges::any_of(reference.values, [](const Tensor& value) { return is_narrow(value.dtype()); }))
    widened_ = run_reference(scenario.model, inputs_, options_, WideKernels(operators));
}

bool Sampler::levels_spread_to(std::size_t output) const {
  return quantised_depths_[scenario_.model.main().outputs[output]] >= 2;
}

Format Sampler::format_of(NodeId id) const {
  const Node& node = scenario_.model.nodes[id];
  Format format = precisions_[id] == Precision::half ? float16_format : float32_format;
  const auto narrow_to = [&](ValueId value) {
    const DType dtype = value ? reference_.values[value].dtype() : DType::undefined;
    if (dtype == DType::bfloat16) format = bfloat16_format;
    if (dtype == DType::float16 && !format.is_narrow()) format = float16_format;
  };
  std::ranges::for_each(node.inputs, narrow_to);
  std::ranges::for_each(node.outputs, narrow_to);
  return format;
}

Sample Sampler::draw(std::size_t number) const {
  Sample sample;
  const Reference run = run_reference(scenario_.model, inputs_, options_, Kernels(*this, number, sample));
  for (const ValueId output : scenario_.model.main().outputs) sample.outputs.push_back(run.values[output]);
  return sample;
}

}  // namespace fakenpu::rounding
