#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "drivers_fake/onnxruntime/context_nodes.h"
#include "drivers_fake/onnxruntime/device.h"
#include "drivers_fake/onnxruntime/fused_step.h"
#include "drivers_fake/onnxruntime/memory.h"

namespace fakenpu {

// The execution provider of one session: ONNX Runtime's callbacks, passed on to a Device.
class Provider final : public OrtEp {
 public:
  Provider(const Host& host, const std::string& name, const DeviceMemory& memory, Settings settings);

 private:
  void claim(const OrtGraph* graph, OrtEpGraphSupportInfo* support);
  bool claim_compiled_steps(const OrtGraph* graph, OrtEpGraphSupportInfo* support) const;
  void fuse(std::span<const OrtNode* const> nodes, bool takes_constants, OrtEpGraphSupportInfo* support) const;
  std::unique_ptr<FusedStep> compile(const OrtGraph* group, const OrtNode* fused_node);
  OrtAllocator* create_allocator(const OrtMemoryInfo* info);

  const Host& host_;
  std::string name_;
  const DeviceMemory& memory_;
  std::string graph_file_;
  std::shared_ptr<Recorder> recorder_;
  Device device_;
  ContextNodes contexts_;
  // ONNX Runtime compiles the groups of a graph before it asks about another.
  std::shared_ptr<const Offer> offer_;
  std::map<std::size_t, const Step*> step_of_node_;  // by ONNX Runtime's id
  std::optional<Error> postponed_error_;
};

}  // namespace fakenpu
