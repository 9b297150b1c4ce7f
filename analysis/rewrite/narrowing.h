#pragma once

#include <span>
#include <vector>

#include "analysis/rewrite/editor.h"
#include "sim/passes/program.h"

// Indices in int32, for devices that have no int64. `program` is that of the model which is edited.
namespace fakenpu::rewrite {

// Whether the node takes int64 indices that are not constant, and would take int32 too.
bool has_wide_indices(const Program& program, NodeId node);

// The int64 inputs of the model whose elements serve only as indices of these nodes.
std::vector<ValueId> index_inputs(const Program& program, const Model& model, std::span<const NodeId> nodes);

// Gives the nodes, which must be in order, int32 indices. The Cast goes as early as it can, and there is none for
// the `retyped` inputs, which become int32 themselves.
void narrow_indices(Editor& editor, const Program& program, std::span<const NodeId> nodes,
                    std::span<const ValueId> retyped);

}  // namespace fakenpu::rewrite
