#pragma once

#include <optional>
#include <vector>

#include "fuzz/reference/reference.h"
#include "fuzz/rounding/floats.h"
#include "fuzz/rounding/precision.h"

namespace fakenpu::rounding {

// The outputs of one run of the reference with made-up rounding errors. Narrow floats are held as float32.
struct Sample {
  std::vector<Tensor> outputs;  // absent where the errors made a node fail
  bool rounds = false;          // some node had room to round
  bool left_range = false;      // a number overflowed a narrow format, or was flushed to zero
};

using QuantisedDepths = IdVector<ValueId, std::optional<int>>;

// Runs a model as correct kernels other than the reference's might. Its arguments must outlive it.
class Sampler {
 public:
  Sampler(const Scenario& scenario, std::size_t run, const Reference& reference, const Operators& operators,
          Precisions precisions);

  // The reference's values, but with narrow floats computed in float32. Samples scatter around them.
  const Reference& centre() const { return widened_ ? *widened_ : reference_; }

  Sample draw(std::size_t number) const;

  // Whether the output lies behind several quantised layers, where one changed level changes others by chance.
  bool levels_spread_to(std::size_t output) const;

 private:
  class Kernels;

  Format format_of(NodeId node) const;

  const Scenario& scenario_;
  const std::vector<Input>& inputs_;
  const Reference& reference_;
  const Operators& operators_;
  Options options_;
  Precisions precisions_;
  std::optional<Reference> widened_;
  IdVector<NodeId, bool> in_main_graph_;
  QuantisedDepths quantised_depths_;
  IdVector<NodeId, bool> last_quantised_layer_;
  IdVector<NodeId, bool> before_last_layers_;
  IdVector<ValueId, bool> quantised_next_;  // a QuantizeLinear reads it
};

}  // namespace fakenpu::rounding
