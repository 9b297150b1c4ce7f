#include <algorithm>
#include <set>

#include "sim/base/fail.h"
#include "sim/base/unique_names.h"
#include "sim/graph/walk.h"
#include "sim/passes/constants.h"
#include "sim/passes/inputs.h"
#include "sim/passes/program.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

void store_constants(Model& model, const Program& program, const Constants& constants) {
  std::set<ValueId> used;
  const auto use = [&](ValueId value) {
    if (program.facts[value].constant) used.insert(value);
  };
  for (const NodeId id : planned_nodes(model)) for_each_read(model.nodes[id], use);
  std::ranges::for_each(model.main().outputs, use);
  for (const ValueId value : used) model.values[value].initializer = constants[value];
  for (const ValueId input : model.main().inputs) {
    if (model.values[input].initializer) used.insert(input);
  }
  model.main().initializers.assign(used.begin(), used.end());
}

void add_identity(Model& model, GraphId graph, ValueId from, ValueId to) {
  model.graphs[graph].nodes.push_back(model.nodes.add({.op = "Identity", .inputs = {from}, .outputs = {to}}));
}

// ONNX wants a body to produce its own outputs, and the constants among them now belong to the main graph.
void produce_body_outputs(Model& model, const Program& program, GraphId body) {
  for (std::size_t i = 0; i < model.graphs[body].outputs.size(); ++i) {
    const ValueId constant = model.graphs[body].outputs[i];
    if (!program.facts[constant].constant) continue;
    Value own = model.values[constant];
    own.initializer = {};
    model.graphs[body].outputs[i] = model.values.add(std::move(own));
    add_identity(model, body, constant, model.graphs[body].outputs[i]);
  }
}

void restore_outputs(Model& model, const std::vector<ValueId>& wanted) {
  std::set<ValueId> restored;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const ValueId actual = model.main().outputs[i];
    if (actual != wanted[i] && restored.insert(wanted[i]).second) add_identity(model, main_graph, actual, wanted[i]);
  }
  model.main().outputs = wanted;
}

// Copies share their originals' names, and constants that left their bodies may now clash.
void make_names_unique(Model& model) {
  std::set<ValueId> interface(model.main().inputs.begin(), model.main().inputs.end());
  interface.insert(model.main().outputs.begin(), model.main().outputs.end());
  UniqueNames value_names;
  for (const ValueId value : interface) value_names.reserve(model.values[value].name);
  // BeamSearch and its kin know the ports of their bodies by name.
  for (const Node& node : model.nodes) {
    if (node.domain.empty()) continue;
    for (const GraphId body : bodies(node)) {
      for (const auto* ports : {&model.graphs[body].inputs, &model.graphs[body].outputs}) {
        interface.insert_range(*ports);
        for (const ValueId port : *ports) value_names.reserve(model.values[port].name);
      }
    }
  }
  for (const ValueId value : model.values.ids()) {
    if (!interface.contains(value)) model.values[value].name = value_names.take(model.values[value].name);
  }
  UniqueNames node_names;
  for (Node& node : model.nodes) {
    if (!node.name.empty()) node.name = node_names.take(node.name);
  }
}

}  // namespace

Result<Model> folded_model(const Model& original, const Program& program, const Operators& operators) {
  FAKENPU_LET(constants, Constants::compute(program, operators, limits::tensor_bytes));
  Model model = program.model;
  model.ir_version = std::max(model.ir_version, 4);  // from 4 on, an initializer need not be an input
  // What was folded from the bounds holds inside them only.
  for (const ValueId input : model.main().inputs) declare_fixed_sizes(model.values[input], program.facts[input]);
  store_constants(model, program, constants);
  for (const GraphId graph : planned_graphs(model)) {
    if (graph != main_graph) produce_body_outputs(model, program, graph);
  }
  restore_outputs(model, original.main().outputs);
  if (model.opset("") == 0) model.opsets.push_back({"", 21});
  make_names_unique(model);
  link_captures(model);
  return model;
}

}  // namespace fakenpu
