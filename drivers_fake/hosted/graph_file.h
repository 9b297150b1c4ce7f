#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/model.h"

// How a plugin hands `explain` the graphs that it is asked about. The bytes are for the same build of fakenpu to read.
namespace fakenpu {

// A key of the session's configuration. With it, the plugin adds each main graph to that file, and claims nothing.
inline constexpr const char* graph_file_key = "fakenpu.graph_file";

Result<> append_to_graph_file(const std::string& path, Model model);

// Throws if the contents are damaged.
std::vector<Model> read_graph_file(std::string_view contents);

}  // namespace fakenpu
