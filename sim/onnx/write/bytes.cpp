#include <bit>
#include <cstdint>
#include <utility>

#include "sim/graph/declared.h"
#include "sim/onnx/write/layout.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

// The field numbers of onnx.proto.
namespace field {
constexpr int model_ir_version = 1, model_graph = 7, model_opset = 8;
constexpr int opset_domain = 1, opset_version = 2;
constexpr int graph_node = 1, graph_name = 2, graph_initializer = 5, graph_input = 11, graph_output = 12,
              graph_value_info = 13;
constexpr int node_input = 1, node_output = 2, node_name = 3, node_op = 4, node_attribute = 5, node_domain = 7;
constexpr int attribute_name = 1, attribute_type_proto = 14, attribute_type = 20;
constexpr int tensor_dim = 1, tensor_dtype = 2, tensor_string = 6, tensor_name = 8, tensor_raw_data = 9;
constexpr int value_name = 1, value_type = 2;
constexpr int type_tensor = 1, type_sequence = 4, type_map = 5, type_sparse = 8, type_optional = 9;
constexpr int type_dtype = 1, type_shape = 2, type_item = 1, map_key = 1, map_value = 2;
constexpr int shape_dim = 1, dim_size = 1, dim_symbol = 2;
}  // namespace field

// For each alternative of Attribute::Data, its AttributeType. The field that holds it is numbered one higher.
constexpr int attribute_types[] = {2, 1, 3, 4, 5, 7, 6, 8};
static_assert(std::size(attribute_types) == std::variant_size_v<Attribute::Data>);

// Protobuf's wire format, on a little-endian machine.
class Wire {
 public:
  explicit Wire(std::size_t capacity) { bytes_.reserve(capacity); }

  void put(int field, std::int64_t number) {
    tag(field, 0);
    append_varint(bytes_, static_cast<std::uint64_t>(number));
  }
  void put(int field, float number) {
    static_assert(std::endian::native == std::endian::little);
    tag(field, 5);
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  void put(int field, std::string_view text) {
    tag(field, 2);
    append_varint(bytes_, text.size());
    bytes_ += text;
  }
  template <class Fill>
  void message(int field, const Fill& fill) {
    tag(field, 2);
    const std::size_t length_at = bytes_.size();
    bytes_ += '\0';  // room enough for the length of most messages
    fill();
    std::string length;
    append_varint(length, bytes_.size() - length_at - 1);
    bytes_.replace(length_at, 1, length);
  }

  std::string take() { return std::move(bytes_); }

 private:
  static void append_varint(std::string& to, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) to += static_cast<char>(number | 0x80);
    to += static_cast<char>(number);
  }
  void tag(int field, int wire_type) { append_varint(bytes_, field * 8 + wire_type); }

  std::string bytes_;
};

void write_tensor(Wire& wire, const Tensor& tensor, std::string_view name) {
  for (const std::int64_t dim : tensor.shape()) wire.put(field::tensor_dim, dim);
  wire.put(field::tensor_dtype, static_cast<std::int64_t>(tensor.dtype()));
  if (!name.empty()) wire.put(field::tensor_name, name);
  for (const std::string& text : tensor.strings()) wire.put(field::tensor_string, text);
  if (is_host_only(tensor.dtype())) return;
  wire.put(field::tensor_raw_data, {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
}

class ModelWriter {
 public:
  ModelWriter(const Model& model, Wire& wire) : model_(model), wire_(wire) {}

  void write() {
    wire_.put(field::model_ir_version, std::int64_t{written_ir_version(model_)});
    put(field::model_graph, main_graph);
    for (const Opset& opset : model_.opsets) {
      wire_.message(field::model_opset, [&] {
        wire_.put(field::opset_domain, opset.domain);
        wire_.put(field::opset_version, std::int64_t{opset.version});
      });
    }
  }

 private:
  template <class Scalar>
  void put(int at, const Scalar& scalar) {
    wire_.put(at, scalar);
  }

  template <class Item>
  void put(int at, const std::vector<Item>& items) {
    for (const Item& item : items) put(at, item);
  }

  void put(int at, const Tensor& tensor, std::string_view name = {}) {
    wire_.message(at, [&] { write_tensor(wire_, tensor, name); });
  }

  void put(int at, const DeclaredDim& dim) {
    wire_.message(at, [&] {
      if (dim.size) {
        put(field::dim_size, *dim.size);
      } else if (!dim.symbol.empty()) {
        put(field::dim_symbol, dim.symbol);
      }
    });
  }

  void put_tensor_type(int at, const Value& type) {
    wire_.message(at, [&] {
      put(field::type_dtype, static_cast<std::int64_t>(type.dtype));
      if (type.dims) wire_.message(field::type_shape, [&] { put(field::shape_dim, *type.dims); });
    });
  }

  void put_type(int at, const Value& type) {
    wire_.message(at, [&] {
      if (!is_container(type.dtype)) return put_tensor_type(field::type_tensor, type);
      if (type.dtype == DType::sparse) return put_tensor_type(field::type_sparse, type.parts[0]);
      if (type.dtype == DType::map) {
        return wire_.message(field::type_map, [&] {
          put(field::map_key, static_cast<std::int64_t>(type.parts[0].dtype));
          put_type(field::map_value, type.parts[1]);
        });
      }
      wire_.message(type.dtype == DType::sequence ? field::type_sequence : field::type_optional,
                    [&] { put_type(field::type_item, type.parts[0]); });
    });
  }

  void put(int at, ValueId id) { put(at, model_.values[id]); }

  void put(int at, const Value& value) {
    wire_.message(at, [&] {
      put(field::value_name, value.name);
      if (has_whole_type(value)) put_type(field::value_type, value);
    });
  }

  void put_type_attribute(const Value& type) {
    wire_.message(field::node_attribute, [&] {
      put(field::attribute_name, std::string_view("type"));
      put_type(field::attribute_type_proto, type);
      put(field::attribute_type, std::int64_t{field::attribute_type_proto - 1});
    });
  }

  void put(int at, const Attribute& attribute) {
    wire_.message(at, [&] {
      const int type = attribute_types[attribute.data.index()];
      put(field::attribute_name, attribute.name);
      std::visit([&](const auto& data) { put(type + 1, data); }, attribute.data);
      put(field::attribute_type, std::int64_t{type});
    });
  }

  void put_names(int at, const ValueIds& ids) {
    for (const ValueId id : ids) put(at, id ? std::string_view(model_.values[id].name) : "");
  }

  void put(int at, NodeId id) {
    const Node& node = model_.nodes[id];
    wire_.message(at, [&] {
      put_names(field::node_input, node.inputs);
      put_names(field::node_output, node.outputs);
      if (!node.name.empty()) put(field::node_name, node.name);
      put(field::node_op, node.op);
      const Node* const outer = std::exchange(owner_, &node);
      put(field::node_attribute, node.attributes);
      owner_ = outer;
      if (const Value* type = type_of_empty_optional(model_, node)) put_type_attribute(*type);
      if (!node.domain.empty()) put(field::node_domain, node.domain);
    });
  }

  void put(int at, GraphId id) {
    const Graph& graph = model_.graphs[id];
    wire_.message(at, [&] {
      put(field::graph_node, graph.nodes);
      put(field::graph_name, written_graph_name(model_, id));
      for (const ValueId constant : graph.initializers) {
        put(field::graph_initializer, model_.values[constant].initializer, model_.values[constant].name);
      }
      put(field::graph_input, graph.inputs);
      put(field::graph_output, graph.outputs);
      put(field::graph_value_info, hinted_values(model_, graph));
      if (owner_ != nullptr && !owner_->domain.empty()) put_captured_types();
    });
  }

  // ONNX Runtime's own operators do not tell their bodies the types of the values that those capture.
  void put_captured_types() {
    for (const ValueId id : owner_->captures) {
      Value value = model_.values[id];
      if (value.dtype == DType::undefined) value.dtype = value.initializer.dtype();
      if (has_whole_type(value)) put(field::graph_value_info, value);
    }
  }

  const Model& model_;
  Wire& wire_;
  const Node* owner_ = nullptr;  // of the attributes that are being written
};

// Generous, so that the weights are not moved each time that the string grows.
constexpr std::size_t bytes_per_value = 256;

}  // namespace

std::string to_onnx_bytes(const Model& model) {
  std::size_t capacity = model.values.size() * bytes_per_value;
  for (const ValueId id : model.main().initializers) capacity += model.values[id].initializer.bytes().size();
  Wire wire(capacity);
  ModelWriter(model, wire).write();
  return wire.take();
}

std::string to_onnx_bytes(const Tensor& tensor, std::string_view name) {
  Wire wire(tensor.bytes().size() + bytes_per_value);
  write_tensor(wire, tensor, name);
  return wire.take();
}

}  // namespace fakenpu
