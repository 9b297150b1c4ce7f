#pragma once

#include <string_view>
#include <vector>

#include "sim/graph/model.h"

// What the binary and the text writer must agree on for a round trip to be exact.
namespace fakenpu {

// At least 4, from which on an initializer need not be an input.
int written_ir_version(const Model& model);

// ONNX wants every graph named, and the text syntax cannot quote the name of a body.
std::string_view written_graph_name(const Model& model, GraphId graph);

// The graph's `value_info`: outputs of its nodes that have a declared type and are not outputs of the graph.
std::vector<ValueId> hinted_values(const Model& model, const Graph& graph);

// The element type as the text syntax spells it.
std::string_view text_type_name(DType dtype);

bool is_identifier(std::string_view word);

// An identifier that the text syntax does not take for a type or a number.
bool is_bare_name(std::string_view word);

}  // namespace fakenpu
