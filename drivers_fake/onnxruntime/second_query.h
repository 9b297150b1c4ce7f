#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "drivers_fake/onnxruntime/graph_import.h"
#include "drivers_fake/onnxruntime/offer.h"
#include "drivers_fake/profile/profile.h"
#include "sim/partition/claims.h"

// ONNX Runtime asks a channels-last device twice about each graph. In between it converts the nodes that the device
// claimed, and moves the new transposes through the graph. It cannot undo that, so the first claims are promises.
namespace fakenpu {

// What a device remembers of its first answer.
class FirstQuery {
 public:
  FirstQuery() = default;
  FirstQuery(const ImportedGraph& graph, const Offer& offer, DeviceId device, const Claims& claims);

  bool has_claimed() const { return has_claimed_; }

  // A profile's rules are about channels first, so they judge only the new nodes. Every other node gets the answer that
  // it had, unless the query failed or `except_nhwc` names it. Returns the promised nodes that are claimed again.
  std::vector<NodeId> keep_promises(const ImportedGraph& graph, const Model& model, const Profile& profile,
                                    DeviceId device, Claims& claims) const;

 private:
  bool has_claimed_ = false;
  std::map<std::size_t, Refusal> left_;  // by ONNX Runtime's id of the node
};

bool has_promises(const ImportedGraph& graph);

// Gives the rule `layout` to each promised node that is refused, and returns whether there is one.
bool name_broken_promises(const ImportedGraph& graph, DeviceId device, Claims& claims);

}  // namespace fakenpu
