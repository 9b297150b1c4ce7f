#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/facts.h"
#include "sim/graph/model.h"
#include "sim/ops/operators.h"

namespace fakenpu {

// A model after the passes: what is left to run, and what is known of it.
struct Program {
  // Ids are those of the original model; copies of shared DequantizeLinear nodes and their outputs come after them.
  // Graphs list only the nodes that run. They list no initializers, so every constant that a body reads is captured.
  // Main outputs keep their order, but may be other values than before (the input of a dropped Dropout).
  Model model;
  ValueFacts facts;
  std::vector<NodeId> folded;  // in topological order
  // DequantizeLinear, operator and QuantizeLinear, each group in topological order.
  std::vector<std::vector<NodeId>> quantised_groups;
};

// Prunes, groups, infers and folds. With `fold` off, only Constant nodes are folded.
Result<Program> lower(const Model& model, std::string_view bounds, bool fold, const Operators& operators);

// The program as a model that can be saved: constants computed, with the inputs and outputs of `original`.
Result<Model> folded_model(const Model& original, const Program& program, const Operators& operators);

}  // namespace fakenpu
