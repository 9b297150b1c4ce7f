#include "sim/onnx/read/expansions.h"

#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/base/fail.h"
#include "sim/onnx/read/protos.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

constexpr const char* expansion_domain = "fakenpu.expansion";

const onnx::AttributeProto* find_attribute(const google::protobuf::RepeatedPtrField<onnx::AttributeProto>& attributes,
                                           const std::string& name) {
  const auto found = std::ranges::find(attributes, name, &onnx::AttributeProto::name);
  return found != attributes.end() ? &*found : nullptr;
}

bool have_same_value(const onnx::AttributeProto& a, const onnx::AttributeProto& b) {
  return a.i() == b.i() && a.f() == b.f() && a.s() == b.s() && std::ranges::equal(a.ints(), b.ints());
}

// A function that passed over an operand or an attribute would compute something else.
bool accounts_for_all(const onnx::FunctionProto& function, const onnx::NodeProto& node, const onnx::OpSchema& schema) {
  std::set<std::string> read;
  std::set<std::string> referred_to;
  for (const onnx::NodeProto& inner : function.node()) {
    read.insert(inner.input().begin(), inner.input().end());
    for (const onnx::AttributeProto& attribute : inner.attribute()) referred_to.insert(attribute.ref_attr_name());
  }
  if (function.input_size() != node.input_size() || function.output_size() != node.output_size()) return false;
  for (int i = 0; i < node.input_size(); ++i) {
    if (read.contains(function.input(i)) == node.input(i).empty()) return false;
  }
  const auto is_given = [&](const std::string& name) { return name.empty() || find_attribute(node.attribute(), name); };
  return std::ranges::all_of(referred_to, is_given) &&
         std::ranges::all_of(node.attribute(), [&](const onnx::AttributeProto& given) {
           if (referred_to.contains(given.name())) return true;
           const onnx::AttributeProto* wanted = find_attribute(function.attribute_proto(), given.name());
           if (wanted == nullptr) wanted = &schema.attributes().at(given.name()).default_value;
           return wanted->has_type() && have_same_value(given, *wanted);
         });
}

// Lets a body that was written for one opset serve the others, as far as only its spelling differs.
class BodyAdapter {
 public:
  // With `floats_follow_input`, a `value_float` has the type of the first input.
  BodyAdapter(const onnx::GraphProto& graph, int opset, bool floats_follow_input) : opset_(opset) {
    for (const onnx::ValueInfoProto& input : graph.input())
      types_[input.name()] = input.type().tensor_type().elem_type();
    if (floats_follow_input) float_type_ = graph.input(0).type().tensor_type().elem_type();
  }

  NodeProtos adapt(const NodeProtos& nodes) && {
    for (const onnx::NodeProto& node : nodes) add(node);
    return std::move(adapted_);
  }

 private:
  void add(onnx::NodeProto node) {
    if (node.op_type() == "Constant" && node.attribute_size() == 1)
      return add_constant(node.attribute(0), node.output(0));
    if (node.op_type() == "CastLike" && types_.contains(node.input(1)))
      return add_cast(node.input(0), node.output(0), types_[node.input(1)]);
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset_, "");
    const onnx::AttributeProto* axes = find_attribute(node.attribute(), "axes");
    if (axes != nullptr && schema != nullptr && !schema->attributes().contains("axes")) {
      node.add_input(node.output(0) + "_axes");
      add_constant(*axes, node.output(0) + "_axes");
      auto& attributes = *node.mutable_attribute();
      attributes.erase(std::ranges::find(attributes, "axes", &onnx::AttributeProto::name));
    }
    *adapted_.Add() = std::move(node);
  }

  void add_constant(const onnx::AttributeProto& given, const std::string& output) {
    onnx::TensorProto tensor;
    tensor.set_data_type(given.has_f() ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT64);
    if (given.has_f()) tensor.add_float_data(given.f());
    if (given.has_i()) tensor.add_int64_data(given.i());
    if (given.type() == onnx::AttributeProto::INTS) {
      tensor.add_dims(given.ints_size());
      *tensor.mutable_int64_data() = given.ints();
    }
    const bool is_cast = given.has_f() && float_type_ != onnx::TensorProto::FLOAT;
    const std::string written = is_cast ? output + "_float" : output;
    onnx::AttributeProto& value = add_node("Constant", written);
    if (given.has_f() || given.has_i() || tensor.dims_size() > 0) {
      value.set_name("value");
      value.set_type(onnx::AttributeProto::TENSOR);
      *value.mutable_t() = std::move(tensor);
    } else {
      value = given;
    }
    if (is_cast) add_cast(written, output, float_type_);
  }

  void add_cast(const std::string& input, const std::string& output, int type) {
    onnx::AttributeProto& to = add_node("Cast", output);
    to.set_name("to");
    to.set_type(onnx::AttributeProto::INT);
    to.set_i(type);
    adapted_.rbegin()->add_input(input);
  }

  // Returns its one attribute.
  onnx::AttributeProto& add_node(const char* op, const std::string& output) {
    onnx::NodeProto& node = *adapted_.Add();
    node.set_op_type(op);
    node.add_output(output);
    return *node.add_attribute();
  }

  int opset_;
  int float_type_ = onnx::TensorProto::FLOAT;
  std::map<std::string, int> types_;
  NodeProtos adapted_;
};

// `call` is a copy, since inlining uses it up.
Result<Model> expanded(onnx::ModelProto call, const onnx::FunctionProto& body, int opset, bool is_ours) try {
  onnx::NodeProto& node = *call.mutable_graph()->mutable_node(0);
  node.set_domain(expansion_domain);
  onnx::FunctionProto& function = *call.add_functions() = body;
  function.set_name(node.op_type());
  function.set_domain(expansion_domain);
  *function.mutable_opset_import() = call.opset_import();
  onnx::OperatorSetIdProto& imported = *call.add_opset_import();
  imported.set_domain(expansion_domain);
  imported.set_version(1);
  FAKENPU_TRY(inline_functions(call));
  *call.mutable_graph()->mutable_node() = BodyAdapter(call.graph(), opset, is_ours).adapt(call.graph().node());
  return model_from_proto(call, {.name = "expansion"});
} catch (const std::exception& error) {
  return fail(invalid, "{}", error.what());
}

std::optional<onnx::FunctionProto> body_in_schema(const onnx::OpSchema& schema, const onnx::GraphProto& call,
                                                  int opset) {
  if (schema.HasFunction()) {
    const onnx::FunctionProto* body = schema.GetFunction(opset, false);
    return body != nullptr ? std::optional(*body) : std::nullopt;
  }
  if (!schema.HasContextDependentFunction()) return std::nullopt;
  std::vector<onnx::TypeProto> types;
  for (const std::string& name : call.node(0).input()) {
    const auto input = std::ranges::find(call.input(), name, &onnx::ValueInfoProto::name);
    types.push_back(input != call.input().end() ? input->type() : onnx::TypeProto());
  }
  try {
    onnx::FunctionProto body;
    if (schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call.node(0), types), body, opset))
      return body;
    return std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;  // it has no body in this opset
  }
}

}  // namespace

struct Expansions::Functions : std::multimap<std::string, onnx::FunctionProto> {};

Result<Expansions> Expansions::parse(std::string_view functions) {
  const std::string text(functions);
  const auto parsed = std::make_shared<Functions>();
  for (onnx::OnnxParser parser(text.c_str()); !parser.EndOfInput();) {
    onnx::FunctionProto function;
    if (const auto status = parser.Parse(function); !status.IsOK()) return fail(invalid, "{}", status.ErrorMessage());
    parsed->emplace(function.name(), function);
  }
  Expansions expansions;
  expansions.functions_ = parsed;
  return expansions;
}

std::vector<Model> Expansions::of(const Model& call) const {
  const int opset = call.opset("");
  onnx::ModelProto proto;
  if (!proto.ParseFromString(to_onnx_bytes(call))) return {};
  onnx::NodeProto& node = *proto.mutable_graph()->mutable_node(0);
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
  if (schema == nullptr || call.main().inputs.empty()) return {};
  for (const auto& [name, attribute] : schema->attributes()) {
    if (attribute.default_value.has_name()) add_if_absent(attribute.default_value, node);
  }
  for (auto* names : {node.mutable_input(), node.mutable_output()}) {
    while (!names->empty() && names->rbegin()->empty()) names->RemoveLast();
  }

  std::vector<Model> models;
  const auto add = [&](const onnx::FunctionProto& body, bool is_ours) {
    if (Result<Model> model = expanded(proto, body, opset, is_ours)) models.push_back(std::move(*model));
  };
  if (const auto body = body_in_schema(*schema, proto.graph(), opset)) add(*body, false);
  // Ours are for arithmetic on floats, which DequantizeLinear is too.
  if (!is_float(call.values[call.main().inputs[0]].dtype) && node.op_type() != "DequantizeLinear") return models;
  const auto [first, end] = functions_->equal_range(node.op_type());
  for (auto entry = first; entry != end; ++entry) {
    if (accounts_for_all(entry->second, node, *schema)) add(entry->second, true);
  }
  return models;
}

bool Expansions::cover(const Node& node, int opset) const {
  const onnx::OpSchema* schema = node.domain.empty() ? onnx::OpSchemaRegistry::Schema(node.op, opset) : nullptr;
  return schema != nullptr &&
         (functions_->contains(node.op) || schema->HasFunction() || schema->HasContextDependentFunction());
}

}  // namespace fakenpu
