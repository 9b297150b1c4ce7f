#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "drivers_fake/onnxruntime/host.h"
#include "drivers_fake/onnxruntime/recorder.h"

namespace fakenpu {

// The memory of one registered provider. Its addresses are host addresses with high bits set that no process can map,
// so code that reads one without a copy crashes at once.
class DeviceMemory {
 public:
  DeviceMemory(const Host& host, std::string provider, std::uint32_t vendor);

  // What an OrtEpDevice announces: this memory, or the host's.
  const OrtMemoryInfo* info(bool on_device) const { return (on_device ? device_info_ : host_info_).get(); }
  bool is_own(const OrtMemoryInfo* info) const;  // null stands for the host's

  // The readable elements of a tensor, which must be in this memory or in the host's, as `on_device` says.
  // Anything else is a breach; `what` names the tensor in it.
  std::byte* elements(const OrtValue* value, bool on_device, std::string_view what, const Recorder& recorder) const;

  // Its buffers count in the recorder's journal.
  OrtAllocator* create_allocator(bool on_device, std::shared_ptr<Recorder> recorder) const;
  static void release_allocator(OrtAllocator* allocator);
  OrtDataTransferImpl* create_transfer() const;
  // MemcpyFromHost and MemcpyToHost. ONNX Runtime's default ones leave their result in host memory.
  const OrtKernelRegistry* copy_kernels() const { return copy_kernels_.get(); }

 private:
  void add_copy_kernel(bool from_host);

  const Host& host_;
  std::string provider_;
  std::uint32_t vendor_;
  OrtHandle<OrtMemoryInfo> device_info_;
  OrtHandle<OrtMemoryInfo> host_info_;
  OrtHandle<OrtKernelRegistry> copy_kernels_;
};

}  // namespace fakenpu
