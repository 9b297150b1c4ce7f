#pragma once

#include <optional>
#include <vector>

#include "fuzz/shrink/annotated.h"
#include "sim/passes/bounds.h"

namespace fakenpu::shrinker {

// A copy of a scenario that an edit works on. Ids stay as they are in `base`, and runs, bounds and
// `nodes` lists go on using its names, until `finish` brings all into line.
class Draft {
 public:
  explicit Draft(const Annotated& annotated);
  Draft(const Draft&) = delete;

  // Every reader of `from`, in any graph, reads `to`.
  void replace_uses(ValueId from, ValueId to);
  // The value becomes an input of the main graph, with one tensor for each run.
  void make_input(ValueId value, std::vector<DeclaredDim> dims, const std::vector<Tensor>& tensors);
  void make_constant(ValueId value, GraphId graph, Tensor tensor);
  // Nodes that the edit left without a reader are dropped, unless this makes their results outputs.
  void expose_orphans();

  // Drops what the edit left unused, renumbers the rest, and carries new names over to all that mentions them.
  // Nothing if no node or no output is left.
  std::optional<Scenario> finish();

  const Annotated& base;
  Scenario scenario;
  Model& model = scenario.model;
  Bounds bounds;
  // Dead nodes and unread inputs may be what fails, so they only go when an edit asks for it.
  bool keeps_unused = true;

 private:
  void prune();
  void follow_values();
  void follow_nodes();
};

// Empty if the text is malformed.
Bounds bounds_of(const Scenario& scenario);

// Declares outputs that have no type, and corrects declarations that an edit made false. False if it cannot.
bool redeclare(Annotated& annotated);

std::vector<DeclaredDim> declared_dims(const Shape& shape);

}  // namespace fakenpu::shrinker
