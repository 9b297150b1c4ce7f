#include "drivers_fake/onnxruntime/fused_step.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

namespace fakenpu {
namespace {

using Names = std::vector<std::string_view>;

Names names_of(const Host& host, std::span<const OrtValueInfo* const> values) {
  Names names;
  for (const OrtValueInfo* value : values) {
    names.emplace_back(value == nullptr ? "" : host.get<const char*>(host.api.GetValueInfoName, value));
  }
  return names;
}

Names names_of(const Model& model, const std::vector<ValueId>& values) {
  Names names;
  for (const ValueId value : values) names.emplace_back(model.values[value].name);
  return names;
}

// A name that is not there is a breach: `complaint` with the name in it.
std::vector<std::size_t> positions(const Names& wanted, const Names& among, const Recorder& recorder,
                                   fmt::format_string<const std::string_view&> complaint) {
  std::map<std::string_view, std::size_t> position;
  for (std::size_t i = 0; i < among.size(); ++i) position.emplace(among[i], i);
  std::vector<std::size_t> found;
  for (const std::string_view& name : wanted) {
    if (!position.contains(name)) recorder.breach(fmt::format(complaint, name));
    found.push_back(position[name]);
  }
  return found;
}

// The inputs that only the bodies of an If or Loop read.
Names captures_of(const Model& model, const Step& step) {
  std::vector<ValueId> captured;
  for (const NodeId node : step.nodes) captured.append_range(model.nodes[node].captures);
  std::erase_if(captured, [&](ValueId value) { return !std::ranges::contains(step.inputs, value); });
  return names_of(model, captured);
}

}  // namespace

FusedStep::FusedStep(const Host& host, Device& device, const DeviceMemory& memory, const OrtNode* fused_node,
                     std::shared_ptr<const Offer> offer, const Step& step)
    : OrtNodeComputeInfo{.ort_version_supported = ORT_API_VERSION}, host_(host), device_(device), memory_(memory) {
  CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) noexcept -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo*, void*) noexcept {};
  Compute = [](OrtNodeComputeInfo* base, void*, OrtKernelContext* context) noexcept {
    auto& self = *static_cast<FusedStep*>(base);
    return self.host_.guard([&] { self.compute(context); });
  };

  const Model& model = offer->program.model;
  const Names inputs = names_of(host, host.list(fused_node, host.api.Node_GetNumInputs, host.api.Node_GetInputs));
  const Names outputs = names_of(host, host.list(fused_node, host.api.Node_GetNumOutputs, host.api.Node_GetOutputs));
  positions(captures_of(model, step), inputs, device.recorder(),
            "lost capture: the fused node lacks \"{}\", which a body inside it reads");
  input_positions_ = positions(names_of(model, step.inputs), inputs, device.recorder(),
                               "missing input: the fused node lacks \"{}\", which a node inside it reads");
  output_positions_ = positions(outputs, names_of(model, step.outputs), device.recorder(),
                                "foreign output: the fused node has \"{}\", which its nodes do not hand out");
  compiled_ = device.compile(std::move(offer), step);
}

void FusedStep::compute(OrtKernelContext* context) {
  const auto leave = [](Device* device) { --device->steps_computing; };
  const std::unique_ptr<Device, decltype(leave)> computing(&device_);
  if (device_.steps_computing++ > 0 && !device_.profile().concurrent_runs)
    device_.recorder().breach("overlapping calls: a run began while another was under way");

  const Model& model = compiled_.offer->program.model;
  const Step& step = *compiled_.step;
  const auto elements = [&](const OrtValue* value, ValueId id) {
    return memory_.elements(value, device_.profile().device_memory, model.values[id].name, device_.recorder());
  };

  std::vector<Tensor> inputs(step.inputs.size());
  std::vector<const Tensor*> pointers;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto* value = host_.get<const OrtValue*>(host_.api.KernelContext_GetInput, context, input_positions_[i]);
    if (value == nullptr) {
      device_.recorder().breach(fmt::format("missing input: \"{}\" has no value", model.values[step.inputs[i]].name));
    }
    const Tensor view = host_.outline(value);
    inputs[i] = Tensor(view.dtype(), view.shape(), {std::shared_ptr<void>(), elements(value, step.inputs[i])});
    pointers.push_back(&inputs[i]);
  }

  const std::vector<Tensor> results = device_.execute(compiled_, pointers);
  for (std::size_t i = 0; i < output_positions_.size(); ++i) {
    const Tensor& result = results[output_positions_[i]];
    const auto* value =
        host_.get<OrtValue*>(host_.api.KernelContext_GetOutput, context, i, result.shape().data(), result.rank());
    const ValueId id = step.outputs[output_positions_[i]];
    if (value == nullptr || host_.outline(value).dtype() != result.dtype()) {
      device_.recorder().breach(fmt::format("wrong output: \"{}\" has no buffer of its type", model.values[id].name));
    }
    std::ranges::copy(result.bytes(), elements(value, id));
  }
}

}  // namespace fakenpu
