#include "sim/onnx/write/layout.h"

#include <algorithm>
#include <cctype>

#include "sim/base/enum_names.h"
#include "sim/graph/declared.h"

namespace fakenpu {

int written_ir_version(const Model& model) { return std::max(model.ir_version, 4); }

std::string_view written_graph_name(const Model& model, GraphId graph) {
  const std::string& name = model.graphs[graph].name;
  if (graph == main_graph) return name.empty() ? "g" : std::string_view(name);
  return is_bare_name(name) ? std::string_view(name) : "body";
}

std::vector<ValueId> hinted_values(const Model& model, const Graph& graph) {
  std::vector<ValueId> outputs = graph.outputs;
  std::ranges::sort(outputs);
  std::vector<ValueId> hinted;
  for (const NodeId node : graph.nodes) {
    for (const ValueId id : model.nodes[node].outputs) {
      if (id && has_whole_type(model.values[id]) && !std::ranges::binary_search(outputs, id)) {
        hinted.push_back(id);
      }
    }
  }
  return hinted;
}

std::string_view text_type_name(DType dtype) {
  if (dtype == DType::float32) return "float";
  if (dtype == DType::sequence) return "seq";
  if (dtype == DType::sparse) return "sparse_tensor";
  return dtype == DType::float64 ? "double" : name_of(dtype);
}

bool is_identifier(std::string_view word) {
  return !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) == 0 &&
         std::ranges::all_of(word, [](unsigned char c) { return c == '_' || (c < 0x80 && std::isalnum(c) != 0); });
}

bool is_bare_name(std::string_view word) {
  constexpr std::string_view types[] = {"float", "double", "seq", "map", "optional", "sparse_tensor"};
  if (!is_identifier(word) || from_name<DType>(word) || std::ranges::contains(types, word)) return false;
  std::string start(word.substr(0, word.find('_')));
  for (char& c : start) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return start != "inf" && start != "infinity" && start != "nan";
}

}  // namespace fakenpu
