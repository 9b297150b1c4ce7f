#pragma once

#include <string>
#include <string_view>

#include "drivers_fake/onnxruntime/host.h"
#include "sim/graph/model.h"

namespace fakenpu {

// The domain of a node that we cannot look into or compute: only ONNX Runtime knows its types and shapes.
inline constexpr std::string_view opaque_domain = "fakenpu.opaque";

// The graph that ONNX Runtime asks about, as the main graph of a model. If it is the body of an If or Loop, what it
// captures becomes inputs and constants. Each value is declared with the type and shape that ONNX Runtime inferred.
struct ImportedGraph {
  struct Origin {
    const OrtNode* node = nullptr;  // valid during the callback
    bool taken = false;             // a provider already has it
    std::string obstacle;           // why no fake can take it, or a node inside it
  };

  Model model;
  IdVector<NodeId, Origin> origins;
  bool is_body = false;
};

ImportedGraph import_graph(const Host& host, const OrtGraph* graph);

}  // namespace fakenpu
