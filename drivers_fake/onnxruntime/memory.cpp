#include "drivers_fake/onnxruntime/memory.h"

#include <fmt/format.h>

#include <cstring>
#include <new>

#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

constexpr std::align_val_t alignment{64};
// Above every user address, and below the top byte, which AArch64 ignores.
constexpr int tag_shift = 48;
constexpr std::uintptr_t tag_mask = std::uintptr_t{0x7F} << tag_shift;

std::uintptr_t tag_of(std::uint32_t vendor) { return std::uintptr_t{0x40 | (vendor & 0x3F)} << tag_shift; }
std::uintptr_t tag_in(const void* address) { return reinterpret_cast<std::uintptr_t>(address) & tag_mask; }

std::byte* with_tag(const void* address, std::uintptr_t tag) {
  return reinterpret_cast<std::byte*>((reinterpret_cast<std::uintptr_t>(address) & ~tag_mask) | tag);
}

bool is_host(const Host& host, const OrtMemoryDevice* memory) {
  return host.ep_api.MemoryDevice_GetDeviceType(memory) == OrtMemoryInfoDeviceType_CPU;
}

struct Allocator final : OrtAllocator {
  Allocator(const OrtMemoryInfo* memory, std::uintptr_t address_tag, std::shared_ptr<Recorder> shared)
      : OrtAllocator{
            .version = ORT_API_VERSION, .Alloc = allocate, .Free = release, .Info = describe, .Reserve = allocate},
        info(memory),
        tag(address_tag),
        recorder(std::move(shared)) {}

  static void* allocate(OrtAllocator* base, std::size_t size) noexcept {
    const auto& self = *static_cast<Allocator*>(base);
    void* bytes = size == 0 ? nullptr : ::operator new(size, alignment, std::nothrow);
    if (bytes == nullptr) return nullptr;
    if (self.recorder) ++self.recorder->journal.buffers_alive;
    return with_tag(bytes, self.tag);
  }

  static void release(OrtAllocator* base, void* address) noexcept {
    const auto& self = *static_cast<Allocator*>(base);
    if (address == nullptr) return;
    if (self.recorder) --self.recorder->journal.buffers_alive;
    ::operator delete(with_tag(address, 0), alignment);
  }

  static const OrtMemoryInfo* describe(const OrtAllocator* base) noexcept {
    return static_cast<const Allocator*>(base)->info;
  }

  const OrtMemoryInfo* info;
  std::uintptr_t tag;
  std::shared_ptr<Recorder> recorder;
};

// Fails if an address is not in the memory that ONNX Runtime says it is.
void copy_tensor(const Host& host, const OrtValue* from, OrtValue* to) {
  const auto readable = [&](const OrtValue* value) {
    const void* address = host.get<const void*>(host.api.GetTensorData, value);
    const OrtMemoryDevice* memory = host.ep_api.Value_GetMemoryDevice(value);
    if (tag_in(address) != (is_host(host, memory) ? 0 : tag_of(host.ep_api.MemoryDevice_GetVendorId(memory)))) {
      throw CallbackFailure(ORT_FAIL, "a tensor to copy is not in the memory that it claims to be in");
    }
    return with_tag(address, 0);
  };
  const auto size = host.get<std::size_t>(host.api.GetTensorSizeInBytes, from);
  if (size != host.get<std::size_t>(host.api.GetTensorSizeInBytes, to)) {
    throw CallbackFailure(ORT_FAIL, "the two tensors of a copy differ in size");
  }
  if (size != 0) std::memmove(readable(to), readable(from), size);
}

// Between the host and one device, or within that device.
struct Transfer final : OrtDataTransferImpl {
  Transfer(const Host& plugin_host, std::uint32_t own_vendor)
      : OrtDataTransferImpl{ORT_API_VERSION, release, can_copy, copy}, host(plugin_host), vendor(own_vendor) {}

  static void release(OrtDataTransferImpl* base) noexcept { delete static_cast<Transfer*>(base); }

  static bool can_copy(const OrtDataTransferImpl* base, const OrtMemoryDevice* from,
                       const OrtMemoryDevice* to) noexcept {
    const auto& self = *static_cast<const Transfer*>(base);
    const auto is_own = [&](const OrtMemoryDevice* memory) {
      return self.host.ep_api.MemoryDevice_GetVendorId(memory) == self.vendor;
    };
    // Fakes can also reach each other, as peers on one bus do.
    const auto is_reachable = [&](const OrtMemoryDevice* memory) {
      return is_host(self.host, memory) || self.host.ep_api.MemoryDevice_GetVendorId(memory) >> 16 == self.vendor >> 16;
    };
    return (is_own(from) && is_reachable(to)) || (is_own(to) && is_reachable(from));
  }

  static OrtStatus* copy(OrtDataTransferImpl* base, const OrtValue** from, OrtValue** to, OrtSyncStream** /*streams*/,
                         std::size_t count) noexcept {
    const Host& host = static_cast<Transfer*>(base)->host;
    return host.guard([&] {
      for (std::size_t i = 0; i < count; ++i) copy_tensor(host, from[i], to[i]);
    });
  }

  Host host;
  std::uint32_t vendor;
};

struct CopyKernel final : OrtKernelImpl {
  explicit CopyKernel(const Host& plugin_host)
      : OrtKernelImpl{.ort_version_supported = ORT_API_VERSION, .Compute = compute, .Release = release},
        host(plugin_host) {}

  static OrtStatus* create(void* state, const OrtKernelInfo* /*info*/, OrtKernelImpl** kernel) noexcept {
    const Host& host = *static_cast<const Host*>(state);
    return host.guard([&] { *kernel = new CopyKernel(host); });
  }

  static OrtStatus* compute(OrtKernelImpl* base, OrtKernelContext* context) noexcept {
    const Host& host = static_cast<CopyKernel*>(base)->host;
    return host.guard([&] {
      const auto* from = host.get<const OrtValue*>(host.api.KernelContext_GetInput, context, 0);
      const Shape shape = host.outline(from).shape();
      copy_tensor(host, from,
                  host.get<OrtValue*>(host.api.KernelContext_GetOutput, context, 0, shape.data(), shape.size()));
    });
  }

  static void release(OrtKernelImpl* base) noexcept { delete static_cast<CopyKernel*>(base); }

  Host host;
};

}  // namespace

DeviceMemory::DeviceMemory(const Host& host, std::string provider, std::uint32_t vendor)
    : host_(host),
      provider_(std::move(provider)),
      vendor_(vendor),
      device_info_(host.create(host.api.ReleaseMemoryInfo, host.api.CreateMemoryInfo_V2, provider_.c_str(),
                               OrtMemoryInfoDeviceType_NPU, vendor, 0, OrtDeviceMemoryType_DEFAULT, 0,
                               OrtDeviceAllocator)),
      host_info_(
          host.create(host.api.ReleaseMemoryInfo, host.api.CreateCpuMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault)),
      copy_kernels_(host.create(host.ep_api.ReleaseKernelRegistry, host.ep_api.CreateKernelRegistry)) {
  add_copy_kernel(true);
  add_copy_kernel(false);
}

void DeviceMemory::add_copy_kernel(bool from_host) {
  const OrtEpApi& api = host_.ep_api;
  std::vector<const OrtDataType*> types;
  for (int i = 1; dtype_numbered(i) != DType::undefined; ++i) {
    const OrtDataType* type = nullptr;
    const bool known = host_.succeeds(api.GetTensorDataType(static_cast<ONNXTensorElementDataType>(i), &type));
    if (known && static_cast<DType>(i) != DType::string) types.push_back(type);
  }

  const auto owned_builder = host_.create(api.ReleaseKernelDefBuilder, api.CreateKernelDefBuilder);
  OrtKernelDefBuilder* builder = owned_builder.get();
  host_.check(api.KernelDefBuilder_SetOperatorType(builder, from_host ? "MemcpyFromHost" : "MemcpyToHost"));
  host_.check(api.KernelDefBuilder_SetDomain(builder, ""));
  host_.check(api.KernelDefBuilder_SetSinceVersion(builder, 1, 1));
  host_.check(api.KernelDefBuilder_SetExecutionProvider(builder, provider_.c_str()));
  host_.check(from_host ? api.KernelDefBuilder_SetInputMemType(builder, 0, OrtMemTypeCPUInput)
                        : api.KernelDefBuilder_SetOutputMemType(builder, 0, OrtMemTypeCPUOutput));
  host_.check(api.KernelDefBuilder_AddTypeConstraint(builder, "T", types.data(), types.size()));
  const auto definition = host_.create(api.ReleaseKernelDef, api.KernelDefBuilder_Build, builder);
  host_.check(api.KernelRegistry_AddKernel(copy_kernels_.get(), definition.get(), CopyKernel::create,
                                           const_cast<Host*>(&host_)));
}

bool DeviceMemory::is_own(const OrtMemoryInfo* info) const {
  return info != nullptr && host_.api.MemoryInfoGetVendorId(info) == vendor_;
}

std::byte* DeviceMemory::elements(const OrtValue* value, bool on_device, std::string_view what,
                                  const Recorder& recorder) const {
  const void* address = host_.get<const void*>(host_.api.GetTensorData, value);
  const std::uintptr_t tag = tag_in(address);
  const bool is_empty = host_.get<std::size_t>(host_.api.GetTensorSizeInBytes, value) == 0;
  if (!is_empty && tag != (on_device ? tag_of(vendor_) : 0)) {
    recorder.breach(fmt::format("wrong memory: \"{}\" is in {} memory, not in {}", what,
                                tag == 0 ? "host" : "another device's", on_device ? "the device's own" : "the host's"));
  }
  return with_tag(address, 0);
}

OrtAllocator* DeviceMemory::create_allocator(bool on_device, std::shared_ptr<Recorder> recorder) const {
  return on_device ? new Allocator(info(true), tag_of(vendor_), std::move(recorder))
                   : new Allocator(info(false), 0, nullptr);
}

void DeviceMemory::release_allocator(OrtAllocator* allocator) { delete static_cast<Allocator*>(allocator); }

OrtDataTransferImpl* DeviceMemory::create_transfer() const { return new Transfer(host_, vendor_); }

}  // namespace fakenpu
