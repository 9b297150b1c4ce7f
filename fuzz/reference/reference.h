#pragma once

#include <optional>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {

// When a node is computed in half precision. Inside a Loop, a fallback can change that from one turn to the next.
struct HalfTurns {
  NodeId counted;           // whose turns count: the node, or the If or Loop round it that a device takes whole
  std::vector<bool> turns;  // the last holds for all later ones; empty for never
};

// Empty if there are none.
using HalfNodes = IdVector<NodeId, HalfTurns>;

// A run by a plain loop over the original graph: no pruning, folding, plan or device.
struct Reference {
  struct Failure {
    NodeId node;
    Error error;
  };

  // Why the inputs do not fit the model's declarations. If so, nothing was computed.
  std::optional<std::string> misfit;
  // The last tensor that each value had. Absent if it was never computed, or depends on a node that failed.
  IdVector<ValueId, Tensor> values;
  // Each tensor of a value inside a Loop before its last one. Of a large one, only the type and shape.
  std::vector<std::pair<ValueId, Tensor>> earlier_values;
  IdVector<ValueId, bool> random;  // depends on a random operator
  std::vector<Failure> failures;
  HalfNodes half;  // as it was given
  // The nodes for which half precision turned a finite number into infinity, in order, each with the first such number.
  std::vector<std::pair<NodeId, float>> overflows;
};

// With `half`, those nodes are rounded as docs/profiles.md says of `precision: float16`.
Reference run_reference(const Model& model, const std::vector<Input>& inputs, const Options& options,
                        const Operators& operators, HalfNodes half = {});

}  // namespace fakenpu
