#include "sim/partition/claims.h"

#include <algorithm>
#include <utility>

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
  auto unfused = std::move(reply.unfused);
  unfused.resize(query.quantised_groups.size());
  auto refusals = std::move(reply.refusals);
  return {.usable = true, .reply = std::move(reply), .refusals = std::move(refusals), .unfused = std::move(unfused)};
}

void refuse_group_whole(const Model& model, std::span<const NodeId> group, DeviceId device, Claims& claims) {
  const auto refused =
      std::ranges::find_if(group, [&](NodeId node) { return claims.refusal(device, node).has_value(); });
  if (refused == group.end()) return;
  const Refusal of_group{"quantised_group", "it goes with " + describe(model, *refused) + ", which is refused"};
  for (const NodeId node : group) {
    std::optional<Refusal>& refusal = claims.answers[device].refusals[claims.position[node]];
    if (!refusal) refusal = of_group;
  }
}

template <class Predicate>
bool is_parted(std::span<const NodeId> group, const Claims& claims, Predicate takes_singly) {
  const auto takes = [&](DeviceId device, NodeId node) {
    return takes_singly(device) && !claims.refusal(device, node);
  };
  const auto has_a_taker = [&](NodeId node) {
    return std::ranges::any_of(claims.ranking, [&](DeviceId device) { return takes(device, node); });
  };
  for (const DeviceId device : claims.ranking) {
    if (claims.claims_all(device, group)) return false;
    if (std::ranges::any_of(group, [&](NodeId node) { return takes(device, node); }))
      return std::ranges::all_of(group, has_a_taker);
  }
  return false;
}

void settle_groups(const Program& program, DeviceId host, Claims& claims) {
  for (std::size_t i = 0; i < program.quantised_groups.size(); ++i) {
    const std::vector<NodeId>& group = program.quantised_groups[i];
    const auto takes_singly = [&](DeviceId device) { return device == host || claims.answers[device].unfused[i]; };
    const bool parted = is_parted(group, claims, takes_singly);
    if (!parted) claims.whole_groups.push_back(group);
    for (const DeviceId device : claims.ranking) {
      if (parted && takes_singly(device)) continue;
      std::vector<NodeId> claimed = parted ? group : std::vector<NodeId>();
      std::erase_if(claimed, [&](NodeId node) { return claims.refusal(device, node).has_value(); });
      if (!claimed.empty())
        claims.withdraw(device, claimed, {"parted_group", "a better device takes a part of its quantised group"});
      refuse_group_whole(program.model, group, device, claims);
    }
  }
}

}  // namespace

bool Claims::claims_all(DeviceId device, std::span<const NodeId> wanted) const {
  return answers[device].usable &&
         std::ranges::none_of(wanted, [&](NodeId node) { return refusal(device, node).has_value(); });
}

void Claims::withdraw(DeviceId device, std::span<const NodeId> claimed, const Refusal& refusal) {
  for (const NodeId node : claimed) answers[device].refusals[position[node]] = refusal;
  withdrawals.push_back({device, refusal.rule, {claimed.begin(), claimed.end()}});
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
    claims.ranking.push_back(device);
  }
  std::ranges::sort(claims.ranking, {},
                    [&](DeviceId device) { return std::pair(drivers[device]->info().cost.compute, device); });
  settle_groups(program, host_of(drivers), claims);
  return claims;
}

}  // namespace fakenpu
