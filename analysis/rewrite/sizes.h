#pragma once

#include <span>
#include <string>
#include <vector>

#include "fuzz/generate/around.h"

namespace fakenpu::rewrite {

// The scenario with a model that itself declares each size which the bounds fix.
Scenario with_fixed_sizes(Scenario scenario);

// Guesses the sizes that a model leaves open: a batch of one, with images and sequences of a usual size. Sizes that
// depend on each other, as a decoder's mask does on its cache, are found by running the model.
class SizeGuesser {
 public:
  // Without `kernels` nothing runs, and every size is taken to be free.
  SizeGuesser(const Scenario& scenario, const Operators* kernels);
  SizeGuesser(const SizeGuesser&) = delete;

  // The scenario's bounds, with every dimension of these inputs fixed or bounded, as `wanted`. A dimension that has a
  // bound is fixed there. Each guess is smaller than the one before it, for a model that cannot take that one.
  std::vector<std::string> guesses(std::span<const ValueId> inputs, Shapes wanted) const;

 private:
  std::int64_t target_of(std::size_t size, Shapes wanted, std::int64_t guess_max) const;
  generation::SizeList grown(Shapes wanted, std::int64_t guess_max) const;
  std::string bounds_of(std::span<const ValueId> inputs, const generation::SizeList& least,
                        const generation::SizeList& most, const std::string& given) const;

  std::string given_bounds_;
  bool has_own_run_;
  Scenario scenario_;
  generation::OpenSizes open_;
  generation::SizeLattice lattice_;
};

}  // namespace fakenpu::rewrite
