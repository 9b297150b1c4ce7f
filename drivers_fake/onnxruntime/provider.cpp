#include "drivers_fake/onnxruntime/provider.h"

#include <fmt/format.h>

#include <algorithm>

#include "drivers_fake/onnxruntime/fused_step.h"

namespace fakenpu {
namespace {

Provider& self(OrtEp* base) { return *static_cast<Provider*>(base); }

}  // namespace

Provider::Provider(const Host& host, const std::string& name, const DeviceMemory& memory, Settings settings)
    : OrtEp{.ort_version_supported = ORT_API_VERSION},
      host_(host),
      name_(name),
      memory_(memory),
      recorder_(std::make_shared<Recorder>(settings.trace_path, name, settings.profile.name)),
      device_(host.api, std::move(settings), recorder_) {
  GetName = [](const OrtEp* base) noexcept { return static_cast<const Provider*>(base)->name_.c_str(); };
  GetCapability = [](OrtEp* base, const OrtGraph* graph, OrtEpGraphSupportInfo* support) noexcept {
    return self(base).host_.guard([&] { self(base).claim(graph, support); });
  };
  Compile = [](OrtEp* base, const OrtGraph** groups, const OrtNode** fused_nodes, std::size_t count,
               OrtNodeComputeInfo** steps, OrtNode** /*context_nodes*/) noexcept {
    return self(base).host_.guard([&] {
      for (std::size_t i = 0; i < count; ++i) steps[i] = self(base).compile(groups[i], fused_nodes[i]);
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** steps, std::size_t count) noexcept {
    for (std::size_t i = 0; i < count; ++i) delete static_cast<FusedStep*>(steps[i]);
  };
  CreateAllocator = [](OrtEp* base, const OrtMemoryInfo* info, OrtAllocator** allocator) noexcept {
    return self(base).host_.guard([&] { *allocator = self(base).create_allocator(info); });
  };
  IsConcurrentRunSupported = [](OrtEp* base, bool* is_supported) noexcept -> OrtStatus* {
    *is_supported = self(base).device_.profile().concurrent_runs;
    return nullptr;
  };
  GetKernelRegistry = [](OrtEp* base, const OrtKernelRegistry** registry) noexcept -> OrtStatus* {
    *registry = self(base).device_.profile().device_memory ? self(base).memory_.copy_kernels() : nullptr;
    return nullptr;
  };
}

void Provider::claim(const OrtGraph* graph, OrtEpGraphSupportInfo* support) {
  const auto fuse = [&](const std::vector<const OrtNode*>& nodes) {
    const OrtNodeFusionOptions options{.ort_version_supported = ORT_API_VERSION, .drop_constant_initializers = true};
    host_.check(host_.ep_api.EpGraphSupportInfo_AddNodesToFuse(support, nodes.data(), nodes.size(), &options));
  };
  ImportedGraph imported = import_graph(host_, graph);
  const std::vector<NodeId> top_level = imported.model.main().nodes;
  auto offer = device_.make_offer(imported);
  if (!offer) {
    // An error from here is only logged, and the model runs on the CPU. So claim a node, and fail to compile it.
    postponed_error_ = offer.error();
    const auto free = std::ranges::find_if(top_level, [&](NodeId node) { return !imported.origins[node].taken; });
    if (free == top_level.end()) throw callback_failure(offer.error());
    return fuse({imported.origins[*free].node});
  }

  offer_ = std::move(*offer);
  step_of_node_.clear();
  for (const Step& step : offer_->steps) {
    std::vector<const OrtNode*> nodes;
    for (const NodeId node : step.nodes) {
      nodes.push_back(imported.origins[node].node);
      step_of_node_[host_.get<std::size_t>(host_.api.Node_GetId, nodes.back())] = &step;
    }
    fuse(nodes);
  }
}

OrtNodeComputeInfo* Provider::compile(const OrtGraph* group, const OrtNode* fused_node) {
  if (postponed_error_) device_.give_up({*postponed_error_, false});
  const auto step_of = [&](const OrtNode* node) {
    return step_of_node_[host_.get<std::size_t>(host_.api.Node_GetId, node)];
  };
  const auto nodes = host_.list(group, host_.api.Graph_GetNumNodes, host_.api.Graph_GetNodes);
  const Step* step = nodes.empty() ? nullptr : step_of(nodes[0]);
  if (step == nullptr || step->nodes.size() != nodes.size() ||
      !std::ranges::all_of(nodes, [&](const OrtNode* node) { return step_of(node) == step; })) {
    recorder_->breach(fmt::format("unclaimed group: {} nodes to compile are no group of the device's", nodes.size()));
  }
  return new FusedStep(host_, device_, memory_, fused_node, offer_, *step);
}

OrtAllocator* Provider::create_allocator(const OrtMemoryInfo* info) {
  const bool on_device = memory_.is_own(info);
  if (info != nullptr && on_device != device_.profile().device_memory) {
    throw CallbackFailure(ORT_FAIL, fmt::format("sessions with and without device_memory were created on {} at the "
                                                "same moment: register the library under a second name",
                                                name_));
  }
  return memory_.create_allocator(on_device, recorder_);
}

}  // namespace fakenpu
