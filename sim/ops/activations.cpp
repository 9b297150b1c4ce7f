// Activations and other functions of floats, with kernels for small tensors.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/ops/small.h"

namespace fakenpu::ops {
namespace {

template <class Function>
Result<> map_small(const ComputeCall& call, Function function) {
  const Tensor& x = *call.inputs[0];
  if (!is_float(x.dtype()) || !is_small(call)) return not_covered();
  FAKENPU_TRY(allocate(call, x.dtype(), x.shape()));
  for (std::size_t i = 0; i < x.size(); ++i) call.outputs[0].set_number(i, function(x.number(i)));
  return {};
}

template <double (*Function)(double)>
Result<> function_kernel(const ComputeCall& call) {
  return map_small(call, Function);
}

template <double (*Function)(double x, double alpha), float Alpha>
Result<> alpha_kernel(const ComputeCall& call) {
  return map_small(call, [alpha = call.node.attribute_or("alpha", Alpha)](double x) { return Function(x, alpha); });
}

double reciprocal(double x) { return 1 / x; }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double softsign(double x) { return x / (1 + std::abs(x)); }
double mish(double x) { return x * std::tanh(softplus(x)); }
double hard_swish(double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }

double elu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x) : x; }
double celu(double x, double alpha) { return x < 0 ? alpha * std::expm1(x / alpha) : x; }
double leaky_relu(double x, double alpha) { return x < 0 ? alpha * x : x; }
double thresholded_relu(double x, double alpha) { return x > alpha ? x : 0; }
double swish(double x, double alpha) { return x / (1 + std::exp(-alpha * x)); }

Result<> selu_kernel(const ComputeCall& call) {
  const double alpha = call.node.attribute_or("alpha", 1.67326319F),
               gamma = call.node.attribute_or("gamma", 1.05070102F);
  return map_small(call, [=](double x) { return gamma * elu(x, alpha); });
}

Result<> hard_sigmoid_kernel(const ComputeCall& call) {
  const double alpha = call.node.attribute_or("alpha", 0.2F), beta = call.node.attribute_or("beta", 0.5F);
  return map_small(call, [=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
}

Result<> gelu_kernel(const ComputeCall& call) {
  const std::string_view form = text_attribute(call.node, "approximate", "none");
  if (form != "none" && form != "tanh") return not_covered();
  return map_small(call, [is_exact = form == "none"](double x) {
    const double gate = is_exact ? std::erf(x / std::numbers::sqrt2)
                                 : std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
    return x * (1 + gate) / 2;
  });
}

// Before opset 13, the axis and all that follow it count as one.
template <bool TakesLog>
Result<> softmax_kernel(const ComputeCall& call) {
  if (!has_small_floats(call)) return not_covered();
  const Tensor& x = *call.inputs[0];
  const bool flattens = call.model.opset("") < 13;
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", flattens ? 1 : -1), x.rank()));
  const std::int64_t step = flattens ? 1 : count(x.shape(), axis + 1, x.rank());
  const std::int64_t span = count(x.shape(), axis, x.rank());
  FAKENPU_TRY(allocate(call, x.dtype(), x.shape()));
  const Doubles in = doubles_of(x);
  for (std::int64_t block = 0; block < std::ssize(in); block += span) {
    for (std::int64_t first = block; first < block + step; ++first) {
      double largest = -HUGE_VAL;
      double sum = 0;
      for (std::int64_t i = first; i < block + span; i += step) largest = std::max(largest, in[i]);
      for (std::int64_t i = first; i < block + span; i += step) sum += std::exp(in[i] - largest);
      for (std::int64_t i = first; i < block + span; i += step)
        call.outputs[0].set_number(i, TakesLog ? in[i] - largest - std::log(sum) : std::exp(in[i] - largest) / sum);
    }
  }
  return {};
}

Result<> batch_normalisation_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  const bool trains = call.outputs.size() > 1 || integer_attribute(call.node, "training_mode", 0) != 0;
  if (trains || x.rank() < 2 || !has_small_floats(call)) return not_covered();
  const auto is_per_channel = [&](const Tensor* input) { return input->shape() == Shape{x.shape()[1]}; };
  if (!std::ranges::all_of(call.inputs.subspan(1), is_per_channel)) return not_covered();
  FAKENPU_TRY(allocate(call, x.dtype(), x.shape()));
  const double epsilon = call.node.attribute_or("epsilon", 1e-5F);
  const auto plane = static_cast<std::size_t>(count(x.shape(), 2, x.rank()));
  for (std::size_t first = 0; first < x.size(); first += plane) {
    const auto of_channel = [&](std::size_t operand) {
      return call.inputs[operand]->number(first / plane % x.shape()[1]);
    };
    const double factor = of_channel(1) / std::sqrt(of_channel(4) + epsilon), bias = of_channel(2),
                 mean = of_channel(3);
    for (std::size_t i = first; i < first + plane; ++i)
      call.outputs[0].set_number(i, (x.number(i) - mean) * factor + bias);
  }
  return {};
}

constexpr Builtin activation(std::string_view op, Kernel kernel) { return {op, {}, like_input, kernel}; }

}  // namespace

std::span<const Builtin> activation_operators() {
  static constexpr Builtin table[] = {
      activation("Acos", function_kernel<::acos>),
      activation("Acosh", function_kernel<::acosh>),
      activation("Asin", function_kernel<::asin>),
      activation("Asinh", function_kernel<::asinh>),
      activation("Atan", function_kernel<::atan>),
      activation("Atanh", function_kernel<::atanh>),
      activation("Celu", alpha_kernel<celu, 1.0F>),
      activation("Cos", function_kernel<::cos>),
      activation("Cosh", function_kernel<::cosh>),
      activation("Elu", alpha_kernel<elu, 1.0F>),
      activation("Erf", function_kernel<::erf>),
      activation("Gelu", gelu_kernel),
      activation("HardSigmoid", hard_sigmoid_kernel),
      activation("HardSwish", function_kernel<hard_swish>),
      activation("LeakyRelu", alpha_kernel<leaky_relu, 0.01F>),
      activation("Log", function_kernel<::log>),
      activation("LogSoftmax", softmax_kernel<true>),
      activation("Mish", function_kernel<mish>),
      activation("Reciprocal", function_kernel<reciprocal>),
      activation("Round", function_kernel<::nearbyint>),
      activation("Selu", selu_kernel),
      activation("Sin", function_kernel<::sin>),
      activation("Sinh", function_kernel<::sinh>),
      activation("Softmax", softmax_kernel<false>),
      activation("Softplus", function_kernel<softplus>),
      activation("Softsign", function_kernel<softsign>),
      activation("Swish", alpha_kernel<swish, 1.0F>),
      activation("Tan", function_kernel<::tan>),
      activation("ThresholdedRelu", alpha_kernel<thresholded_relu, 1.0F>),
      {"BatchNormalization", {5, 5, 5}, like_input, batch_normalisation_kernel},
  };
  return table;
}

}  // namespace fakenpu::ops
