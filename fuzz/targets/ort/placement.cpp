#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "fuzz/targets/ort/audit.h"

namespace fakenpu {
namespace {

using Judgement = std::optional<Finding>;
using Group = std::vector<std::string>;

Group sorted(Group group) {
  std::ranges::sort(group);
  return group;
}

// ONNX Runtime only logs why it drops a provider's claims.
const std::string* complaint_about_claims(const Trial& trial) {
  const auto found = std::ranges::find_if(trial.log, [](const std::string& line) {
    return line.contains("GetCapability") || line.contains("Failed to create OrtGraph");
  });
  return found != trial.log.end() ? &*found : nullptr;
}

Judgement claims_accepted(const Trial& trial) {
  const std::string* complaint = complaint_about_claims(trial);
  if (complaint == nullptr) return std::nullopt;
  const bool is_error = complaint->contains("failed with error");
  return Finding{"valid-plan", "ONNX Runtime dropped the provider's claims: " + *complaint,
                 is_error ? "query failed" : "dropped claims"};
}

Judgement groups_compiled(const std::vector<Record>& records, const std::string& provider) {
  std::multiset<Group> compiled;
  for (const Record& record : records) {
    if (record.provider == provider && record.kind == RecordKind::compile) compiled.insert(sorted(record.nodes));
  }
  for (const Record& record : records) {
    if (record.provider != provider) continue;
    for (const Group& group : record.groups) {
      const auto found = compiled.find(sorted(group));
      if (found == compiled.end()) {
        return Finding{"offloaded", fmt::format("\"{}\" claimed {} as a group, but never got it", record.device, group),
                       "dropped group"};
      }
      compiled.erase(found);
    }
  }
  if (compiled.empty()) return std::nullopt;
  return Finding{"bounded-work",
                 fmt::format("{} compiled {} more often than it claimed it", provider, *compiled.begin()),
                 "compiled twice"};
}

// Only `cost` may leave a node that the cheapest device claims.
Judgement claims_grouped(const AuditCase& judged, const Profile& fake, const std::string& provider) {
  const bool must_take =
      !judged.scenario.options.host_cpu || (judged.scenario.heuristic != "cost" && fake.cost.compute <= 1);
  for (const Record& record : judged.trial.creation.records) {
    if (record.provider != provider || record.kind != RecordKind::query) continue;
    Group grouped;
    for (const Group& group : record.groups) grouped.append_range(group);
    const Group claimed = sorted(record.nodes);
    grouped = sorted(std::move(grouped));
    if (!std::ranges::includes(claimed, grouped)) {
      return Finding{"valid-plan", fmt::format("\"{}\" claims {}, but its groups hold {}", fake.name, claimed, grouped),
                     "unclaimed node"};
    }
    if (must_take && grouped.size() != claimed.size()) {
      return Finding{"offloaded",
                     fmt::format("\"{}\" claims {}, but its groups hold only {}", fake.name, claimed, grouped),
                     "left behind"};
    }
  }
  return std::nullopt;
}

// Nodes that ONNX Runtime made itself can be nameless in its report, and are then only counted.
Judgement report_agrees(const Trial& trial, const std::string& provider) {
  Group compiled;
  Group reported;
  for (const Record& record : trial.creation.records) {
    if (record.provider == provider && record.kind == RecordKind::compile) compiled.append_range(record.nodes);
  }
  for (const PlacedStep& part : trial.assignment) {
    if (part.device == provider) reported.append_range(part.nodes);
  }
  const bool as_many = reported.size() == compiled.size();
  std::erase(reported, "");
  if (as_many && std::ranges::includes(sorted(compiled), sorted(reported))) return std::nullopt;
  return Finding{"valid-plan",
                 fmt::format("{} compiled {}, but ONNX Runtime reports {} on it", provider, compiled, reported),
                 "wrong report"};
}

Judgement host_cpu_unused(const AuditCase& judged) {
  for (const PlacedStep& part : judged.trial.assignment) {
    if (judged.scenario.options.host_cpu || part.device != cpu_provider) continue;
    return Finding{"cpu-mode", fmt::format("the host CPU is off, but has {}", part.nodes), "host used"};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Finding> audit_placement(const AuditCase& judged) {
  std::vector<Finding> findings;
  const auto note = [&](Judgement finding) {
    if (finding) findings.push_back(std::move(*finding));
  };
  note(claims_accepted(judged.trial));
  if (!findings.empty() || judged.trial.creation.error) return findings;
  note(host_cpu_unused(judged));
  for (std::size_t i = 0; i < judged.fakes.size(); ++i) {
    note(claims_grouped(judged, *judged.fakes[i], provider_name(i)));
    note(groups_compiled(judged.trial.creation.records, provider_name(i)));
    note(report_agrees(judged.trial, provider_name(i)));
  }
  return findings;
}

}  // namespace fakenpu
