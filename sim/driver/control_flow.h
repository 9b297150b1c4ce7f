#pragma once

#include <cstdint>

#include "sim/base/result.h"
#include "sim/graph/model.h"

// The meaning of If and Loop, for the runtime when it steers one and for a driver that takes one whole.
namespace fakenpu {

// `invalid_model` unless the node has its bodies, and their inputs and outputs match its own in number.
// The functions below are for nodes that passed.
Result<> check_control_flow(const Model& model, NodeId node);

GraphId branch_of(const Node& if_node, bool condition);
GraphId body_of(const Node& loop);

// The shape in which a Loop's body gets its counter or its condition: a scalar, unless the body declares a list.
Shape loop_input_shape(const Value& body_input);

// The shape that a Loop stacks in no iterations: 0, then the sizes that the body declares, with 0 for unknown ones.
Shape empty_stack_shape(const Value& body_output);

// Holds the values, and knows how to run a graph.
class Steering {
 public:
  Steering(const Model& model, std::int64_t iterations_max) : model_(model), iterations_max_(iterations_max) {}
  virtual ~Steering() = default;

 protected:
  // Runs an If or Loop and writes its outputs. `timeout` once all loops together pass `iterations_max`;
  // `invalid_input` for a condition that is no scalar, or stacked values that differ in shape.
  Result<> steer(NodeId node);

  virtual const Tensor& read(ValueId value) = 0;
  virtual void write(ValueId value, Tensor tensor) = 0;
  virtual Result<> run_graph(GraphId graph) = 0;

 private:
  Result<std::int64_t> scalar(NodeId node, const Tensor& tensor, const char* role) const;
  Result<std::vector<Tensor>> run_body(const Node& node, GraphId body, std::vector<Tensor> inputs);
  Result<std::vector<Tensor>> run_if(NodeId id);
  Result<std::vector<Tensor>> run_loop(NodeId id);

  const Model& model_;
  std::int64_t iterations_max_;
  std::int64_t iterations_ = 0;
};

}  // namespace fakenpu
