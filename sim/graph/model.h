#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/base/id.h"
#include "sim/base/small_vector.h"
#include "sim/graph/tensor.h"

namespace fakenpu {

// Each counts over the whole model, bodies of If and Loop included, so a captured value keeps its id.
using ValueId = Id<struct ValueTag>;
using NodeId = Id<struct NodeTag>;
using GraphId = Id<struct GraphTag>;

using ValueIds = SmallVector<ValueId, 4>;

inline constexpr GraphId main_graph{0};

// A dimension as the model file states it: a size, a name, or neither.
struct DeclaredDim {
  std::optional<std::int64_t> size;
  std::string symbol;

  bool operator==(const DeclaredDim&) const = default;
};

struct Value {
  std::string name;
  // As declared. Inputs of the main graph always have a type; on other values it is only a hint.
  DType dtype = DType::undefined;
  std::optional<std::vector<DeclaredDim>> dims;
  // A constant or, if the value is also an input of the main graph, its default.
  Tensor initializer;
  // A container has no `dims`. It has the type of its items here, without a name; a map has those of keys and values.
  std::vector<Value> parts;

  bool operator==(const Value&) const = default;
};

struct Attribute {
  using Data = std::variant<std::int64_t, float, std::string, Tensor, GraphId, std::vector<std::int64_t>,
                            std::vector<float>, std::vector<std::string>>;
  std::string name;
  Data data;

  bool operator==(const Attribute&) const = default;
};

struct Node {
  std::string op;
  std::string domain;  // empty for ai.onnx
  std::string name;    // may be empty: see `label`
  ValueIds inputs;     // an omitted operand is the "none" id
  ValueIds outputs;    // likewise
  // What the bodies read from outside the node; `link_captures` fills it in. These are inputs too.
  std::vector<ValueId> captures;
  std::vector<Attribute> attributes;

  // True for this operator of the default domain.
  bool is(std::string_view standard_op) const { return op == standard_op && domain.empty(); }
  bool is_control_flow() const { return is("If") || is("Loop"); }
  // The operand, or "none" if it is omitted or past the end.
  ValueId input(std::size_t i) const { return i < inputs.size() ? inputs[i] : ValueId(); }

  // Null if the attribute is absent or of another type.
  template <class T>
  const T* attribute(std::string_view attribute_name) const {
    for (const Attribute& candidate : attributes) {
      if (candidate.name == attribute_name) return std::get_if<T>(&candidate.data);
    }
    return nullptr;
  }
  template <class T>
  T attribute_or(std::string_view attribute_name, T absent) const {
    const T* found = attribute<T>(attribute_name);
    return found != nullptr ? *found : absent;
  }

  bool operator==(const Node&) const = default;
};

struct Graph {
  std::string name;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;       // may be inputs, constants or captured values, and may repeat
  std::vector<ValueId> initializers;  // defaults of inputs too
  std::vector<NodeId> nodes;          // in topological order

  bool operator==(const Graph&) const = default;
};

struct Opset {
  std::string domain;
  int version = 0;

  bool operator==(const Opset&) const = default;
};

// An ONNX model as flat arrays. Only the nodes that a graph lists are part of it.
struct Model {
  int ir_version = 10;
  std::vector<Opset> opsets;
  IdVector<ValueId, Value> values;
  IdVector<NodeId, Node> nodes;
  IdVector<GraphId, Graph> graphs{1};

  Graph& main() { return graphs[main_graph]; }
  const Graph& main() const { return graphs[main_graph]; }
  // 0 if the domain is not imported.
  int opset(std::string_view domain) const;

  bool operator==(const Model&) const = default;
};

// What users call a node: its name or, if it has none, its first output.
std::string_view label(const Model& model, NodeId node);

// "Relu", or "ssd.BoxCoder" outside the default domain.
std::string qualified_op(const Node& node);

}  // namespace fakenpu
