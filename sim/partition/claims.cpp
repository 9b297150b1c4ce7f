#include "sim/partition/claims.h"

#include <algorithm>

#include "sim/driver/replies.h"
#include "sim/graph/walk.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

bool is_usable(const Drivers& drivers, DeviceId device, const Options& options) {
  if (device == host_of(drivers)) return options.host_cpu;
  const bool is_cpu = drivers[device]->info().kind == DeviceKind::cpu;
  return options.cpu_devices != (is_cpu ? CpuDevices::disabled : CpuDevices::only);
}

Claims::Answer ask(Driver& driver, const Query& query) {
  QueryReply reply = driver.query(query);
  const auto nonsense = nonsense_in(reply, query);
  if (nonsense) reply.message = "a bad reply: " + *nonsense;
  if (nonsense || reply.status != DriverStatus::ok) {
    reply.refusals.assign(query.nodes.size(), Refusal{"query", "the query failed: " + reply.message});
  }
  auto refusals = std::move(reply.refusals);
  return {.usable = true, .reply = std::move(reply), .refusals = std::move(refusals)};
}

void refuse_groups_whole(const Program& program, const Claims& claims, Claims::Answer& answer) {
  const auto refusal = [&](NodeId node) -> std::optional<Refusal>& { return answer.refusals[claims.position[node]]; };
  for (const std::vector<NodeId>& group : program.quantised_groups) {
    const auto refused = std::ranges::find_if(group, [&](NodeId node) { return refusal(node).has_value(); });
    if (refused == group.end()) continue;
    const Refusal of_group{"quantised_group",
                           "it goes with " + describe(program.model, *refused) + ", which is refused"};
    for (const NodeId node : group) {
      if (!refusal(node)) refusal(node) = of_group;
    }
  }
}

}  // namespace

bool Claims::claims_all(DeviceId device, std::span<const NodeId> wanted) const {
  return answers[device].usable &&
         std::ranges::none_of(wanted, [&](NodeId node) { return refusal(device, node).has_value(); });
}

Claims ask_devices(const Program& program, const Drivers& drivers, const Options& options) {
  Claims claims;
  claims.nodes = planned_nodes(program.model);
  claims.position.resize(program.model.nodes.size());
  for (std::uint32_t i = 0; i < claims.nodes.size(); ++i) claims.position[claims.nodes[i]] = i;

  claims.answers.resize(drivers.size());
  for (const DeviceId device : drivers.ids()) {
    if (!is_usable(drivers, device, options)) continue;
    claims.answers[device] =
        ask(*drivers[device], {program.model, program.facts, claims.nodes, program.quantised_groups});
    refuse_groups_whole(program, claims, claims.answers[device]);
    claims.ranking.push_back(device);
  }
  std::ranges::sort(claims.ranking, {},
                    [&](DeviceId device) { return std::pair(drivers[device]->info().cost.compute, device); });
  return claims;
}

}  // namespace fakenpu
