#include "drivers_fake/onnxruntime/provider.h"

#include <fmt/format.h>

#include <algorithm>

#include "drivers_fake/hosted/graph_file.h"
#include "drivers_fake/onnxruntime/channels_last.h"

namespace fakenpu {
namespace {

Provider& self(OrtEp* base) { return *static_cast<Provider*>(base); }

}  // namespace

Provider::Provider(const Host& host, const std::string& name, const DeviceMemory& memory, Settings settings)
    : OrtEp{.ort_version_supported = ORT_API_VERSION},
      host_(host),
      name_(name),
      memory_(memory),
      graph_file_(settings.graph_file),
      recorder_(std::make_shared<Recorder>(settings.trace_path, name, settings.profile.name)),
      device_(host.api, std::move(settings), recorder_),
      contexts_(host, name, device_.profile(), device_.context_settings(), *recorder_) {
  GetName = [](const OrtEp* base) noexcept { return static_cast<const Provider*>(base)->name_.c_str(); };
  GetCapability = [](OrtEp* base, const OrtGraph* graph, OrtEpGraphSupportInfo* support) noexcept {
    return self(base).host_.guard([&] { self(base).claim(graph, support); });
  };
  Compile = [](OrtEp* base, const OrtGraph** groups, const OrtNode** fused_nodes, std::size_t count,
               OrtNodeComputeInfo** steps, OrtNode** context_nodes) noexcept {
    return self(base).host_.guard([&] {
      for (std::size_t i = 0; i < count; ++i) {
        std::unique_ptr<FusedStep> step = self(base).compile(groups[i], fused_nodes[i]);
        if (self(base).device_.context_settings().saves) {
          const CompiledStep& done = step->compiled();
          context_nodes[i] =
              self(base).contexts_.save(extract_step(*done.offer, *done.step, done.number), groups[i], fused_nodes[i]);
        }
        steps[i] = step.release();
      }
    });
  };
  GetCompiledModelCompatibilityInfo = [](OrtEp* base, const OrtGraph*) noexcept {
    return self(base).contexts_.compatibility().c_str();
  };
  GetPreferredDataLayout = [](OrtEp* base, OrtEpDataLayout* layout) noexcept -> OrtStatus* {
    *layout = self(base).device_.profile().layout == Layout::nhwc ? OrtEpDataLayout_NHWC : OrtEpDataLayout_NCHW;
    return nullptr;
  };
  ShouldConvertDataLayoutForOp = [](OrtEp* base, const char* domain, const char* op, OrtEpDataLayout,
                                    int* converts) noexcept -> OrtStatus* {
    const Offer* offer = self(base).offer_.get();
    *converts = *domain == '\0' && offer != nullptr && can_be_channels_last(op, *offer) ? 1 : 0;
    return nullptr;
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
  if (claim_compiled_steps(graph, support)) return;
  ImportedGraph imported = import_graph(host_, graph, name_);
  if (!graph_file_.empty()) {
    if (!imported.is_body) or_throw(append_to_graph_file(graph_file_, std::move(imported.model)));
    return;
  }
  const std::vector<NodeId> top_level = imported.model.main().nodes;
  auto offer = device_.make_offer(imported);
  if (!offer) {
    // An error from here is only logged, and the model runs on the CPU. So claim a node, and fail to compile it.
    postponed_error_ = offer.error();
    const auto free = std::ranges::find_if(top_level, [&](NodeId node) { return !imported.origins[node].taken; });
    if (free == top_level.end()) throw callback_failure(offer.error());
    offer_.reset();
    return fuse({&imported.origins[*free].node, 1}, true, support);
  }

  offer_ = std::move(*offer);
  step_of_node_.clear();
  for (const Step& step : offer_->steps) {
    std::vector<const OrtNode*> nodes;
    for (const NodeId node : step.nodes) {
      nodes.push_back(imported.origins[node].node);
      step_of_node_[imported.origins[node].id] = &step;
    }
    fuse(nodes, true, support);
  }
}

// Of a compiled model, the device takes its own steps and nothing more. Returns whether the model is one.
bool Provider::claim_compiled_steps(const OrtGraph* graph, OrtEpGraphSupportInfo* support) const {
  bool has_steps = false;
  for (const OrtNode* node : host_.list(graph, host_.api.Graph_GetNumNodes, host_.api.Graph_GetNodes)) {
    if (!contexts_.is_own(node)) continue;
    fuse({&node, 1}, false, support);
    has_steps = true;
  }
  return has_steps || contexts_.has_compiled(graph);
}

void Provider::fuse(std::span<const OrtNode* const> nodes, bool takes_constants, OrtEpGraphSupportInfo* support) const {
  const OrtNodeFusionOptions options{.ort_version_supported = ORT_API_VERSION,
                                     .drop_constant_initializers = takes_constants};
  host_.check(host_.ep_api.EpGraphSupportInfo_AddNodesToFuse(support, nodes.data(), nodes.size(), &options));
}

std::unique_ptr<FusedStep> Provider::compile(const OrtGraph* group, const OrtNode* fused_node) {
  if (postponed_error_) device_.give_up({*postponed_error_, false});
  const auto step_of = [&](const OrtNode* node) {
    return step_of_node_[host_.get<std::size_t>(host_.api.Node_GetId, node)];
  };
  const auto nodes = host_.list(group, host_.api.Graph_GetNumNodes, host_.api.Graph_GetNodes);
  if (nodes.size() == 1 && contexts_.is_own(nodes[0])) {
    const auto loaded = std::make_shared<const Offer>(contexts_.load(group, nodes[0]));
    return std::make_unique<FusedStep>(host_, device_, memory_, fused_node, loaded, loaded->steps[0]);
  }
  const Step* step = nodes.empty() ? nullptr : step_of(nodes[0]);
  if (step == nullptr || step->nodes.size() != nodes.size() ||
      !std::ranges::all_of(nodes, [&](const OrtNode* node) { return step_of(node) == step; })) {
    recorder_->breach(fmt::format("unclaimed group: {} nodes to compile are no group of the device's", nodes.size()));
  }
  return std::make_unique<FusedStep>(host_, device_, memory_, fused_node, offer_, *step);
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
