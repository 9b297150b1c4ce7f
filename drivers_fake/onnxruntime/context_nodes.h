#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "drivers_fake/onnxruntime/host.h"
#include "drivers_fake/onnxruntime/offer.h"
#include "drivers_fake/onnxruntime/recorder.h"
#include "drivers_fake/onnxruntime/settings.h"

namespace fakenpu {

// The EPContext nodes of one provider. Each holds one compiled step, its context, or names a file that does.
class ContextNodes {
 public:
  // All of these must outlive it.
  ContextNodes(const Host& host, const std::string& provider, const Profile& profile, const ContextSettings& settings,
               const Recorder& recorder);

  // What ONNX Runtime notes in a compiled model's metadata: the version and the device. Empty unless the session saves.
  const std::string& compatibility() const { return compatibility_; }
  // Whether that note says that this device has already had its pick of the model.
  bool has_compiled(const OrtGraph* graph) const;
  bool is_own(const OrtNode* node) const;

  // The caller owns the new node.
  OrtNode* save(Offer step, const OrtGraph* group, const OrtNode* fused_node) const;
  // A context that is missing, damaged, or of another version or profile is ORT_INVALID_GRAPH.
  Offer load(const OrtGraph* group, const OrtNode* node) const;

 private:
  std::string read_beside(const OrtGraph* group, const std::string& file) const;
  std::string write_beside(const OrtGraph* group, int step, std::string_view context) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  const Host& host_;
  const std::string& provider_;
  const Profile& profile_;
  const ContextSettings& settings_;
  const Recorder& recorder_;
  std::string compatibility_;
};

// Why no EPContext node can stand for the step, if none can. `unread` has the results of dead nodes.
std::optional<std::string> obstacle_to_saving(const Program& program, const Step& step,
                                              std::span<const ValueId> unread);

// By the version alone, since ONNX Runtime asks this outside any session, and so of no profile.
OrtCompiledModelCompatibility compatibility_of(std::string_view note);

}  // namespace fakenpu
