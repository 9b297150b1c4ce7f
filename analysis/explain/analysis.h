#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/explain/explanation.h"
#include "fuzz/targets/registry/registry.h"

// What the source files of `explain` share.
namespace fakenpu::explainer {

struct Subject {
  const Scenario& scenario;
  const Heuristic& heuristic;
  const Operators& operators;

  // A runtime with an optimiser folds only when that is on, and what is not folded is no constant to a device.
  bool folds() const {
    return target_entry(scenario.target).traits().optimises ? scenario.optimize : scenario.options.fold;
  }
};

struct PlanAttempt {
  Claims claims;
  Result<Plan> plan;
  double seconds = 0;  // in the heuristic and the validation of its answer
};

// Asks fakes of these profiles and plans. A heuristic that fails gives `invalid_plan`.
PlanAttempt attempt_plan(const Subject& subject, const Program& program, std::span<const Profile> devices);

// The nodes of the main graph and, behind each If or Loop that no device takes whole, those of its bodies.
std::vector<NodeId> placeable_nodes(const Program& program, const Claims& claims);

// An If or Loop that no device takes whole, so that the runtime picks its branch or repeats its body.
bool runs_in_runtime(const Program& program, const Claims& claims, NodeId node);

// Given the nodes and the steps: what each node reads, the boundaries, and the path behind each split.
void connect(Explanation& explanation);

struct RootCause {
  DeviceId device;
  std::string rule;
  std::string op;  // if the rule is about one operator
  DType dtype = DType::undefined;
  ValueId origin;  // where a shape first goes dynamic: an input, or the output of a node
  std::string summary;
  std::vector<NodeId> nodes;
};

// Why nodes are not on a better device than the first that claims them. The most nodes first.
std::vector<RootCause> find_causes(const Program& program, const Claims& claims, std::span<const Profile> devices);

// Changes that answer the causes and, on planning again, give fewer steps or more offload. With a target, the
// figures are its own.
std::vector<Explanation::Fix> find_fixes(const Subject& subject, const Planning& planning,
                                         std::span<const RootCause> causes, Target* foreign_target);

// 100 if there is nothing to run.
inline double percent(std::size_t part, std::size_t whole) {
  return whole == 0 ? 100 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace fakenpu::explainer
