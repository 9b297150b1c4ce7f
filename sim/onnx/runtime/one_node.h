#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/ops/operators.h"

// A node as a model of its own, which is how libonnx and ONNX Runtime are asked about it. Names of the original
// are dropped wherever they mean nothing, so equal questions have equal bytes.
namespace fakenpu {

// `inputs` declares each operand and then each captured value; those with an initializer become constants.
// The graph lists the others in order, and then the outputs that are not omitted.
Model one_node_model(const Model& model, const Node& node, std::span<const Value> inputs);

// The outputs of a one-node model as inferred, in the order of its graph.
using InferredTypes = Result<std::vector<Value>>;

// A call of `infer` as a one-node model, in which every size that is not fixed is a symbol.
class ShapeQuestion {
 public:
  // Nothing if the type of an input is unknown.
  static std::optional<ShapeQuestion> of(const InferCall& call);

  const std::string& bytes() const { return bytes_; }

  // Sets the call's outputs. A symbol that came through takes the range and the product that it had.
  Result<> answer(const InferredTypes& types, const InferCall& call) const;

 private:
  Value declare(const Facts& facts);
  DeclaredDim declare(const Dim& dim);
  Result<Facts> resolve(const Value& value) const;
  Dim resolve(const DeclaredDim& dim) const;

  std::string bytes_;
  std::vector<Dim> symbols_;
};

}  // namespace fakenpu
