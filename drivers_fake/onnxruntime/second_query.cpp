#include "drivers_fake/onnxruntime/second_query.h"

#include <algorithm>
#include <string>

#include "drivers_fake/log.h"
#include "drivers_fake/onnxruntime/channels_last.h"

namespace fakenpu {
bool has_promises(const ImportedGraph& graph) {
  return std::ranges::contains(graph.origins, true, &ImportedGraph::Origin::promised);
}

FirstQuery::FirstQuery(const ImportedGraph& graph, const Offer& offer, DeviceId device, const Claims& claims)
    : has_claimed_(!offer.steps.empty()) {
  const Refusal by_heuristic{"cost", "the heuristic left it to the CPU"};
  for (const NodeId node : offer.program.model.main().nodes)
    left_[graph.origins[node].id] = claims.refusal(device, node).value_or(by_heuristic);
}

std::vector<NodeId> FirstQuery::keep_promises(const ImportedGraph& graph, const Model& model, const Profile& profile,
                                              DeviceId device, Claims& claims) const {
  std::vector<NodeId> kept;
  const auto has_failed = [](const std::optional<Refusal>& refusal) { return refusal && refusal->rule == "query"; };
  if (!has_promises(graph) || std::ranges::any_of(claims.answers[device].refusals, has_failed)) return kept;
  for (const NodeId id : model.main().nodes) {
    const ImportedGraph::Origin& origin = graph.origins[id];
    const Node& node = model.nodes[id];
    std::optional<Refusal>& refusal = claims.answers[device].refusals[claims.position[id]];
    if (!origin.promised) {
      if (const auto before = left_.find(origin.id); before != left_.end()) refusal = before->second;
    } else if (is_channels_last(node) && std::ranges::contains(profile.except_nhwc, node.op)) {
      refusal = Refusal{"except_nhwc", node.op + " is not supported with channels last"};
    } else if (origin.obstacle.empty()) {
      refusal.reset();
      kept.push_back(id);
    }
  }
  std::erase_if(claims.whole_groups,
                [&](const std::vector<NodeId>& group) { return !claims.claims_all(device, group); });
  claims.host_is_last_resort = true;
  return kept;
}

bool name_broken_promises(const ImportedGraph& graph, DeviceId device, Claims& claims) {
  bool has_any = false;
  for (std::size_t i = 0; i < claims.nodes.size(); ++i) {
    std::optional<Refusal>& refusal = claims.answers[device].refusals[i];
    if (!refusal || !graph.origins[claims.nodes[i]].promised) continue;
    refusal->rule = layout_rule;
    has_any = true;
  }
  return has_any;
}

}  // namespace fakenpu
