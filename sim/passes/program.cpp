#include "sim/passes/program.h"

#include "sim/base/fail.h"
#include "sim/base/id_table.h"
#include "sim/passes/fold.h"
#include "sim/passes/inputs.h"
#include "sim/passes/prune.h"
#include "sim/passes/quantised.h"
#include "sim/passes/scopes.h"

namespace fakenpu {
namespace {

// Folding a Shape can leave its producers unread.
void drop_pruned_from_groups(Program& program) {
  if (program.quantised_groups.empty()) return;
  IdTable<NodeId, bool> runs(program.model.nodes.size());
  for (const NodeId id : planned_nodes(program.model)) runs[id] = true;
  for (std::vector<NodeId>& group : program.quantised_groups) {
    std::erase_if(group, [&](NodeId id) { return !runs[id]; });
  }
  std::erase(program.quantised_groups, std::vector<NodeId>());
}

}  // namespace

Result<Program> lower(const Model& model, std::string_view bounds, bool fold, const Operators& operators) {
  Symbols symbols;
  FAKENPU_LET(inputs, input_facts(model, bounds, symbols));

  Program program{.model = model};
  // First, so that a dead node neither breaks up a quantised group nor makes the model invalid.
  prune(program.model);
  bypass_dropouts(program.model);
  program.quantised_groups = form_quantised_groups(program.model);
  FAKENPU_TRY(infer_and_fold(program, inputs, symbols, fold, operators));
  if (program.folded.empty() && program.model.graphs.size() == 1) return program;
  prune(program.model);
  drop_pruned_from_groups(program);
  return program;
}

}  // namespace fakenpu
