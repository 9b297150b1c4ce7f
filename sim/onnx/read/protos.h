#pragma once

#include <optional>
#include <string>

#include "sim/base/result.h"
#include "sim/graph/model.h"
#include "sim/onnx/read/source.h"

namespace onnx {
class ModelProto;
class NodeProto;
class TensorProto;
}  // namespace onnx

// What the few files that include protobuf share.
namespace fakenpu {

inline constexpr int opset_min = 7;
inline constexpr int opset_max = 25;

// Takes the weights out of `proto`, whose functions are already inlined. The nodes of a text model carry their line
// as their `doc_string`.
Result<Model> model_from_proto(onnx::ModelProto& proto, const ModelSource& source);

// Takes the elements out of `proto`. Messages speak of "it": callers name the tensor.
Result<Tensor> tensor_from_proto(onnx::TensorProto& proto, const std::optional<std::string>& folder);

// Holds a node against its operator's schema in this version of its domain, and turns whole numbers that were
// typed for a float attribute into floats. Operators of domains that nothing here knows pass.
Result<> check_node(onnx::NodeProto& node, int opset);

// The newest version of the default domain that libonnx knows.
int newest_known_opset();

}  // namespace fakenpu
