// A plugin provider that computes Neg on float32, with a fault that its option `fault` chooses:
//   groups (the default)  puts every Neg into one group, whatever lies between them
//   inexact               is off by a twentieth
//   crash, hang           in GetCapability, once it sees a Neg
//   chatty                is right, but logs a warning about GetCapability, as real providers do
//   shared                keeps its results in one buffer, which concurrent runs then share
//   none
// With FAULTY_PROVIDER_VIRTUAL set, it offers its device only where virtual ones are allowed.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <vector>

#include "drivers_fake/onnxruntime/host.h"

namespace fakenpu {
namespace {

std::string name_of(const Host& host, const OrtValueInfo* value) {
  return host.get<const char*>(host.api.GetValueInfoName, value);
}

auto inputs_of(const Host& host, const OrtNode* node) {
  return host.list(node, host.api.Node_GetNumInputs, host.api.Node_GetInputs);
}

auto outputs_of(const Host& host, const OrtNode* node) {
  return host.list(node, host.api.Node_GetNumOutputs, host.api.Node_GetOutputs);
}

// Each output of a group is one of its inputs times a factor.
struct Kernel : OrtNodeComputeInfo {
  struct Term {
    std::size_t input;
    float factor;
  };

  Kernel(const Host& runtime, const OrtGraph* group, const OrtNode* fused, float factor, bool shares)
      : OrtNodeComputeInfo{ORT_API_VERSION}, host(runtime), shares_buffer(shares) {
    std::map<std::string, Term> terms;
    for (const OrtValueInfo* input : inputs_of(host, fused)) terms.emplace(name_of(host, input), Term{terms.size(), 1});
    for (const OrtNode* node : host.list(group, host.api.Graph_GetNumNodes, host.api.Graph_GetNodes)) {
      const Term operand = terms.at(name_of(host, inputs_of(host, node)[0]));
      terms[name_of(host, outputs_of(host, node)[0])] = {operand.input, operand.factor * factor};
    }
    for (const OrtValueInfo* output : outputs_of(host, fused)) outputs.push_back(terms.at(name_of(host, output)));
    CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void**) -> OrtStatus* { return nullptr; };
    ReleaseState = [](OrtNodeComputeInfo*, void*) {};
    Compute = [](OrtNodeComputeInfo* base, void*, OrtKernelContext* context) {
      const auto& self = *static_cast<Kernel*>(base);
      return self.host.guard([&] { self.compute(context); });
    };
  }

  void compute(OrtKernelContext* context) const {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto* input = host.get<const OrtValue*>(host.api.KernelContext_GetInput, context, outputs[i].input);
      const Tensor from = or_throw(from_ort_value(host.api, input));
      std::vector<float> own;
      std::vector<float>& results = shares_buffer ? shared : own;
      results.resize(std::max(results.size(), from.size()));
      std::ranges::transform(from.as<float>(), results.begin(), [&](float value) { return value * outputs[i].factor; });
      auto* output =
          host.get<OrtValue*>(host.api.KernelContext_GetOutput, context, i, from.shape().data(), from.rank());
      auto* to = static_cast<float*>(host.get<void*>(host.api.GetTensorMutableData, output));
      std::copy_n(results.begin(), from.size(), to);
    }
  }

  const Host& host;
  bool shares_buffer;
  mutable std::vector<float> shared;
  std::vector<Term> outputs;
};

struct Provider : OrtEp {
  Provider(const Host& runtime, const OrtLogger* log, std::string chosen)
      : OrtEp{ORT_API_VERSION}, host(runtime), logger(log), fault(std::move(chosen)) {
    GetName = [](const OrtEp*) noexcept { return "Faulty"; };
    GetCapability = [](OrtEp* base, const OrtGraph* graph, OrtEpGraphSupportInfo* support) noexcept {
      const auto& self = *static_cast<Provider*>(base);
      return self.host.guard([&] { self.claim(graph, support); });
    };
    Compile = [](OrtEp* base, const OrtGraph** groups, const OrtNode** fused, std::size_t count,
                 OrtNodeComputeInfo** kernels, OrtNode**) noexcept {
      const auto& self = *static_cast<Provider*>(base);
      const float factor = self.fault == "inexact" ? -1.05F : -1;
      return self.host.guard([&] {
        for (std::size_t i = 0; i < count; ++i)
          kernels[i] = new Kernel(self.host, groups[i], fused[i], factor, self.fault == "shared");
      });
    };
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** kernels, std::size_t count) noexcept {
      for (std::size_t i = 0; i < count; ++i) delete static_cast<Kernel*>(kernels[i]);
    };
  }

  bool takes(const OrtNode* node) const {
    if (host.get<const char*>(host.api.Node_GetOperatorType, node) != std::string_view("Neg")) return false;
    const auto* type = host.get<const OrtTypeInfo*>(host.api.GetValueInfoTypeInfo, inputs_of(host, node)[0]);
    return or_throw(from_ort_type(host.api, type)).dtype == DType::float32;
  }

  void claim(const OrtGraph* graph, OrtEpGraphSupportInfo* support) const {
    std::vector nodes(std::from_range, host.list(graph, host.api.Graph_GetNumNodes, host.api.Graph_GetNodes));
    std::erase_if(nodes, [&](const OrtNode* node) { return !takes(node); });
    if (nodes.empty()) return;
    if (fault == "chatty") {
      host.check(host.api.Logger_LogMessage(logger, ORT_LOGGING_LEVEL_WARNING, "GetCapability made several partitions",
                                            __FILE__, __LINE__, "claim"));
    }
    if (fault == "crash") std::abort();
    while (fault == "hang") ::pause();
    const std::size_t group_size = fault == "groups" ? nodes.size() : 1;
    for (std::size_t i = 0; i < nodes.size(); i += group_size) {
      host.check(host.ep_api.EpGraphSupportInfo_AddNodesToFuse(support, &nodes[i], group_size, nullptr));
    }
  }

  const Host& host;
  const OrtLogger* logger;
  std::string fault;
};

struct Factory : OrtEpFactory {
  explicit Factory(const OrtApi& api) : OrtEpFactory{ORT_API_VERSION}, host(api) {
    GetName = GetVendor = [](const OrtEpFactory*) noexcept { return "Faulty"; };
    GetVersion = [](const OrtEpFactory*) noexcept { return "1.0.0"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return std::uint32_t{1}; };
    GetSupportedDevices = [](OrtEpFactory* base, const OrtHardwareDevice* const* hardware, std::size_t,
                             OrtEpDevice** devices, std::size_t, std::size_t* count) noexcept {
      const auto& self = *static_cast<Factory*>(base);
      return self.host.guard([&] {
        *count = std::getenv("FAULTY_PROVIDER_VIRTUAL") == nullptr || self.allows_virtual_devices() ? 1 : 0;
        if (*count > 0) self.host.check(self.host.ep_api.CreateEpDevice(base, hardware[0], nullptr, nullptr, devices));
      });
    };
    CreateEp = [](OrtEpFactory* base, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const*, std::size_t,
                  const OrtSessionOptions* options, const OrtLogger* logger, OrtEp** provider) noexcept {
      const auto& self = *static_cast<Factory*>(base);
      return self.host.guard([&] { *provider = new Provider(self.host, logger, self.fault_in(options)); });
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };
    CreateDataTransfer = [](OrtEpFactory*, OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
      *transfer = nullptr;
      return nullptr;
    };
  }

  bool allows_virtual_devices() const {
    const auto config = host.create(host.api.ReleaseKeyValuePairs, host.ep_api.GetEnvConfigEntries);
    return host.api.GetKeyValue(config.get(), "allow_virtual_devices") != nullptr;
  }

  std::string fault_in(const OrtSessionOptions* options) const {
    const auto config = host.create(host.api.ReleaseKeyValuePairs, host.api.GetSessionOptionsConfigEntries, options);
    const char* given = host.api.GetKeyValue(config.get(), "ep.faulty.fault");
    const std::string fault = given != nullptr ? given : "groups";
    if (std::ranges::contains(std::array{"groups", "inexact", "crash", "hang", "chatty", "shared", "none"}, fault))
      return fault;
    throw CallbackFailure(ORT_INVALID_ARGUMENT, "no such fault: " + fault);
  }

  Host host;
};

}  // namespace
}  // namespace fakenpu

extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(const char* /*name*/, const OrtApiBase* base,
                                                                       const OrtLogger* /*logger*/,
                                                                       OrtEpFactory** factories,
                                                                       std::size_t /*capacity*/, std::size_t* count) {
  factories[0] = new fakenpu::Factory(*base->GetApi(ORT_API_VERSION));
  *count = 1;
  return nullptr;
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) {
  delete static_cast<fakenpu::Factory*>(factory);
  return nullptr;
}
