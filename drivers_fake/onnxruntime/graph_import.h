#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drivers_fake/onnxruntime/host.h"
#include "drivers_fake/profile/support.h"
#include "sim/graph/model.h"

namespace fakenpu {

// The graph that ONNX Runtime asks about, as the main graph of a model. If it is the body of an If or Loop, what it
// captures becomes inputs and constants. Each value is declared with the type and shape that ONNX Runtime inferred.
struct ImportedGraph {
  struct Origin {
    const OrtNode* node = nullptr;  // valid during the callback
    std::size_t id = 0;             // ONNX Runtime's, which lasts
    bool taken = false;             // a provider already has it
    bool promised = false;          // this provider claimed it before the graph was made channels last
    std::string obstacle;           // why no fake can take it, or a node inside it
  };

  Model model;
  IdVector<NodeId, Origin> origins;
  bool is_body = false;
};

ImportedGraph import_graph(const Host& host, const OrtGraph* graph, std::string_view provider);

// Those that can be read, and are no bodies.
std::vector<Attribute> import_attributes(const Host& host, const OrtNode* node);

}  // namespace fakenpu
