#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/targets/target.h"
#include "scenarios/format/scenario.h"

namespace fakenpu::explainer {

// What runs where, why, and what would improve it. Its parts refer to each other by position.
struct Explanation {
  static constexpr std::size_t none = SIZE_MAX;

  struct Device {
    std::string name;
    bool accelerates = false;  // it is no CPU
    std::size_t steps = 0;
    std::size_t nodes = 0;
  };

  // A node that was not folded. It has no step if it is an If or Loop that the runtime runs, or if there is no plan.
  struct Node {
    std::string name;
    std::string op;
    NodeId id;  // "none" for one that the target made up
    std::size_t step = none;
    SmallVector<std::size_t, 2> reads;  // nodes; an If or Loop also reads those that end its bodies
  };

  // At the upper bounds.
  struct Bytes {
    double known = 0;
    bool unbounded = false;  // and more, without limit
  };

  struct Step {
    std::size_t device = 0;
    std::vector<std::size_t> nodes;
    std::string inside;  // `then_branch of "y"`; empty in the main graph
    Bytes bytes_in;
    Bytes bytes_out;
    // Of an accelerator's step: the one before it on the same device, and nodes that lead from there to here
    // through other steps. The path is empty if no single one forces the split.
    std::size_t split_from = none;
    std::vector<std::size_t> split_path;
  };

  // What one step hands to another.
  struct Boundary {
    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<std::string> values;
    Bytes bytes;
  };

  struct Refused {
    std::size_t node = 0;
    std::size_t device = 0;
    Refusal refusal;
  };

  // Refusals with one root, which keep nodes off the best device that they could have.
  struct Cause {
    std::size_t device = 0;
    std::string rule;
    std::string summary;
    std::vector<std::size_t> nodes;
  };

  struct Fix {
    std::string change;
    std::size_t steps_after = 0;
    double offload_after = 0;
  };

  // Of prepare, or of one run.
  struct Timeline {
    std::string title;
    std::optional<Error> error;
    Trace trace;
  };

  std::string target = "native";
  std::optional<Error> error;                // why the devices cannot run the model
  std::shared_ptr<const Planning> planning;  // of our own runtime, whatever the target; never null
  double partition_seconds = 0;
  std::vector<Device> devices;  // the scenario's, the host CPU, then any that only the target knows
  std::vector<Node> nodes;
  std::vector<Step> steps;  // in run order
  std::vector<Boundary> boundaries;
  std::vector<std::string> folded;
  std::vector<Refused> refusals;
  std::vector<Cause> causes;  // the most nodes first
  std::vector<Fix> fixes;     // the best first
  std::vector<Timeline> timelines;

  Status status() const { return error ? error->status : Status::ok; }
  // The share of the nodes that run on an accelerator.
  double offload_percent() const;
};

struct ExplainOptions {
  // If given, it prepares the scenario and makes its runs, and the steps are those after compile fallback.
  // Without it nothing is compiled.
  Target* target = nullptr;
  bool fixes = true;
};

// An error if the target cannot express the scenario. An invalid model is an explanation with that status.
Result<Explanation> explain(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators,
                            const ExplainOptions& options = {});

}  // namespace fakenpu::explainer
