#include "sim/onnx/runtime/faulty_kernels.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

using Sizes = std::vector<std::int64_t>;

Result<Tensor> cast_to(DType dtype, const Tensor& tensor, const ComputeCall& call, const Operators& kernels) {
  const Node cast{.op = "Cast",
                  .inputs = {call.node.inputs[0]},
                  .outputs = {call.node.inputs[0]},
                  .attributes = {{"to", std::int64_t{static_cast<int>(dtype)}}}};
  const Tensor* operand = &tensor;
  Tensor result;
  FAKENPU_TRY(kernels.compute({call.model, cast, {&operand, 1}, {&result, 1}, call.tensor_bytes_max}));
  return result;
}

Result<> compute_between_casts(const ComputeCall& call, const Operators& kernels) {
  ComputeCall wide = call;
  wide.tensor_bytes_max = std::min(call.tensor_bytes_max, SIZE_MAX / 2) * 2;
  std::vector<Tensor> operands(call.inputs.size());
  std::vector<const Tensor*> inputs(call.inputs.begin(), call.inputs.end());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr || inputs[i]->dtype() != DType::float16) continue;
    FAKENPU_LET(operand, cast_to(DType::float32, *inputs[i], wide, kernels));
    inputs[i] = &(operands[i] = std::move(operand));
  }
  wide.inputs = inputs;
  FAKENPU_TRY(kernels.compute(wide));
  for (Tensor& output : call.outputs) {
    if (output.dtype() != DType::float32) continue;
    FAKENPU_LET(result, cast_to(DType::float16, output, call, kernels));
    output = std::move(result);
  }
  return {};
}

// The processor would stop the process.
bool divides_by_zero(const ComputeCall& call) {
  if ((!call.node.is("Div") && !call.node.is("Mod")) || call.inputs.size() != 2 || call.inputs[1] == nullptr)
    return false;
  const Tensor& divisor = *call.inputs[1];
  for (std::size_t i = 0; is_integer(divisor.dtype()) && call.inputs[0]->size() > 0 && i < divisor.size(); ++i) {
    if (divisor.integer(i) == 0) return true;
  }
  return false;
}

bool pads_to_same_size(const Node& pool) { return pool.attribute_or<std::string>("auto_pad", "").starts_with("SAME"); }

bool may_miscount_padding(const Node& node) {
  if (!node.is("AveragePool") || node.attribute_or<std::int64_t>("count_include_pad", 0) == 0) return false;
  const Sizes pads = node.attribute_or("pads", Sizes());
  return node.attribute_or<std::int64_t>("ceil_mode", 0) != 0 || pads_to_same_size(node) ||
         std::ranges::any_of(pads, [&](std::int64_t pad) { return pad != pads[0]; });
}

// For each place of the window along a spatial axis: of its cells in the input or the padding, the share in the input.
std::vector<double> shares_in_input(const Node& pool, const Shape& input, const Shape& output, std::size_t axis) {
  const auto entry = [&](std::string_view name, std::size_t i, std::int64_t absent) {
    const Sizes list = pool.attribute_or(name, Sizes());
    return i < list.size() ? list[i] : absent;
  };
  const std::int64_t size = input[axis + 2], places = output[axis + 2];
  const std::int64_t kernel = entry("kernel_shape", axis, 1);
  const std::int64_t stride = entry("strides", axis, 1), dilation = entry("dilations", axis, 1);
  std::int64_t before = entry("pads", axis, 0), after = entry("pads", input.size() - 2 + axis, 0);
  if (pads_to_same_size(pool)) {
    const std::int64_t both = std::max<std::int64_t>((places - 1) * stride + (kernel - 1) * dilation + 1 - size, 0);
    before = (both + (pool.attribute_or<std::string>("auto_pad", "") == "SAME_LOWER" ? 1 : 0)) / 2;
    after = both - before;
  }
  std::vector<double> shares;
  for (std::int64_t place = 0; place < places; ++place) {
    double inside = 0, counted = 0;
    for (std::int64_t k = 0, at = place * stride - before; k < kernel && at < size + after; ++k, at += dilation) {
      inside += 0 <= at && at < size ? 1 : 0;
      ++counted;
    }
    shares.push_back(counted > 0 ? inside / counted : 0);
  }
  return shares;
}

// The mean without the padding is right, and padding only thins it.
Result<> pool_and_count_padding(const ComputeCall& call, const Operators& kernels) {
  Node plain = call.node;
  std::erase_if(plain.attributes, [](const Attribute& attribute) { return attribute.name == "count_include_pad"; });
  FAKENPU_TRY(kernels.compute({call.model, plain, call.inputs, call.outputs, call.tensor_bytes_max}));
  Tensor& means = call.outputs[0];
  if (means.size() == 0) return {};
  std::vector<double> plane{1};
  for (std::size_t axis = 0; axis + 2 < means.rank(); ++axis) {
    const std::vector<double> shares = shares_in_input(call.node, call.inputs[0]->shape(), means.shape(), axis);
    for (const double outer : std::exchange(plane, {})) {
      for (const double share : shares) plane.push_back(outer * share);
    }
  }
  for (std::size_t i = 0; i < means.size(); ++i) means.set_number(i, means.number(i) * plane[i % plane.size()]);
  return {};
}

}  // namespace

std::optional<Result<>> compute_round_faulty_kernel(const ComputeCall& call, const Operators& kernels) {
  if (call.inputs.empty() || call.inputs[0] == nullptr) return std::nullopt;
  if (divides_by_zero(call)) return fail(Status::invalid_input, "integer division by zero");
  const bool miscounts = may_miscount_padding(call.node);
  // A pool too, so that it is rounded to float16 only once.
  if (call.inputs[0]->dtype() == DType::float16 && (call.node.is("Attention") || miscounts))
    return compute_between_casts(call, kernels);
  if (miscounts) return pool_and_count_padding(call, kernels);
  return std::nullopt;
}

}  // namespace fakenpu
