#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/explanation.h"

namespace fakenpu::explainer {

// A model without its pre-processing and its post-processing: the steps before the first that holds a convolution or
// a matrix product, and those after the last.
struct Cut {
  Model model;                       // with the ids of the whole
  std::vector<std::string> inputs;   // the values at which it now starts
  std::vector<std::string> outputs;  // and those at which it ends
  std::string words;
};

// `explanation` is that of `model`, whose first `values` are the user's own. Nothing if there is nothing to cut off, or
// if a cut would go through a value that the user's model lacks.
std::optional<Cut> find_cut(const Model& model, std::size_t values, const Explanation& explanation);

}  // namespace fakenpu::explainer
