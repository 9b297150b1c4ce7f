#include "drivers_fake/onnxruntime/channels_last.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "drivers_fake/hosted/nhwc_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

constexpr std::string_view channels_last_mark = "fakenpu.channels_last";
constexpr std::size_t channels_rank_min = 3;
constexpr std::array<std::size_t, 2> resize_targets{2, 3};  // scales and sizes

// Those that ONNX Runtime has a channels-last schema for, at every opset that it converts. Resize has one from 11 on.
constexpr auto convertible_ops = std::to_array<std::string_view>(
    {"AveragePool", "BatchNormalization", "Conv", "ConvTranspose", "DepthToSpace", "GlobalAveragePool", "GlobalLpPool",
     "GlobalMaxPool", "GridSample", "InstanceNormalization", "LRN", "MaxPool", "QLinearConv", "Resize",
     "SpaceToDepth"});

// ONNX Runtime reorders only constant scales and sizes, for four axes, and never the region or `axes`.
bool is_convertible_resize(const Node& node, const Program& program) {
  if (program.model.opset("") < 11 || program.facts[node.inputs[0]].dims->size() != 4) return false;
  const bool crops = node.attribute_or<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  return !crops && node.attribute<std::vector<std::int64_t>>("axes") == nullptr &&
         std::ranges::all_of(resize_targets, [&](std::size_t i) {
           return !node.input(i) ||
                  (program.facts[node.inputs[i]].constant && program.model.values[node.inputs[i]].initializer);
         });
}

Node without_mark(Node node) {
  std::erase_if(node.attributes, [](const Attribute& attribute) { return attribute.name == channels_last_mark; });
  return node;
}

// Both take what has one element for each axis.
template <class Range>
void move_channels_first(Range&& axes) {
  std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
}

template <class Range>
void move_channels_last(Range&& axes) {
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
}

bool is_resize_target(const Node& node, std::size_t operand, const Tensor& tensor) {
  return node.op == "Resize" && std::ranges::contains(resize_targets, operand) && tensor && tensor.size() == 4;
}

Tensor channels_first_target(const Tensor& target) {
  Tensor moved = target.clone();
  if (moved.dtype() == DType::int64) {
    move_channels_first(moved.writable<std::int64_t>());
  } else {
    move_channels_first(moved.writable<float>());
  }
  return moved;
}

Result<Tensor> with_channels_moved(const Tensor& tensor, bool to_last, const ComputeCall& call,
                                   const Operators& operators) {
  if (tensor.rank() < channels_rank_min)
    return fail(Status::invalid_input, "a tensor of rank {} has no channels", tensor.rank());
  std::vector<std::int64_t> order(tensor.rank());
  std::iota(order.begin(), order.end(), 0);
  to_last ? move_channels_last(order) : move_channels_first(order);
  const Node transpose{.op = "Transpose",
                       .inputs = {call.node.inputs[0]},
                       .outputs = {call.node.outputs[0]},
                       .attributes = {{"perm", order}}};
  const Tensor* operand = &tensor;
  Tensor moved;
  FAKENPU_TRY(operators.compute({call.model, transpose, {&operand, 1}, {&moved, 1}, call.tensor_bytes_max}));
  return moved;
}

}  // namespace

bool can_be_channels_last(std::string_view op, const Offer& offer) {
  const Program& program = offer.program;
  const auto is_convertible = [&](NodeId id) {
    const Node& node = program.model.nodes[id];
    if (!node.is(op)) return true;
    const std::optional<Dims>& dims = program.facts[node.inputs[0]].dims;
    return dims && dims->size() >= channels_rank_min && (op != "Resize" || is_convertible_resize(node, program));
  };
  return std::ranges::contains(convertible_ops, op) && std::ranges::all_of(offer.steps, [&](const Step& step) {
           return std::ranges::all_of(step.nodes, is_convertible);
         });
}

void mark_channels_last(Node& node) {
  node.domain.clear();
  node.name = std::string(name_before_layout(node.name));
  node.attributes.push_back({std::string(channels_last_mark), std::int64_t{1}});
}

bool is_channels_last(const Node& node) { return node.attribute<std::int64_t>(channels_last_mark) != nullptr; }

Result<> infer_channels_last(const InferCall& call, const Operators& operators) {
  const auto has_channels = [](const Facts& facts) { return facts.dims && facts.dims->size() >= channels_rank_min; };
  std::vector<Facts> moved(call.inputs.size());
  std::vector<const Facts*> inputs(call.inputs.begin(), call.inputs.end());
  moved[0] = {.dtype = inputs[0]->dtype, .dims = inputs[0]->dims};
  if (has_channels(moved[0])) move_channels_first(*moved[0].dims);
  inputs[0] = &moved[0];
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr || !is_resize_target(call.node, i, inputs[i]->value)) continue;
    moved[i] = Facts::of_constant(channels_first_target(inputs[i]->value));
    inputs[i] = &moved[i];
  }
  FAKENPU_TRY(operators.infer({call.model, without_mark(call.node), inputs, call.outputs, call.symbols}));
  call.outputs[0].elements.reset();
  if (has_channels(call.outputs[0])) move_channels_last(*call.outputs[0].dims);
  return {};
}

Result<> compute_channels_last(const ComputeCall& call, const Operators& operators) {
  std::vector<Tensor> moved(call.inputs.size());
  std::vector<const Tensor*> inputs(call.inputs.begin(), call.inputs.end());
  FAKENPU_LET(data, with_channels_moved(*inputs[0], false, call, operators));
  inputs[0] = &data;
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr || !is_resize_target(call.node, i, *inputs[i])) continue;
    moved[i] = channels_first_target(*inputs[i]);
    inputs[i] = &moved[i];
  }
  FAKENPU_TRY(operators.compute({call.model, without_mark(call.node), inputs, call.outputs, call.tensor_bytes_max}));
  FAKENPU_LET(result, with_channels_moved(call.outputs[0], true, call, operators));
  call.outputs[0] = std::move(result);
  return {};
}

}  // namespace fakenpu
