#include "drivers_fake/interpreter.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "sim/base/fail.h"
#include "sim/driver/control_flow.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

void collect_values(const Model& model, std::span<const NodeId> nodes, std::vector<ValueId>& values) {
  for (const NodeId id : nodes) {
    const Node& node = model.nodes[id];
    for_each_read(node, [&](ValueId value) { values.push_back(value); });
    values.append_range(node.outputs);
    if (!node.is_control_flow()) continue;
    for (const GraphId body : bodies(node)) {
      values.append_range(model.graphs[body].inputs);
      values.append_range(model.graphs[body].outputs);
      collect_values(model, model.graphs[body].nodes, values);
    }
  }
}

// Quantised arithmetic is done in integers, with scales that float16 could not hold.
std::vector<NodeId> nodes_in_half(const Model& model, std::span<const NodeId> step, std::span<const NodeId> fused) {
  std::vector<NodeId> nodes(step.begin(), step.end());
  for (const NodeId id : step) {
    for (const GraphId body : bodies(model.nodes[id])) nodes.append_range(nested_nodes(model, body));
  }
  std::erase_if(nodes, [&](NodeId id) {
    const std::string& op = model.nodes[id].op;
    const bool converts = op.ends_with("uantizeLinear") || op.ends_with("QUANTIZE");  // in ONNX, and in TFLite
    return converts || op.contains("QLinear") || std::ranges::binary_search(fused, id);
  });
  std::ranges::sort(nodes);
  return nodes;
}

// To the nearest float16, ties to even. Without branches, since a real model has millions of these, and on x86 a cast
// to _Float16 is a slow call.
Tensor held_in_half(const Tensor& tensor) {
  if (tensor.dtype() != DType::float32) return tensor;
  constexpr std::uint32_t least_normal = 0x38800000, past_largest = 0x47800000, infinity = 0x7f800000;
  const auto pick = [](bool first, std::uint32_t a, std::uint32_t b) { return b ^ ((a ^ b) & -std::uint32_t{first}); };
  Tensor held = tensor.clone();
  for (std::uint32_t& bits : held.writable<std::uint32_t>()) {
    const std::uint32_t size = bits & 0x7fffffff;
    const std::uint32_t normal = (size + 0xfff + (size >> 13 & 1)) & ~0x1fffU;
    // Beside 0.5, floats are as far apart as the subnormals of float16.
    const auto subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F - 0.5F);
    const std::uint32_t finite = pick(size < least_normal, subnormal, pick(normal < past_largest, normal, infinity));
    bits = (bits ^ size) | pick(size < infinity, finite, size);
  }
  return held;
}

}  // namespace

class Interpreter::Execution final : Steering {
 public:
  explicit Execution(const Interpreter& step)
      : Steering(step.model_, step.loop_iterations_max_), step_(step), tensors_(step.values_.size()) {}

  Outcome run(std::span<const Tensor* const> inputs) {
    double bytes = 0;
    for (const Constant& constant : step_.constants_) at(constant.value) = constant.tensor;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      at(step_.inputs_[i]) = *inputs[i];
      bytes += static_cast<double>(inputs[i]->bytes().size());
    }

    Outcome outcome;
    if (auto done = run_nodes(step_.nodes_); !done) {
      const Status status = done.error().status;
      outcome.reply = {status == Status::out_of_bounds ? DriverStatus::shape_refused : DriverStatus::model_failed,
                       std::move(done.error().message), status};
    } else {
      outcome.outputs.reserve(step_.outputs_.size());
      for (const ValueId output : step_.outputs_) {
        outcome.outputs.push_back(read(output));
        bytes += static_cast<double>(outcome.outputs.back().bytes().size());
      }
    }
    outcome.reply.duration = step_.device_.cost.of_step(elements_, bytes);
    return outcome;
  }

 private:
  Tensor& at(ValueId value) { return tensors_[std::ranges::lower_bound(step_.values_, value) - step_.values_.begin()]; }
  const Tensor& read(ValueId value) override { return at(value); }
  void write(ValueId value, Tensor tensor) override { at(value) = std::move(tensor); }
  Result<> run_graph(GraphId graph) override { return run_nodes(step_.model_.graphs[graph].nodes); }

  Result<> run_nodes(std::span<const NodeId> nodes) {
    for (const NodeId id : nodes) {
      const Node& node = step_.model_.nodes[id];
      FAKENPU_TRY(node.is_control_flow() ? steer(id) : compute(id));
      for (const ValueId output : node.outputs) {
        if (output) FAKENPU_TRY(account_for(output));
      }
    }
    return {};
  }

  Result<> compute(NodeId id) {
    const Node& node = step_.model_.nodes[id];
    SmallVector<const Tensor*, 4> inputs;
    for (const ValueId input : node.inputs) inputs.push_back(input ? &read(input) : nullptr);
    for (const ValueId captured : node.captures) inputs.push_back(&read(captured));
    const bool in_half = std::ranges::binary_search(step_.in_half_, id);
    if (in_half && !reads_only_shapes(node)) round_operands(node, inputs);
    results_.assign(node.outputs.size(), Tensor());
    if (auto done = step_.operators_.compute({step_.model_, node, inputs, results_, step_.tensor_bytes_max_}); !done) {
      return fail(done.error().status, "{}: {}", describe(step_.model_, id), done.error().message);
    }
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (node.outputs[i]) at(node.outputs[i]) = in_half ? held_in_half(results_[i]) : std::move(results_[i]);
    }
    return {};
  }

  // Scales, pads and the like describe the operation, and are no data on the device.
  void round_operands(const Node& node, std::span<const Tensor*> inputs) {
    rounded_.assign(inputs.size(), Tensor());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr || is_index_operand(node, i)) continue;
      rounded_[i] = held_in_half(*inputs[i]);
      inputs[i] = &rounded_[i];
    }
  }

  Result<> account_for(ValueId value) {
    const Tensor& tensor = read(value);
    elements_ += static_cast<double>(tensor.size());
    const auto objection = shape_objection(step_.device_, tensor.shape());
    if (!objection) return {};
    return fail(Status::out_of_bounds, "\"{}\" {}", step_.model_.values[value].name, *objection);
  }

  const Interpreter& step_;
  std::vector<Tensor> tensors_;  // of each of the step's `values_`
  std::vector<Tensor> results_;  // of the node in hand
  std::vector<Tensor> rounded_;  // its operands, in half precision
  double elements_ = 0;
};

Interpreter::Interpreter(const CompileRequest& request, const DeviceInfo& device, const Operators& operators,
                         const Options& options, std::span<const NodeId> fused)
    : model_(request.model),
      device_(device),
      operators_(operators),
      // A lower `max_tensor_bytes` limits the runtime's buffers, not the device's own memory.
      tensor_bytes_max_(std::max(options.max_tensor_bytes, limits::tensor_bytes)),
      loop_iterations_max_(options.max_loop_iterations),
      nodes_(request.nodes.begin(), request.nodes.end()),
      inputs_(request.inputs.begin(), request.inputs.end()),
      outputs_(request.outputs.begin(), request.outputs.end()),
      constants_(request.constants.begin(), request.constants.end()) {
  if (device.precision == DType::float16) in_half_ = nodes_in_half(model_, nodes_, fused);
  values_.append_range(inputs_);
  for (const Constant& constant : constants_) values_.push_back(constant.value);
  collect_values(model_, nodes_, values_);
  std::ranges::sort(values_);
  values_.erase(std::ranges::unique(values_).begin(), values_.end());
}

Interpreter::Outcome Interpreter::run(std::span<const Tensor* const> inputs) const {
  return Execution(*this).run(inputs);
}

}  // namespace fakenpu
