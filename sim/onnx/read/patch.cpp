#include "sim/onnx/read/patch.h"

#include <onnx/defs/parser.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/base/limits.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/protos.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

// For each node that goes, by the name of its first output, the nodes that come.
using NodeReplacements = std::map<std::string, std::vector<onnx::NodeProto>>;

Result<> parse_model_file(const std::string& file, onnx::ModelProto& proto) {
  FAKENPU_LET(contents, read_file(file, limits::model_file_bytes));
  if (proto.ParseFromString(contents) && proto.has_graph()) return {};
  proto.Clear();
  if (!onnx::OnnxParser::Parse(proto, tidy_text(contents).c_str()).IsOK())
    return fail(invalid, "{}: the model has changed since it was read", file);
  if (!proto.has_ir_version()) proto.set_ir_version(Model().ir_version);
  return {};
}

const std::string& key_of(const Model& model, NodeId node) {
  return model.values[*std::ranges::find_if(model.nodes[node].outputs, [](ValueId id) { return bool(id); })].name;
}

std::string key_of(const onnx::NodeProto& node) {
  const auto first = std::ranges::find_if(node.output(), [](const std::string& name) { return !name.empty(); });
  return first != node.output().end() ? *first : std::string();
}

NodeReplacements replacements_in(const Model& original, const Model& edited) {
  Model added = edited;
  added.main() = {.nodes = edited.main().nodes};
  std::erase_if(added.main().nodes, [&](NodeId id) { return id.index() < original.nodes.size(); });
  onnx::ModelProto written;
  std::ignore = written.ParseFromString(to_onnx_bytes(added));

  // The new nodes for one old node come in a row, and the last of them writes an output of it.
  const IdVector<ValueId, NodeId> old_producers = producers(original);
  NodeReplacements replacements;
  const std::set<NodeId> kept(edited.main().nodes.begin(), edited.main().nodes.end());
  for (const NodeId id : original.main().nodes) {
    if (!kept.contains(id)) replacements.try_emplace(key_of(original, id));
  }
  int next = 0;
  for (int i = 0; i < written.graph().node_size(); ++i) {
    for (const ValueId output : edited.nodes[added.main().nodes[i]].outputs) {
      if (!output || output.index() >= original.values.size()) continue;
      auto& nodes = replacements[key_of(original, old_producers[output])];
      for (; next <= i; ++next) nodes.push_back(written.graph().node(next));
    }
  }
  return replacements;
}

// A call of a local function has the outputs of nodes inside it.
bool has_every_node(const onnx::ModelProto& proto, const NodeReplacements& replacements) {
  const auto is_replaced = [&](const onnx::NodeProto& node) {
    const auto is_called = [&](const onnx::FunctionProto& function) {
      return function.domain() == node.domain() && function.name() == node.op_type();
    };
    return replacements.contains(key_of(node)) && std::ranges::none_of(proto.functions(), is_called);
  };
  return std::cmp_equal(std::ranges::count_if(proto.graph().node(), is_replaced), replacements.size());
}

void replace_nodes(onnx::GraphProto& graph, NodeReplacements& replacements) {
  NodeProtos old_nodes;
  old_nodes.Swap(graph.mutable_node());
  for (onnx::NodeProto& node : old_nodes) {
    const auto found = replacements.find(key_of(node));
    if (found == replacements.end()) {
      *graph.add_node() = std::move(node);
      continue;
    }
    for (onnx::NodeProto& replacement : found->second) *graph.add_node() = std::move(replacement);
  }
}

// Before IR version 4, each is listed as an input too.
void remove_constants(onnx::GraphProto& graph, const Model& original, const Model& edited) {
  std::set<std::string_view> gone;
  for (const ValueId id : original.main().initializers) gone.insert(original.values[id].name);
  for (const ValueId id : edited.main().initializers) gone.erase(edited.values[id].name);
  const auto remove_from = [&](auto& list) {
    const auto is_gone = [&](const auto& entry) { return gone.contains(entry.name()); };
    list.erase(std::remove_if(list.begin(), list.end(), is_gone), list.end());
  };
  remove_from(*graph.mutable_initializer());
  remove_from(*graph.mutable_input());
}

void redeclare_values(onnx::GraphProto& graph, const Model& original, const Model& edited) {
  std::map<std::string_view, const Value*> changed;
  for (const ValueId id : original.values.ids()) {
    const Value& value = edited.values[id];
    if (value.dtype != original.values[id].dtype || value.dims != original.values[id].dims)
      changed[value.name] = &value;
  }
  for (auto* declarations : {graph.mutable_input(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& declared : *declarations) {
      if (!changed.contains(declared.name())) continue;
      const Value& value = *changed[declared.name()];
      onnx::TypeProto::Tensor& type = *declared.mutable_type()->mutable_tensor_type();
      type.set_elem_type(static_cast<int>(value.dtype));
      for (int axis = 0; value.dims && axis < std::ssize(*value.dims); ++axis) {
        if (axis >= type.shape().dim_size()) type.mutable_shape()->add_dim();
        if (const auto size = (*value.dims)[axis].size) type.mutable_shape()->mutable_dim(axis)->set_dim_value(*size);
      }
    }
  }
}

Result<> take_in_external_data(onnx::ModelProto& model, const std::string& file) {
  std::vector<onnx::TensorProto*> tensors;
  const auto add_sparse = [&](onnx::SparseTensorProto& sparse) {
    tensors.push_back(sparse.mutable_values());
    if (sparse.has_indices()) tensors.push_back(sparse.mutable_indices());
  };
  const auto add_initializers = [&](onnx::GraphProto& graph) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) tensors.push_back(&tensor);
    std::ranges::for_each(*graph.mutable_sparse_initializer(), add_sparse);
  };
  const auto add_attributes = [&](onnx::NodeProto& node) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) tensors.push_back(attribute.mutable_t());
      if (attribute.has_sparse_tensor()) add_sparse(*attribute.mutable_sparse_tensor());
      if (attribute.has_g()) add_initializers(*attribute.mutable_g());
    }
  };
  add_initializers(*model.mutable_graph());
  for_each_node(*model.mutable_graph()->mutable_node(), add_attributes);
  for (onnx::FunctionProto& function : *model.mutable_functions())
    for_each_node(*function.mutable_node(), add_attributes);

  for (onnx::TensorProto* proto : tensors) {
    if (proto->data_location() != onnx::TensorProto::EXTERNAL) continue;
    FAKENPU_LET(tensor, tensor_from_proto(*proto, file));
    proto->clear_external_data();
    proto->clear_data_location();
    proto->set_raw_data(tensor.bytes().data(), tensor.bytes().size());
  }
  return {};
}

bool are_in_one_folder(const std::string& a, const std::string& b) {
  std::error_code absent;
  return std::filesystem::equivalent(std::filesystem::absolute(a).parent_path(),
                                     std::filesystem::absolute(b).parent_path(), absent);
}

}  // namespace

Result<std::string> patched_model(const std::string& file, const Model& original, const Model& edited,
                                  const std::string& destination) try {
  onnx::ModelProto proto;
  FAKENPU_TRY(parse_model_file(file, proto));
  NodeReplacements replacements = replacements_in(original, edited);
  if (!has_every_node(proto, replacements)) FAKENPU_TRY(inline_functions(proto));
  if (!has_every_node(proto, replacements)) return fail(invalid, "{}: the model has changed since it was read", file);
  replace_nodes(*proto.mutable_graph(), replacements);
  remove_constants(*proto.mutable_graph(), original, edited);
  redeclare_values(*proto.mutable_graph(), original, edited);
  if (!are_in_one_folder(file, destination)) FAKENPU_TRY(take_in_external_data(proto, file));
  if (proto.ByteSizeLong() > INT32_MAX) {
    return fail(Status::limit_exceeded, "{}: past protobuf's limit of 2 GB; save it beside {}, to share its weights",
                destination, file);
  }
  return proto.SerializeAsString();
} catch (const std::exception& error) {
  return fail(invalid, "{}: {}", file, error.what());
}

}  // namespace fakenpu
