#pragma once

#include <cstdint>
#include <vector>

#include "fuzz/rounding/sampler.h"

// How far correct kernels can take each element of each output from the reference. docs/rounding.md has the rules.
namespace fakenpu::rounding {

struct Comparison {
  enum class Outcome : std::uint8_t {
    agrees,
    unbounded,  // rounding alone can change the output beyond recognition, so nothing was learnt
    wrong_shape,
    wrong_value,
  };

  Outcome outcome = Outcome::agrees;
  std::size_t element = 0;  // the first wrong one
  double bound = 0;         // how far rounding can take that element from the reference
};

// The bounds of one run. It runs the model again with made-up rounding errors, as often as a comparison needs.
// Its arguments must outlive it.
class OutputBounds {
 public:
  OutputBounds(const Scenario& scenario, std::size_t run, const Reference& reference, const Operators& operators,
               Precisions precisions);

  // Outputs are counted as the model lists them. The reference must have this one, with the type of `actual`.
  Comparison compare(std::size_t output, const Tensor& actual);

 private:
  class Candidates;

  // False if there are as many as there will be.
  bool draw_more();

  Sampler sampler_;
  std::vector<Tensor> expected_;
  std::vector<Tensor> centres_;
  std::vector<Sample> samples_;
  std::size_t samples_max_;
};

}  // namespace fakenpu::rounding
