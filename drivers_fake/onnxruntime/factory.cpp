// The plugin's entry points. Each registration of the library is one factory with one device.
#include <atomic>
#include <mutex>
#include <vector>

#include "drivers_fake/onnxruntime/provider.h"

namespace fakenpu {
namespace {

// Each registration is a vendor of its own, since ONNX Runtime takes one vendor's devices to share their memory.
std::uint32_t next_vendor() {
  static std::atomic<std::uint16_t> registrations = 0;
  return 0xFA4E0000 | registrations++;
}

class Factory final : public OrtEpFactory {
 public:
  Factory(const Host& host, const char* name)
      : OrtEpFactory{.ort_version_supported = ORT_API_VERSION},
        host_(host),
        name_(name),
        memory_(host_, name_, vendor_) {
    OrtKeyValuePairs* metadata = nullptr;
    host_.api.CreateKeyValuePairs(&metadata);
    const OrtHandle<OrtKeyValuePairs> owned(metadata, {host_.api.ReleaseKeyValuePairs});
    host_.api.AddKeyValuePair(metadata, "is_virtual", "1");
    hardware_ = host_.create(host_.ep_api.ReleaseHardwareDevice, host_.ep_api.CreateHardwareDevice,
                             OrtHardwareDeviceType_NPU, vendor_, 0, vendor_name, metadata);
    describe_itself();
    serve_sessions();
  }

 private:
  static constexpr const char* vendor_name = "fakenpu";

  static Factory& self(OrtEpFactory* base) { return *static_cast<Factory*>(base); }
  static const Factory& self(const OrtEpFactory* base) { return *static_cast<const Factory*>(base); }

  void describe_itself() {
    GetName = [](const OrtEpFactory* base) noexcept { return self(base).name_.c_str(); };
    GetVendor = [](const OrtEpFactory*) noexcept { return vendor_name; };
    GetVendorId = [](const OrtEpFactory* base) noexcept { return self(base).vendor_; };
    GetVersion = [](const OrtEpFactory*) noexcept { return FAKENPU_VERSION; };
    IsStreamAware = [](const OrtEpFactory*) noexcept { return false; };
    ValidateCompiledModelCompatibilityInfo = [](OrtEpFactory*, const OrtHardwareDevice* const*, std::size_t,
                                                const char* info,
                                                OrtCompiledModelCompatibility* verdict) noexcept -> OrtStatus* {
      *verdict = compatibility_of(info);
      return nullptr;
    };
    GetSupportedDevices = [](OrtEpFactory* base, const OrtHardwareDevice* const*, std::size_t, OrtEpDevice** devices,
                             std::size_t capacity, std::size_t* count) noexcept -> OrtStatus* {
      *count = 0;
      if (capacity == 0) return nullptr;
      Factory& factory = self(base);
      OrtStatus* status = factory.host_.ep_api.CreateEpDevice(base, factory.hardware_.get(), nullptr, nullptr, devices);
      if (status == nullptr) factory.device_ = devices[(*count)++];
      return status;
    };
  }

  void serve_sessions() {
    CreateEp = [](OrtEpFactory* base, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const*, std::size_t,
                  const OrtSessionOptions* options, const OrtLogger*, OrtEp** provider) noexcept {
      return self(base).host_.guard([&] { *provider = self(base).create_provider(options); });
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); };
    CreateAllocator = [](OrtEpFactory* base, const OrtMemoryInfo* info, const OrtKeyValuePairs*,
                         OrtAllocator** allocator) noexcept {
      const DeviceMemory& memory = self(base).memory_;
      return self(base).host_.guard([&] { *allocator = memory.create_allocator(memory.is_own(info), nullptr); });
    };
    ReleaseAllocator = [](OrtEpFactory*, OrtAllocator* allocator) noexcept {
      DeviceMemory::release_allocator(allocator);
    };
    CreateDataTransfer = [](OrtEpFactory* base, OrtDataTransferImpl** transfer) noexcept {
      return self(base).host_.guard([&] { *transfer = self(base).memory_.create_transfer(); });
    };
  }

  // ONNX Runtime takes a provider's memory from its device, just after this call. Only now is the profile known, so
  // only now can the device announce it. Provider::create_allocator notices if another session came in between.
  OrtEp* create_provider(const OrtSessionOptions* options) {
    Settings settings = or_throw(read_settings(host_, options, name_));
    const std::scoped_lock lock(mutex_);
    if (settings.profile.device_memory != announces_device_memory_) {
      announces_device_memory_ = settings.profile.device_memory;
      host_.check(host_.ep_api.EpDevice_AddAllocatorInfo(device_, memory_.info(announces_device_memory_)));
    }
    return new Provider(host_, name_, memory_, std::move(settings));
  }

  Host host_;
  std::string name_;
  std::uint32_t vendor_ = next_vendor();
  DeviceMemory memory_;
  OrtHandle<OrtHardwareDevice> hardware_;
  OrtEpDevice* device_ = nullptr;  // owned by ONNX Runtime
  std::mutex mutex_;
  bool announces_device_memory_ = false;
};

// ONNX Runtime lets a library be unregistered while sessions and tensors still use its factory. A Python program
// cannot tell when the last of them goes, so a factory, which is small, is never freed.
void retire(OrtEpFactory* factory) {
  static std::mutex mutex;
  static auto& retired = *new std::vector<OrtEpFactory*>;  // where a leak checker finds them
  const std::scoped_lock lock(mutex);
  retired.push_back(factory);
}

}  // namespace
}  // namespace fakenpu

extern "C" [[gnu::visibility("default")]] OrtStatus* CreateEpFactories(const char* name, const OrtApiBase* base,
                                                                       const OrtLogger* /*logger*/,
                                                                       OrtEpFactory** factories, std::size_t capacity,
                                                                       std::size_t* count) noexcept {
  *count = 0;
  const OrtApi* api = base->GetApi(ORT_API_VERSION);
  if (api == nullptr)
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "the fakenpu plugin needs ONNX Runtime 1.24 or later");
  const fakenpu::Host host(*api);
  return host.guard([&] {
    if (capacity == 0) return;
    factories[0] = new fakenpu::Factory(host, name);
    *count = 1;
  });
}

extern "C" [[gnu::visibility("default")]] OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) noexcept {
  fakenpu::retire(factory);
  return nullptr;
}
