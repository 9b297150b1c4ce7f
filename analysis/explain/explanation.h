#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/explain/figures.h"
#include "fuzz/targets/target.h"
#include "scenarios/format/scenario.h"

namespace fakenpu::explainer {

// What a fix changes: nodes of the model, only the shapes of its inputs, or a device.
enum class FixKind : std::uint8_t { model, input, device };

constexpr auto enum_names(FixKind) { return std::to_array<std::string_view>({"model", "input", "device"}); }

// What runs where, why, and what would improve it. Its parts refer to each other by position.
struct Explanation {
  static constexpr std::size_t none = SIZE_MAX;

  struct Device {
    std::string name;
    bool accelerates = false;  // it is no CPU
    std::optional<Cost> cost;  // nothing for a device that only the target knows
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
    double nominal = 0;      // as costs count them
  };

  struct Step {
    std::size_t device = 0;
    std::vector<std::size_t> nodes;
    std::string inside;  // `then_branch of "y"`; empty in the main graph
    Bytes bytes_in;
    Bytes bytes_out;
    double work = 0;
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
    FixKind kind = FixKind::device;
    std::string change;
    Figures after;  // `cpu_time` is that of the model without the change, at the same sizes
    std::string bounds;
    std::shared_ptr<const Model> model;  // null for a device. It keeps the ids of the scenario's model.
    bool is_verified = false;            // that model ran, and agreed with the original
    std::string check;                   // how well, or why it did not run
    // Of a cut: the values at which the model then starts and ends.
    std::vector<std::string> cut_inputs;
    std::vector<std::string> cut_outputs;

    bool is_cut() const { return !cut_inputs.empty() || !cut_outputs.empty(); }
    // It has a model with the outputs of the original.
    bool can_be_saved() const { return model && !is_cut(); }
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
  std::shared_ptr<const Program> written;  // the model as written; null if it is invalid
  std::shared_ptr<const Scenario> shown;   // the one that is planned, if its model comes from ONNX Runtime
  bool is_optimised = false;               // and has been through its first level of optimisation
  bool loads_on_cpu = false;               // ONNX Runtime was seen to make a session of it without a provider
  std::string obstacle;                    // why ONNX Runtime could not show its graph, if it was asked
  Figures figures;
  std::vector<Device> devices;  // the scenario's, the host CPU, then any that only the target knows
  std::vector<Node> nodes;
  std::vector<Step> steps;  // in run order
  std::vector<Boundary> boundaries;
  std::vector<std::string> folded;
  std::vector<std::string> optimised_away;  // other nodes that ONNX Runtime has removed or fused
  std::vector<Node> expanded;               // those that it has replaced by their function bodies
  std::vector<Refused> refusals;
  std::vector<Cause> causes;  // the most nodes first
  std::vector<Fix> fixes;     // the best first
  std::vector<Timeline> timelines;

  Status status() const { return error ? error->status : Status::ok; }
  // The shares of the nodes and of the work that run on an accelerator.
  double offload_percent() const { return error ? 0 : figures.node_percent(); }
  double offload_work_percent() const { return error ? 0 : figures.work_percent(); }
};

struct ExplainOptions {
  // If given, it prepares the scenario, and the steps are those after compile fallback. Without it nothing is compiled.
  Target* target = nullptr;
  bool timelines = true;  // the target also makes the scenario's runs
  // If given, the graph is the one that ONNX Runtime shows a provider: this library, or the default one if it is empty.
  std::optional<std::string> onnx_runtime;
  bool fixes = true;
  bool runs = true;                    // the model may be run in a worker, as it is to verify a fix
  const Operators* kernels = nullptr;  // for those runs, if they are not the operators
};

// An error if the target cannot express the scenario. An invalid model is an explanation with that status.
Result<Explanation> explain(const Scenario& scenario, const Heuristic& heuristic, const Operators& operators,
                            const ExplainOptions& options = {});

}  // namespace fakenpu::explainer
