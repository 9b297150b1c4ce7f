#pragma once

#include "drivers_fake/onnxruntime/graph_import.h"
#include "sim/passes/bounds.h"
#include "sim/passes/program.h"

namespace fakenpu {

// Like `lower`, but every node stays as it is, since only ONNX Runtime may edit its graph. Takes the graph's model,
// and appends a result of each dead node to its outputs.
Result<Program> lower_in_place(ImportedGraph& graph, const Bounds& bounds, const Operators& operators);

}  // namespace fakenpu
