#include "fuzz/rounding/node_error.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "fuzz/rounding/arithmetic.h"
#include "sim/base/fail.h"

namespace fakenpu::rounding {
namespace {

// The relative error of one operation in a sample. It has a margin, so that real errors lie well inside the samples.
// In float32 a wide one costs nothing. In a narrow format it would hide wrong values.
double error_unit(const Format& format) { return (format.is_narrow() ? 2 : 16) * format.unit(); }

// Dividing by these is exact, and so is multiplying by their reciprocals.
bool are_powers_of_two(const Tensor& tensor) {
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (grain_of(tensor.number(i)) != std::abs(tensor.number(i))) return false;
  }
  return true;
}

// The operands, with `change` applied to those that hold float data.
template <class Change>
std::vector<Tensor> changed_operands(const ComputeCall& call, Change change) {
  std::vector<Tensor> operands(call.inputs.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (call.inputs[i] == nullptr) continue;
    const bool is_data = is_float(call.inputs[i]->dtype()) && is_data_operand(call.node, i);
    operands[i] = is_data ? changed(*call.inputs[i], change) : *call.inputs[i];
  }
  return operands;
}

// For each element of a sum, the sum of the magnitudes of its terms. A sum that cancels keeps their errors.
Result<Tensor> size_of_terms(const ComputeCall& call, const Operators& kernels) {
  const Tensor& result = call.outputs[0];
  if (call.node.is("Range")) {
    return changed(result, [largest = largest_magnitude(result)](std::size_t, double) { return largest; });
  }
  Node adding = call.node;
  if (adding.is("Sub")) adding.op = "Add";
  for (Attribute& attribute : adding.attributes) {
    if (float* factor = std::get_if<float>(&attribute.data)) *factor = std::abs(*factor);
  }
  std::vector<Tensor> outputs(call.outputs.size());
  FAKENPU_TRY(compute_on({call.model, adding, {}, {}, call.tensor_bytes_max},
                         changed_operands(call, [](std::size_t, double x) { return std::abs(x); }), outputs, kernels));
  return outputs[0];
}

// About how many terms each element of a sum has.
double term_count(const ComputeCall& call, Arithmetic arithmetic) {
  const Tensor& first = *call.inputs[0];
  const Tensor& result = call.outputs[0];
  const auto ratio = [](std::size_t a, std::size_t b) {
    return std::max(1.0, static_cast<double>(a) / static_cast<double>(std::max<std::size_t>(b, 1)));
  };
  if (call.node.is("Range")) return ratio(result.size(), 1);
  if (call.node.is("CumSum")) return static_cast<double>(std::ranges::max(first.shape()));
  if (call.node.is("MatMul")) return static_cast<double>(first.shape().back());
  if (arithmetic == Arithmetic::dot && !call.node.is("Einsum") && result.rank() > 1)
    return ratio(call.inputs[1]->size(), static_cast<std::size_t>(result.shape()[1]));
  return ratio(first.size(), result.size());
}

// A power of two that divides every term and partial sum, or 0. Sums of few enough grains are exact in any order.
double grain_of_terms(const ComputeCall& call, Arithmetic arithmetic, const Format& format) {
  // Accelerators convolve by Winograd's method, whose factors are no powers of two.
  if (arithmetic == Arithmetic::mean || (format.is_narrow() && call.node.is("Conv"))) return 0;
  double product = grain_of(call.node.attribute_or("alpha", 1.0F));
  double addends = HUGE_VAL;
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i] == nullptr || !is_float(call.inputs[i]->dtype())) continue;
    if (arithmetic == Arithmetic::sum || (i == 2 && !call.node.is("Einsum"))) {
      addends = std::min(addends, grain_of(*call.inputs[i]) * grain_of(call.node.attribute_or("beta", 1.0F)));
    } else {
      product *= grain_of(*call.inputs[i]);
    }
  }
  return arithmetic == Arithmetic::sum ? addends : std::min(product, addends);
}

Result<bool> disturb_sums(const ComputeCall& call, Arithmetic arithmetic, const Operators& kernels,
                          const Format& format, Noise& noise) {
  Tensor& result = call.outputs[0];
  if (!is_float(result.dtype()) || result.size() == 0) return false;
  const bool is_product = arithmetic == Arithmetic::product;
  FAKENPU_LET(terms, is_product ? Result<Tensor>(result) : size_of_terms(call, kernels));
  // The errors of the partial sums add up like a random walk.
  const double growth = is_product ? 1 : std::sqrt(term_count(call, arithmetic));
  const double exact_up_to = grain_of_terms(call, arithmetic, format) / format.unit();
  const double unit = error_unit(format);
  bool rounds = false;
  result = changed(result, [&](std::size_t i, double y) {
    const double size = std::abs(number_at(terms, i));
    // A partial sum may overflow where the whole does not.
    const bool may_overflow = format.is_narrow() && size > format.largest;
    if (!may_overflow && size <= exact_up_to) return y;
    rounds = true;
    if (may_overflow && noise.partial_sum_overflows()) return std::copysign(2 * format.largest, y);
    return noise.disturb(y, unit * (std::min(size, float32_format.largest) + growth * std::abs(y)) / 2);
  });
  return rounds;
}

Result<bool> quantize_with_errors(const ComputeCall& call, const Operators& kernels, const Format& format,
                                  Noise& noise) {
  const Tensor& scales = *call.inputs[1];
  // Integer kernels add the zero point before they round, so even an exact tie may go either way.
  const double offset = 128 * mean_magnitude(scales);
  const double unit = error_unit(are_powers_of_two(scales) ? float32_format : format);
  const auto disturb = [&](std::size_t, double x) { return noise.disturb(x, unit * (std::abs(x) + offset)); };
  FAKENPU_TRY(compute_on(call, changed_operands(call, disturb), call.outputs, kernels));
  return true;
}

// The part of an output's error that does not shrink with the element, in units of rounding.
double error_floor(const ComputeCall& call, Arithmetic arithmetic, const Format& format, const Tensor& output) {
  if (arithmetic == Arithmetic::absolute) return 1;
  if (arithmetic == Arithmetic::other) return mean_magnitude(output);
  if (arithmetic != Arithmetic::interpolation || output.rank() == 0) return 0;
  // Positions are computed in float32, so the weights lose digits along a long axis.
  const auto length = static_cast<double>(std::ranges::max(output.shape()));
  return largest_magnitude(*call.inputs[0]) * (format.is_narrow() ? 1 : 1 + length / 8);
}

// A stable kernel gives the right result for operands that are slightly off. So shaking the operands shows how much
// an operator loses, without knowing it: much for a normalisation of equal values, little for most.
Result<bool> disturb_by_conditioning(const ComputeCall& call, Arithmetic arithmetic, const Operators& kernels,
                                     const Format& format, Noise& noise) {
  const double unit = error_unit(format);
  const auto shake = [&](std::size_t, double x) { return x * (1 + unit * noise.sign()); };
  std::vector<Tensor> shaken(call.outputs.size());
  if (!compute_on(call, changed_operands(call, shake), shaken, kernels))
    std::ranges::copy(call.outputs, shaken.begin());

  for (std::size_t k = 0; k < call.outputs.size(); ++k) {
    Tensor& output = call.outputs[k];
    if (!is_float(output.dtype()) || output.shape() != shaken[k].shape()) {
      output = shaken[k];
      continue;
    }
    const double floor = error_floor(call, arithmetic, format, output);
    const bool is_gated = arithmetic == Arithmetic::gated && call.inputs[0]->size() == output.size();
    const Tensor* bias = call.inputs.size() > 1 ? call.inputs[1] : nullptr;  // of a FastGelu
    output = changed(output, [&](std::size_t i, double y) {
      const double moved = std::abs(number_at(shaken[k], i) - y);
      const double shift = is_gated && bias != nullptr && bias->size() > 0 ? number_at(*bias, i % bias->size()) : 0;
      // Gates are fully open or shut well before 8.
      const double gate = is_gated ? std::min(8.0, std::abs(number_at(*call.inputs[0], i) + shift)) : 0;
      const double underflow = y != 0 || call.node.is("Exp") || call.node.is("Softmax") ? 0x1p-120 : 0;
      return noise.disturb(y, unit * (2 * std::abs(y) + floor + gate) + (std::isfinite(moved) ? moved : 0) + underflow);
    });
  }
  return true;
}

}  // namespace

Result<> compute_on(const ComputeCall& call, std::span<const Tensor> operands, std::span<Tensor> outputs,
                    const Operators& kernels) {
  SmallVector<const Tensor*, 4> inputs;
  for (const Tensor& operand : operands) inputs.push_back(operand ? &operand : nullptr);
  return kernels.compute({call.model, call.node, inputs, outputs, call.tensor_bytes_max});
}

Result<bool> compute_with_errors(const ComputeCall& call, const Operators& kernels, const Format& format,
                                 Noise& noise) {
  const Arithmetic arithmetic = arithmetic_of(call.node);
  if (arithmetic == Arithmetic::quantize && call.inputs.size() > 1 && call.inputs[1] != nullptr)
    return quantize_with_errors(call, kernels, format, noise);
  FAKENPU_TRY(kernels.compute(call));
  switch (arithmetic) {
    case Arithmetic::exact:
      return false;
    case Arithmetic::sum:
    case Arithmetic::product:
    case Arithmetic::dot:
    case Arithmetic::mean:
      return disturb_sums(call, arithmetic, kernels, format, noise);
    default:
      const auto holds_floats = [](const Tensor* tensor) { return tensor != nullptr && is_float(tensor->dtype()); };
      if (std::ranges::none_of(call.inputs, holds_floats)) return false;
      if (call.node.is("Div") && are_powers_of_two(*call.inputs[1])) return false;
      return disturb_by_conditioning(call, arithmetic, kernels, format, noise);
  }
}

}  // namespace fakenpu::rounding
