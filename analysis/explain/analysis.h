#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/explain/explanation.h"

// What the source files of `explain` share.
namespace fakenpu::explainer {

struct Subject {
  const Scenario& scenario;  // as the user gave it
  const Heuristic& heuristic;
  const Operators& operators;
  const ExplainOptions& options;

  const Operators& kernels() const { return options.kernels != nullptr ? *options.kernels : operators; }
};

// The graph that the devices are asked about first.
struct View {
  std::shared_ptr<const Scenario> shown;   // with that graph as its model; null if it is the model as written
  std::shared_ptr<Planning> planning;      // its program, or else the error
  std::shared_ptr<const Program> written;  // the program of the model as written
  std::vector<NodeId> without_kernel;      // see shown/shown.h
  bool loads_on_cpu = false;               // likewise
  std::string obstacle;                    // why ONNX Runtime was asked in vain
};

View make_view(const Subject& subject);

// ONNX Runtime's second round: the function bodies of refused nodes that its CPU cannot run.
struct Expansion {
  Scenario scenario;
  Program program;
  std::map<NodeId, std::vector<NodeId>> parts;  // of each such node
  Claims first_claims;
  Heuristic heuristic;  // the subject's, but no step of a device has nodes of both rounds
};

struct PlanAttempt {
  std::optional<Expansion> expansion;
  Claims claims;
  Result<Plan> plan;
  double seconds = 0;  // in the heuristic and the validation of its answer

  const Program& program(const View& view) const { return expansion ? expansion->program : view.planning->program; }
};

// Asks fakes of these profiles and plans. A heuristic that fails gives `invalid_plan`.
PlanAttempt attempt_plan(const Subject& subject, const View& view, std::span<const Profile> devices);

// The nodes of the main graph and, behind each If or Loop that no device takes whole, those of its bodies.
std::vector<NodeId> placeable_nodes(const Program& program, const Claims& claims);

// Not if it was pruned or folded.
inline bool was_asked_about(const Claims& claims, NodeId node) {
  return claims.position[node] < claims.nodes.size() && claims.nodes[claims.position[node]] == node;
}

// An If or Loop that no device takes whole, so that the runtime picks its branch or repeats its body.
bool runs_in_runtime(const Program& program, const Claims& claims, NodeId node);

// ONNX Runtime's steps in terms of the planned graph: it gives no names to the parts of a function body, and orders
// its steps by the model as written.
std::vector<PlacedStep> in_planned_graph(std::vector<PlacedStep> steps, const Planning& planning,
                                         const std::optional<Expansion>& expansion, std::span<const Profile> devices);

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

// The same, where the cause for the parts of a function body is the refusal of the node that they stand for.
std::vector<RootCause> find_causes(const View& view, const std::optional<Expansion>& expansion, const Program& program,
                                   const Claims& claims, std::span<const Profile> devices);

// Gives a cause to each node on a CPU that has none: one that no refusal keeps there.
void add_other_causes(Explanation& explanation, const Scenario& scenario);

// A fix, and the devices that it takes.
struct Proposal {
  Explanation::Fix fix;
  std::vector<Profile> devices;
};

// Each is a gain on `now`, the figures of our own planner, which are absent if it has no plan.
std::vector<Proposal> propose_device_fixes(const Subject& subject, const View& view, const std::optional<Figures>& now,
                                           std::span<const RootCause> causes);
std::vector<Proposal> propose_model_fixes(const Subject& subject, const std::optional<Figures>& now,
                                          const Explanation& explanation);

// The best of both kinds. On another target than our own, the figures are that target's.
std::vector<Explanation::Fix> find_fixes(const Subject& subject, const View& view, const Explanation& explanation,
                                         std::span<const RootCause> causes);

// Of a plan by our own planner.
Figures figures_of(const Program& program, const Plan& plan, std::span<const Profile> devices);

// The explanation of a changed scenario, with neither runs nor fixes. Nothing unless it is of the same kind of
// graph as `explanation` is.
std::optional<Explanation> plan_again(const Subject& subject, const Explanation& explanation, const Scenario& changed,
                                      Target* target = nullptr);

}  // namespace fakenpu::explainer
