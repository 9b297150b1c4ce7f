#include "sim/onnx/runtime/one_node.h"

#include <algorithm>
#include <unordered_map>

#include "sim/base/fail.h"
#include "sim/graph/declared.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

constexpr int ir_version = 11;  // one that every supported ONNX Runtime reads

void forget_sizes(Value& value) {
  if (value.dims) std::ranges::fill(*value.dims, DeclaredDim{});
  std::ranges::for_each(value.parts, forget_sizes);
}

class NodeCopier {
 public:
  explicit NodeCopier(const Model& from) : from_(from) { to_.ir_version = ir_version; }

  Model copy(const Node& node, std::span<const Value> inputs) && {
    Node lone = copy_operator(node);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      lone.inputs.push_back(node.inputs[i] ? add_input(inputs[i]) : ValueId());
    }
    for (std::size_t i = 0; i < node.captures.size(); ++i) {
      copies_[node.captures[i].index()] = lone.captures.emplace_back(add_input(inputs[node.inputs.size() + i]));
    }
    copy_bodies(lone);
    const Value result = type_of_empty_optional(from_, node) != nullptr ? from_.values[node.outputs[0]] : Value();
    for (const ValueId output : node.outputs) {
      lone.outputs.push_back(output ? to_.main().outputs.emplace_back(add(result)) : ValueId());
    }
    to_.main().nodes = {to_.nodes.add(std::move(lone))};
    import("");  // the bodies of function operators need it
    return std::move(to_);
  }

 private:
  ValueId add(Value value) {
    value.name = "v" + std::to_string(to_.values.size());
    return to_.values.add(std::move(value));
  }

  ValueId add_input(const Value& value) {
    return (value.initializer ? to_.main().initializers : to_.main().inputs).emplace_back(add(value));
  }

  void import(const std::string& domain) {
    if (to_.opset(domain) == 0 && from_.opset(domain) != 0) to_.opsets.push_back({domain, from_.opset(domain)});
  }

  Node copy_operator(const Node& node) {
    import(node.domain);
    return {.op = node.op, .domain = node.domain, .attributes = node.attributes};
  }

  // Declared sizes inside a body are only hints, and its symbols belong to the model that it came from.
  ValueId copy_value(ValueId id) {
    if (!id) return id;
    const auto [entry, is_new] = copies_.try_emplace(id.index());
    if (is_new) {
      Value value = from_.values[id];
      forget_sizes(value);
      entry->second = add(std::move(value));
    }
    return entry->second;
  }

  template <class Ids>
  Ids copy_values(Ids ids) {
    for (ValueId& id : ids) id = copy_value(id);
    return ids;
  }

  void copy_bodies(Node& node) {
    for (Attribute& attribute : node.attributes) {
      auto* body = std::get_if<GraphId>(&attribute.data);
      if (body == nullptr) continue;
      const Graph& original = from_.graphs[*body];
      *body = copy_graph(original);
      if (!node.domain.empty()) restore_ports(original);
    }
  }

  // BeamSearch and its kin know the ports of their bodies by name, and read the sizes of their caches from them.
  void restore_ports(const Graph& body) {
    for (const std::vector<ValueId>& ports : {body.inputs, body.outputs}) {
      for (const ValueId id : ports) {
        const Value& port = from_.values[id];
        const bool may_clash =
            port.name.starts_with('v') && port.name.find_first_not_of("0123456789", 1) == std::string::npos;
        if (!may_clash) to_.values[copy_value(id)] = port;
      }
    }
  }

  GraphId copy_graph(const Graph& graph) {
    Graph body{.inputs = copy_values(graph.inputs),
               .outputs = copy_values(graph.outputs),
               .initializers = copy_values(graph.initializers)};
    for (const NodeId id : graph.nodes) {
      Node node = copy_operator(from_.nodes[id]);
      node.inputs = copy_values(from_.nodes[id].inputs);
      node.outputs = copy_values(from_.nodes[id].outputs);
      copy_bodies(node);
      body.nodes.push_back(to_.nodes.add(std::move(node)));
    }
    return to_.graphs.add(std::move(body));
  }

  const Model& from_;
  Model to_;
  std::unordered_map<std::size_t, ValueId> copies_;
};

// The elements, if they are known and could be a shape, axes, sizes or scales. Weights decide no shape.
Tensor shape_data(const Facts& facts) {
  if (facts.value && !is_host_only(facts.dtype)) {
    const bool indices = facts.dtype == DType::int64 || facts.dtype == DType::int32;
    return facts.value.rank() <= 1 && facts.value.size() <= (indices ? 1024 : 16) ? facts.value : Tensor();
  }
  const auto shape = facts.fixed_shape();
  if (!shape || !facts.elements || !std::ranges::all_of(*facts.elements, &Dim::is_fixed)) return {};
  std::vector<std::int64_t> integers;
  for (const Dim& element : *facts.elements) integers.push_back(element.min);
  return Tensor::of_integers(facts.dtype, *shape, integers);
}

// ONNX's rule leaves the past keys out of the scores when it does not know their number.
void mend_attention(const InferCall& call) {
  if (!call.node.is("Attention") || !call.node.input(4) || call.outputs.size() < 4) return;
  const std::optional<Dims>& keys = call.outputs[1].dims;
  std::optional<Dims>& scores = call.outputs[3].dims;
  if (scores && scores->size() == 4) scores->back() = keys && keys->size() == 4 ? (*keys)[2] : Dim{};
}

std::string symbol_name(std::size_t index) { return "size" + std::to_string(index); }

}  // namespace

Model one_node_model(const Model& model, const Node& node, std::span<const Value> inputs) {
  return NodeCopier(model).copy(node, inputs);
}

std::optional<ShapeQuestion> ShapeQuestion::of(const InferCall& call) {
  ShapeQuestion question;
  std::vector<Value> inputs;
  inputs.reserve(call.inputs.size());
  for (const Facts* facts : call.inputs) {
    inputs.push_back(facts != nullptr ? question.declare(*facts) : Value());
    if (facts != nullptr && !has_whole_type(inputs.back())) return std::nullopt;
  }
  // ONNX's rule refuses a number of rows that it does not know to be 1.
  if (call.node.is("StringNormalizer") && inputs[0].dims && inputs[0].dims->size() == 2 &&
      call.inputs[0]->dims->front().contains(1))
    inputs[0].dims->front() = {.size = 1};
  // And a window whose rank it does not know.
  if (call.node.is("STFT") && call.node.input(2) && !inputs[2].dims) inputs[2].dims.emplace(1);
  question.bytes_ = to_onnx_bytes(one_node_model(call.model, call.node, inputs));
  return question;
}

Value ShapeQuestion::declare(const Facts& facts) {
  Value value{.dtype = facts.dtype, .initializer = shape_data(facts)};
  for (const Facts& part : facts.parts) value.parts.push_back(declare(part));
  if (facts.dims) {
    value.dims.emplace();
    for (const Dim& dim : *facts.dims) value.dims->push_back(declare(dim));
  }
  return value;
}

DeclaredDim ShapeQuestion::declare(const Dim& dim) {
  if (dim.is_fixed()) return {.size = dim.min};
  // Equal ranges are not equal sizes: only a product says that.
  const std::size_t index = dim.product ? std::ranges::find(symbols_, dim) - symbols_.begin() : symbols_.size();
  if (index == symbols_.size()) symbols_.push_back(dim);
  return {.symbol = symbol_name(index)};
}

Dim ShapeQuestion::resolve(const DeclaredDim& dim) const {
  // Some rules read a symbol as 0 and compute with that, so beside a symbol a size of 0 proves nothing.
  if (dim.size) return *dim.size >= (symbols_.empty() ? 0 : 1) ? Dim::fixed(*dim.size) : Dim{};
  for (std::size_t i = 0; i < symbols_.size(); ++i) {
    if (dim.symbol == symbol_name(i)) return symbols_[i];
  }
  return {};
}

Result<Facts> ShapeQuestion::resolve(const Value& value) const {
  Facts facts{.dtype = value.dtype};
  for (const Value& part : value.parts) {
    FAKENPU_LET(resolved, resolve(part));
    facts.parts.push_back(std::move(resolved));
  }
  if (!value.dims) return facts;
  if (value.dims->size() > limits::rank) {
    return fail(Status::limit_exceeded, "rank {} is past the rank limit of {}", value.dims->size(), limits::rank);
  }
  Dims& dims = facts.dims.emplace();
  for (const DeclaredDim& dim : *value.dims) dims.push_back(resolve(dim));
  return facts;
}

Result<> ShapeQuestion::answer(const InferredTypes& types, const InferCall& call) const {
  if (!types) return std::unexpected(types.error());
  auto type = types->begin();
  for (std::size_t i = 0; i < call.outputs.size() && type != types->end(); ++i) {
    if (!call.node.outputs[i]) continue;
    FAKENPU_LET(facts, resolve(*type++));
    call.outputs[i] = std::move(facts);
  }
  mend_attention(call);
  return {};
}

}  // namespace fakenpu
