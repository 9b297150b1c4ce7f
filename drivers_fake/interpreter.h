#pragma once

#include <span>
#include <vector>

#include "sim/driver/driver.h"
#include "sim/ops/operators.h"
#include "sim/partition/options.h"

namespace fakenpu {

// What a fake makes of a step: its nodes, run one after another. Immutable, so executions may be concurrent.
class Interpreter {
 public:
  struct Outcome {
    Reply reply;                  // ok, shape_refused or model_failed
    std::vector<Tensor> outputs;  // if ok
  };

  // `fused`, which is sorted, has the nodes of the quantised groups that the device takes as one operator.
  Interpreter(const CompileRequest& request, const DeviceInfo& device, const Operators& operators,
              const Options& options, std::span<const NodeId> fused);

  Outcome run(std::span<const Tensor* const> inputs) const;

  std::span<const ValueId> inputs() const { return inputs_; }
  std::span<const NodeId> nodes() const { return nodes_; }

 private:
  class Execution;

  const Model& model_;
  const DeviceInfo& device_;
  const Operators& operators_;
  std::size_t tensor_bytes_max_;
  std::int64_t loop_iterations_max_;
  std::vector<NodeId> nodes_;
  ValueIds inputs_;
  ValueIds outputs_;
  std::vector<Constant> constants_;
  std::vector<ValueId> values_;  // all that the step reads or writes, sorted
  std::vector<NodeId> in_half_;  // sorted
};

}  // namespace fakenpu
