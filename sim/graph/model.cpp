#include "sim/graph/model.h"

namespace fakenpu {

int Model::opset(std::string_view domain) const {
  for (const Opset& imported : opsets) {
    if (imported.domain == domain) return imported.version;
  }
  return 0;
}

std::string_view label(const Model& model, NodeId node) {
  const Node& labelled = model.nodes[node];
  if (!labelled.name.empty()) return labelled.name;
  for (const ValueId output : labelled.outputs) {
    if (output) return model.values[output].name;
  }
  return labelled.op;
}

std::string qualified_op(const Node& node) { return node.domain.empty() ? node.op : node.domain + "." + node.op; }

}  // namespace fakenpu
