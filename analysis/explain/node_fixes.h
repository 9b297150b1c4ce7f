#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/explain/analysis.h"
#include "analysis/rewrite/rewriter.h"

namespace fakenpu::explainer {

// The model at one choice of sizes, on which changes to its nodes are tried.
struct Sized {
  Scenario scenario;  // its model declares the sizes that are fixed
  const Program& written;
  const Explanation& explanation;
  std::optional<Figures> figures;  // nothing if there is no plan
  std::string words;               // empty for the user's own sizes
};

using Wanted = std::function<bool(const Figures&)>;

// Tries the changes alone and together. Gives the fixes that are `wanted` and that a run does not refute, the best
// first and a cut last. An error if the sizes are new, and the model itself fails on them.
Result<std::vector<Explanation::Fix>> fix_nodes(const Subject& subject, const Sized& sized, rewrite::Rewriter& rewriter,
                                                const Wanted& wanted);

}  // namespace fakenpu::explainer
