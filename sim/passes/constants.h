#pragma once

#include <cstddef>
#include <map>

#include "sim/passes/program.h"

namespace fakenpu {

// The elements of every constant that a program reads or returns. The program must outlive it.
class Constants {
 public:
  // Computes the large folded constants, which planning left out. `invalid_model` if an operator fails on them.
  static Result<Constants> compute(const Program& program, const Operators& operators, std::size_t tensor_bytes_max);

  const Tensor& operator[](ValueId value) const;

 private:
  explicit Constants(const ValueFacts& facts) : facts_(&facts) {}

  const ValueFacts* facts_;
  std::map<ValueId, Tensor> large_;
};

// Computes a node whose inputs are constants, or fixed shapes if it reads no more. `large` has the constants that
// `facts` lacks.
Result<std::vector<Tensor>> compute_constant(const Model& model, const Node& node, const ValueFacts& facts,
                                             const std::map<ValueId, Tensor>& large, const Operators& operators,
                                             std::size_t tensor_bytes_max);

}  // namespace fakenpu
