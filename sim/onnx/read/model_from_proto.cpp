#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdlib>
#include <unordered_map>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/limits.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/node_order.h"
#include "sim/onnx/read/operand_types.h"
#include "sim/onnx/read/protos.h"

namespace fakenpu {
namespace {

Error about(std::string_view what, std::string_view name, const Error& error) {
  return {error.status, fmt::format("{} \"{}\": {}", what, name, error.message)};
}

Result<> check_main_input(const Value& input) {
  if (input.dtype == DType::undefined) return fail(invalid, "it has no element type");
  if (input.initializer && input.initializer.dtype() != input.dtype) {
    return fail(invalid, "it is {}, but its default is {}", name_of(input.dtype), name_of(input.initializer.dtype()));
  }
  if (!input.dims) return {};
  const auto fits = [](const DeclaredDim& dim, std::int64_t size) { return dim.size.value_or(size) == size; };
  if (input.initializer && !std::ranges::equal(*input.dims, input.initializer.shape(), fits)) {
    return fail(invalid, "its default has the shape {}, which is not the declared one",
                to_string(input.initializer.shape()));
  }
  Shape smallest;
  for (const DeclaredDim& dim : *input.dims) smallest.push_back(dim.size.value_or(0));
  if (byte_size(input.dtype, smallest)) return {};
  return fail(Status::limit_exceeded, "its size overflows, far past the tensor size limit of {} bytes",
              limits::tensor_bytes);
}

// The attributes of a Constant that are only other ways to write a tensor.
void hold_as_tensor(Attribute& attribute) {
  if (const auto* text = std::get_if<std::string>(&attribute.data); text && attribute.name == "value_string")
    attribute = {"value", Tensor::of_strings({}, {*text})};
  if (const auto* list = std::get_if<std::vector<std::string>>(&attribute.data);
      list && attribute.name == "value_strings")
    attribute = {"value", Tensor::of_strings({std::ssize(*list)}, *list)};
  if (attribute.name == "sparse_value") attribute.name = "value";
}

class ModelBuilder {
 public:
  explicit ModelBuilder(const ModelSource& source) : source_(source) {}

  Result<Model> build(onnx::ModelProto& proto) && {
    // From IR version 4 on, an initializer need not be an input. Constants leave the inputs to mean the same there.
    initializers_are_constant_ = proto.ir_version() < 4;
    model_.ir_version = static_cast<int>(std::clamp<std::int64_t>(proto.ir_version(), 4, onnx::IR_VERSION));
    FAKENPU_TRY(add_opsets(proto));
    const onnx::GraphProto& graph = proto.graph();
    model_.nodes.reserve(graph.node_size());
    model_.values.reserve(graph.input_size() + graph.initializer_size() + graph.node_size() * 9L / 8);
    FAKENPU_TRY(fill_graph(*proto.mutable_graph(), main_graph));
    for (const ValueId id : model_.main().inputs) {
      FAKENPU_TRY(at_value("input", model_.values[id].name, check_main_input(model_.values[id])));
    }
    link_captures(model_);
    if (const std::vector<NodeId> cycle = sort_nodes(model_); !cycle.empty()) return cycle_error(cycle);
    if (const auto error = find_type_error(model_))
      FAKENPU_TRY(at_node(error->node, fail(invalid, "{}", error->message)));
    // `check_node` saw to it that every operator means the same in the nearest supported opset.
    // Older ONNX Runtimes lack the newest one, so a model keeps that only for an operator which came with it.
    const auto is_newest = [](const Node& node) {
      return node.domain.empty() && has_schema(node, opset_max) && !has_schema(node, opset_max - 1);
    };
    for (Opset& opset : model_.opsets) {
      if (!opset.domain.empty()) continue;
      const bool needs_newest = opset.version >= opset_max && std::ranges::any_of(model_.nodes, is_newest);
      opset.version = std::clamp(opset.version, opset_min, needs_newest ? opset_max : opset_max - 1);
    }
    return std::move(model_);
  }

 private:
  using Scope = boost::unordered_flat_map<std::string_view, ValueId, std::hash<std::string_view>>;

  Result<> at_value(std::string_view what, std::string_view name, Result<> result) const {
    if (result) return {};
    return source_.at_word(name, about(what, name, result.error()));
  }

  Result<> at_node(NodeId id, Result<> result) const {
    if (result) return {};
    return source_.at_line(lines_[id], about("node", label(model_, id), result.error()));
  }

  std::unexpected<Error> cycle_error(const std::vector<NodeId>& cycle) const {
    constexpr std::size_t shown_max = 8;
    std::string message = "the graph has a cycle: ";
    for (std::size_t i = 0; i < std::min(cycle.size(), shown_max); ++i) {
      message += fmt::format("\"{}\" -> ", label(model_, cycle[i]));
    }
    if (cycle.size() > shown_max) message += fmt::format("{} more -> ", cycle.size() - shown_max);
    return source_.at_line(lines_[cycle[0]], {invalid, fmt::format("{}\"{}\"", message, label(model_, cycle[0]))});
  }

  Result<> add_opsets(const onnx::ModelProto& proto) {
    for (const onnx::OperatorSetIdProto& imported : proto.opset_import()) {
      const std::string& domain = imported.domain();
      if (domain.empty() && (imported.version() < 1 || imported.version() > newest_known_opset())) {
        return source_.at_word("opset_import", fail(invalid, "opset {} is not supported: only {} to {} are",
                                                    imported.version(), opset_min, opset_max)
                                                   .error());
      }
      const auto version = static_cast<int>(std::clamp<std::int64_t>(imported.version(), 1, INT32_MAX));
      if (opsets_.emplace(domain, version).second) model_.opsets.push_back({domain, version});
    }
    return {};
  }

  Result<int> opset_of(const std::string& domain) {
    if (const auto found = opsets_.find(domain); found != opsets_.end()) return found->second;
    if (domain != "com.microsoft") return fail(invalid, "the model has no opset_import for its domain \"{}\"", domain);
    // ONNX Runtime imports its own domain unasked, and its tools rely on that.
    model_.opsets.push_back({domain, 1});
    return opsets_[domain] = 1;
  }

  ValueId find(std::string_view name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    return {};
  }

  // The value of this name in the innermost graph, and whether it is new.
  std::pair<ValueId, bool> define(const std::string& name) {
    const auto [entry, is_new] = scopes_.back().emplace(name, ValueId(model_.values.size()));
    if (is_new) model_.values.add({.name = name});
    return {entry->second, is_new};
  }

  Result<> add_input(const onnx::ValueInfoProto& proto, Graph& graph) {
    if (proto.name().empty()) return fail(invalid, "it has no name");
    const auto [id, is_new] = define(proto.name());
    if (!is_new) return fail(invalid, "it is listed twice");
    graph.inputs.push_back(id);
    return declare_type(proto.type(), model_.values[id]);
  }

  template <class Proto>
  Result<> add_initializer(const std::string& name, Proto& proto, Graph& graph) {
    if (name.empty()) return fail(invalid, "it has no name");
    FAKENPU_LET(tensor, tensor_from_proto(proto, source_.file));
    const ValueId id = define(name).first;
    Value& value = model_.values[id];
    if (value.initializer && value.initializer != tensor) return fail(invalid, "it is given two different values");
    if (!value.initializer) graph.initializers.push_back(id);
    value.initializer = std::move(tensor);
    return {};
  }

  Result<> add_output(const onnx::ValueInfoProto& proto, Graph& graph) {
    if (!find(proto.name())) return fail(invalid, "no node, input or initializer defines it");
    graph.outputs.push_back(find(proto.name()));
    return add_hint(proto);
  }

  // A graph says nothing about the values of those around it, and exporters leave hints on values that are gone.
  Result<> add_hint(const onnx::ValueInfoProto& proto) {
    const auto found = scopes_.back().find(proto.name());
    if (found == scopes_.back().end()) return {};
    return declare_type(proto.type(), model_.values[found->second]);
  }

  Result<> define_outputs(const onnx::NodeProto& proto, Node& node) {
    for (const std::string& name : proto.output()) {
      const auto [id, is_new] = name.empty() ? std::pair(ValueId(), true) : define(name);
      node.outputs.push_back(id);
      if (!is_new) return fail(invalid, "its output \"{}\" is defined twice", name);
    }
    return {};
  }

  Result<Attribute::Data> attribute_data(onnx::AttributeProto& proto) {
    if (!proto.ref_attr_name().empty()) return fail(invalid, "it refers to an attribute outside any function");
    switch (proto.type()) {
      case onnx::AttributeProto::INT:
        return Attribute::Data(proto.i());
      case onnx::AttributeProto::FLOAT:
        return Attribute::Data(proto.f());
      case onnx::AttributeProto::STRING:
        return Attribute::Data(proto.s());
      case onnx::AttributeProto::INTS:
        return std::vector<std::int64_t>(proto.ints().begin(), proto.ints().end());
      case onnx::AttributeProto::FLOATS:
        return std::vector<float>(proto.floats().begin(), proto.floats().end());
      case onnx::AttributeProto::STRINGS:
        return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
      case onnx::AttributeProto::TENSOR:
        return tensor_from_proto(*proto.mutable_t(), source_.file);
      case onnx::AttributeProto::GRAPH:
        if (scopes_.size() > limits::subgraph_depth) {
          return fail(Status::limit_exceeded, "nested past the subgraph depth limit of {}", limits::subgraph_depth);
        }
        return Attribute::Data(model_.graphs.add({}));
      case onnx::AttributeProto::SPARSE_TENSOR:
        return tensor_from_proto(*proto.mutable_sparse_tensor(), source_.file);
      default:
        return fail(invalid, "its type {} is not supported", onnx::AttributeProto::AttributeType_Name(proto.type()));
    }
  }

  Result<> declare_optional(const onnx::TypeProto& item, const Node& node) {
    if (node.outputs.empty() || !node.outputs[0]) return {};
    onnx::TypeProto type;
    *type.mutable_optional_type()->mutable_elem_type() = item;
    return declare_type(type, model_.values[node.outputs[0]]);
  }

  // All but its outputs and the insides of its bodies.
  Result<> fill_node(onnx::NodeProto& proto, Node& node) {
    if (proto.domain() == "ai.onnx") proto.clear_domain();
    node.domain = proto.domain();
    FAKENPU_LET(opset, opset_of(node.domain));
    // ONNX Runtime goes by the type of a Constant's attribute, and not by its name.
    const bool is_sparse_constant = node.is("Constant") && proto.attribute_size() == 1 &&
                                    proto.attribute(0).type() == onnx::AttributeProto::SPARSE_TENSOR;
    if (is_sparse_constant) proto.mutable_attribute(0)->set_name("sparse_value");
    FAKENPU_TRY(check_node(proto, opset));
    for (const std::string& name : proto.input()) {
      node.inputs.push_back(find(name));
      if (!name.empty() && !node.inputs.back()) {
        return fail(invalid, "it reads \"{}\", which no node, input or initializer defines", name);
      }
    }
    for (onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
      if (node.op == "Optional" && attribute.type() == onnx::AttributeProto::TYPE_PROTO) {
        FAKENPU_TRY(declare_optional(attribute.tp(), node));
        continue;
      }
      auto data = attribute_data(attribute);
      if (!data) return std::unexpected(about("attribute", attribute.name(), data.error()));
      node.attributes.push_back({attribute.name(), std::move(*data)});
      if (node.is("Constant")) hold_as_tensor(node.attributes.back());
    }
    return {};
  }

  Result<> add_nodes(onnx::GraphProto& proto, Graph& graph) {
    if (model_.nodes.size() + proto.node_size() > limits::nodes) {
      return source_.at_line(0, fail(Status::limit_exceeded, "past the limit of {} nodes", limits::nodes).error());
    }
    // Every output first: a node may read one that is written further down.
    for (const onnx::NodeProto& node : proto.node()) {
      const NodeId id = model_.nodes.add({.op = node.op_type(), .name = node.name()});
      lines_.add(source_.text.empty() ? 0 : static_cast<int>(std::strtol(node.doc_string().c_str(), nullptr, 10)));
      graph.nodes.push_back(id);
      FAKENPU_TRY(at_node(id, define_outputs(node, model_.nodes[id])));
    }
    for (int i = 0; i < proto.node_size(); ++i) {
      const NodeId id = graph.nodes[i];
      onnx::NodeProto& node = *proto.mutable_node(i);
      FAKENPU_TRY(at_node(id, fill_node(node, model_.nodes[id])));
      const auto graphs = bodies(model_.nodes[id]);
      for (std::size_t next = 0; onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.type() == onnx::AttributeProto::GRAPH)
          FAKENPU_TRY(fill_graph(*attribute.mutable_g(), graphs[next++]));
      }
    }
    return {};
  }

  Result<> fill_graph(onnx::GraphProto& proto, GraphId id) {
    Graph graph{.name = proto.name()};
    scopes_.emplace_back().reserve(proto.node_size());
    for (const onnx::ValueInfoProto& input : proto.input()) {
      FAKENPU_TRY(at_value("input", input.name(), add_input(input, graph)));
    }
    for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
      FAKENPU_TRY(at_value("initializer", tensor.name(), add_initializer(tensor.name(), tensor, graph)));
    }
    for (onnx::SparseTensorProto& sparse : *proto.mutable_sparse_initializer()) {
      const std::string& name = sparse.values().name();
      FAKENPU_TRY(at_value("initializer", name, add_initializer(name, sparse, graph)));
    }
    if (initializers_are_constant_) {
      std::erase_if(graph.inputs, [&](ValueId input) { return static_cast<bool>(model_.values[input].initializer); });
    }
    FAKENPU_TRY(add_nodes(proto, graph));
    for (const onnx::ValueInfoProto& output : proto.output()) {
      FAKENPU_TRY(at_value("output", output.name(), add_output(output, graph)));
    }
    for (const onnx::ValueInfoProto& hint : proto.value_info()) {
      FAKENPU_TRY(at_value("value", hint.name(), add_hint(hint)));
    }
    scopes_.pop_back();
    model_.graphs[id] = std::move(graph);
    return {};
  }

  const ModelSource& source_;
  Model model_;
  bool initializers_are_constant_ = false;
  std::unordered_map<std::string, int> opsets_;
  std::vector<Scope> scopes_;
  IdVector<NodeId, int> lines_;
};

}  // namespace

Result<Model> model_from_proto(onnx::ModelProto& proto, const ModelSource& source) {
  return ModelBuilder(source).build(proto);
}

}  // namespace fakenpu
