#include "sim/partition/boundaries.h"

#include <span>

#include "sim/base/id_table.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

struct Life {
  GraphId graph;  // where a stage makes it; "none" for inputs and constants
  const Stage* maker = nullptr;
  Stage* last_reader = nullptr;  // among the other stages of that graph
  StepId listed_by;              // the latest step that has it as an input or constant
  bool is_graph_output = false;
};

using Lives = IdTable<ValueId, Life>;

std::span<const NodeId> nodes_of(const Plan& plan, const Stage& stage) {
  return stage.step ? std::span(plan.steps[stage.step].nodes) : std::span(&stage.steered, 1);
}

void list_reads(const Program& program, Plan& plan, GraphId graph, Stage& stage, Lives& lives) {
  for (const NodeId id : nodes_of(plan, stage)) {
    const Node& node = program.model.nodes[id];
    for_each_read(node, [&](ValueId value) {
      Life& life = lives[value];
      if (life.maker == &stage) return;
      if (life.graph == graph) life.last_reader = &stage;
      if (!stage.step || life.listed_by == stage.step) return;
      life.listed_by = stage.step;
      Step& step = plan.steps[stage.step];
      (program.facts[value].constant ? step.constants : step.inputs).push_back(value);
    });
    for (const ValueId output : node.outputs) {
      if (output) lives[output] = {.graph = graph, .maker = &stage};
    }
  }
}

void list_writes(const Program& program, Plan& plan, Stage& stage, const Lives& lives) {
  for (const NodeId id : nodes_of(plan, stage)) {
    for (const ValueId output : program.model.nodes[id].outputs) {
      if (!output) continue;
      const Life& life = lives[output];
      if (stage.step && (life.last_reader != nullptr || life.is_graph_output))
        plan.steps[stage.step].outputs.push_back(output);
      if (life.is_graph_output) continue;
      if (life.last_reader != nullptr) {
        life.last_reader->releases.push_back(output);
      } else if (stage.steered) {
        stage.releases.push_back(output);
      }
    }
  }
}

}  // namespace

void connect_steps(const Program& program, Plan& plan) {
  Lives lives(program.model.values.size());
  for (const GraphId graph : plan.stages.ids()) {
    if (plan.stages[graph].empty()) continue;
    for (Stage& stage : plan.stages[graph]) stage.releases.reserve(4);
    for (Stage& stage : plan.stages[graph]) list_reads(program, plan, graph, stage, lives);
    for (const ValueId output : program.model.graphs[graph].outputs) lives[output].is_graph_output = true;
    for (Stage& stage : plan.stages[graph]) list_writes(program, plan, stage, lives);
  }
}

}  // namespace fakenpu
