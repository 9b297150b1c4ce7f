#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/explain/explanation.h"
#include "analysis/rewrite/rewriter.h"

// What a user could change in the nodes of a model. `written` is the program of the model as it is written.
namespace fakenpu::explainer {

// Either the refused nodes of one operator, each with what replaces it, or nodes whose indices become int32.
struct ModelChange {
  std::string words;
  std::vector<std::pair<NodeId, const rewrite::Piece*>> rewritten;
  std::vector<NodeId> narrowed;
  std::vector<ValueId> retyped;  // inputs that become int32, so that callers must change too
};

// For the nodes that the explanation gives a cause. A narrowing comes first, then the rewrite of the most nodes.
std::vector<ModelChange> find_model_changes(const Scenario& scenario, const Program& written,
                                            const Explanation& explanation, rewrite::Rewriter& rewriter);

// The narrowing, with the inputs retyped that serve only as indices. Nothing if there are none.
std::optional<ModelChange> with_retyped_inputs(ModelChange narrowing, const Model& model, const Program& written);

Model changed_model(const Model& model, const Program& written, std::span<const ModelChange* const> changes);

}  // namespace fakenpu::explainer
