#pragma once

#include <optional>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu {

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
};

Reference run_reference(const Model& model, const std::vector<Input>& inputs, const Options& options,
                        const Operators& operators);

}  // namespace fakenpu
