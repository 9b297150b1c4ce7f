#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/model.h"
#include "sim/onnx/read/source.h"

namespace google::protobuf {
template <class Element>
class RepeatedPtrField;
}  // namespace google::protobuf

namespace onnx {
class AttributeProto;
class ModelProto;
class NodeProto;
class SparseTensorProto;
class TensorProto;
class TypeProto;
}  // namespace onnx

// What the few files that include protobuf share.
namespace fakenpu {

inline constexpr auto invalid = Status::invalid_model;
inline constexpr int opset_min = 7;
inline constexpr int opset_max = 26;

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// Each node, followed by those of its bodies.
void for_each_node(NodeProtos& nodes, const std::function<void(onnx::NodeProto&)>& visit);

void add_if_absent(const onnx::AttributeProto& attribute, onnx::NodeProto& node);

// Replaces each call of a local function by its nodes. It throws what libonnx throws.
Result<> inline_functions(onnx::ModelProto& model);

// Takes the weights out of `proto`, whose imports are tidy and whose functions are inlined. The nodes of a text model
// carry their line as their `doc_string`.
Result<Model> model_from_proto(onnx::ModelProto& proto, const ModelSource& source);

// Takes the elements out of `proto`, which was read from `file`. Messages speak of "it": callers name the tensor.
Result<Tensor> tensor_from_proto(onnx::TensorProto& proto, const std::optional<std::string>& file);

// The same, as a dense tensor.
Result<Tensor> tensor_from_proto(onnx::SparseTensorProto& proto, const std::optional<std::string>& file);

// An entry of `TensorProto::DataType`. 0 is `undefined`.
Result<DType> dtype_from_proto(int element_type);

Result<> check_rank(int rank);

// Sets the type of a value that has none yet.
Result<> declare_type(const onnx::TypeProto& type, Value& value);

// Holds a node against its operator's schema in this version of its domain, and turns whole numbers that were
// typed for a float attribute into floats. Operators of domains that nothing here knows pass.
Result<> check_node(onnx::NodeProto& node, int opset);

bool has_schema(const Node& node, int opset);

// A serialised graph that has only the outputs of a serialised model, as libonnx infers them.
Result<std::string> infer_graph_outputs(const std::string& model_bytes);

Result<std::vector<Value>> output_types_of(const std::string& graph_bytes);

// The newest version of the default domain that libonnx knows.
int newest_known_opset();

}  // namespace fakenpu
