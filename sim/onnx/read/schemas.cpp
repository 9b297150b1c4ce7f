#include <fmt/format.h>
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/operand_types.h"
#include "sim/onnx/read/protos.h"
#include "sim/onnx/write/layout.h"

namespace fakenpu {
namespace {

// ONNX Runtime defines these in the default domain, at opsets where ONNX does not.
constexpr std::string_view runtime_extras[] = {"Affine",
                                               "Crop",
                                               "DynamicSlice",
                                               "ImageScaler",
                                               "LayerNormalization",
                                               "MeanVarianceNormalization",
                                               "MemcpyFromHost",
                                               "MemcpyToHost",
                                               "ParametricSoftplus",
                                               "Scale",
                                               "ScaledTanh",
                                               "SimplifiedLayerNormalization",
                                               "ThresholdedRelu"};

constexpr std::string_view ssd_operators[] = {"PriorBox", "DensityPriorBox", "BoxCoder"};

Result<> check_without_schema(const onnx::NodeProto& node, int opset) {
  const std::string& op = node.op_type();
  if (op.empty()) return fail(invalid, "it has no operator");
  if (node.domain() == "ssd" && !std::ranges::contains(ssd_operators, op)) {
    return fail(invalid, "unknown operator \"ssd.{}\"{}", op, did_you_mean(op, ssd_operators));
  }
  if (!node.domain().empty() || std::ranges::contains(runtime_extras, op)) return {};
  for (int later = opset + 1; later <= newest_known_opset(); ++later) {
    if (onnx::OpSchemaRegistry::Schema(op, later, "") != nullptr) {
      return fail(invalid, "{} needs opset {}, but the model imports opset {}", op, later, opset);
    }
  }
  const std::vector<onnx::OpSchema> schemas = onnx::OpSchemaRegistry::get_all_schemas();
  std::vector<std::string_view> known;
  for (const onnx::OpSchema& schema : schemas) {
    if (schema.domain().empty()) known.push_back(schema.Name());
  }
  std::ranges::sort(known);
  return fail(invalid, "unknown operator \"{}\"{}", op, did_you_mean(op, known));
}

Result<> check_attribute(onnx::AttributeProto& attribute, const onnx::OpSchema& schema) {
  const auto declared = schema.attributes().find(attribute.name());
  if (declared == schema.attributes().end()) {
    if (attribute.name().starts_with("__")) return {};  // ONNX reserves these for tools
    std::vector<std::string_view> known;
    for (const auto& entry : schema.attributes()) known.push_back(entry.first);
    std::ranges::sort(known);
    return fail(invalid, "{} has no attribute \"{}\" in this opset{}", schema.Name(), attribute.name(),
                did_you_mean(attribute.name(), known));
  }
  const auto expected = declared->second.type;
  if (expected == onnx::AttributeProto::FLOAT && attribute.type() == onnx::AttributeProto::INT) {
    attribute.set_f(static_cast<float>(attribute.i()));
    attribute.set_type(expected);
  } else if (expected == onnx::AttributeProto::FLOATS && attribute.type() == onnx::AttributeProto::INTS) {
    for (const std::int64_t number : attribute.ints()) attribute.add_floats(static_cast<float>(number));
    attribute.set_type(expected);
  }
  return {};
}

using Parameter = onnx::OpSchema::FormalParameter;

// The last one may be variadic.
const Parameter* parameter_at(const std::vector<Parameter>& parameters, std::size_t i) {
  return parameters.empty() ? nullptr : &parameters[std::min(i, parameters.size() - 1)];
}

// `type` is spelled as in schemas. The items of a container are left to inference.
bool is_of_type(std::string_view type, DType dtype) {
  if (is_container(dtype)) return type.starts_with(name_of(dtype).substr(0, 3));
  constexpr std::string_view prefix = "tensor(";
  return type.starts_with(prefix) &&
         type.substr(prefix.size(), type.size() - prefix.size() - 1) == text_type_name(dtype);
}

bool takes(const onnx::OpSchema& schema, std::size_t operand, DType dtype) {
  const Parameter* parameter = parameter_at(schema.inputs(), operand);
  const auto fits = [&](const std::string* type) { return is_of_type(*type, dtype); };
  return parameter != nullptr && std::ranges::any_of(parameter->GetTypes(), fits);
}

DType output_type(const Node& node, const onnx::OpSchema& schema, std::size_t position,
                  const IdVector<ValueId, DType>& types) {
  if (node.is("Cast")) return dtype_numbered(node.attribute_or<std::int64_t>("to", 0));
  if (const auto* value = node.attribute<Tensor>("value"); value != nullptr) return value->dtype();
  const Parameter& output = *parameter_at(schema.outputs(), position);
  for (std::size_t i = 0; output.GetIsHomogeneous() && i < node.inputs.size(); ++i) {
    const bool is_alike = parameter_at(schema.inputs(), i)->GetTypeStr() == output.GetTypeStr();
    if (is_alike && node.inputs[i]) return types[node.inputs[i]];
  }
  for (const DType dtype : {DType::boolean, DType::int64}) {
    if (output.GetTypes().size() == 1 && is_of_type(**output.GetTypes().begin(), dtype)) return dtype;
  }
  return DType::undefined;
}

// ONNX Runtime does the same. Without it STFT's rule assumes another default than its schema states.
void add_default_attributes(onnx::ModelProto& model) {
  for_each_node(*model.mutable_graph()->mutable_node(), [&](onnx::NodeProto& node) {
    const auto opset = std::ranges::find(model.opset_import(), node.domain(), &onnx::OperatorSetIdProto::domain);
    if (opset == model.opset_import().end()) return;
    const auto* schema =
        onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(opset->version()), node.domain());
    if (schema == nullptr) return;
    for (const auto& [name, attribute] : schema->attributes()) {
      if (attribute.default_value.has_name()) add_if_absent(attribute.default_value, node);
    }
  });
}

// libonnx wraps the cause in the names of the node and of the exception.
std::string_view cause_of(std::string_view message) {
  for (const std::string_view wrapper : {"InferenceError] ", "): "}) {
    if (const auto at = message.rfind(wrapper); at != std::string_view::npos)
      message.remove_prefix(at + wrapper.size());
  }
  return message.substr(0, message.find('\n'));
}

}  // namespace

void add_if_absent(const onnx::AttributeProto& attribute, onnx::NodeProto& node) {
  const auto same_name = [&](const onnx::AttributeProto& given) { return given.name() == attribute.name(); };
  if (std::ranges::none_of(node.attribute(), same_name)) *node.add_attribute() = attribute;
}

int newest_known_opset() { return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second; }

Result<> check_node(onnx::NodeProto& node, int opset) {
  const std::string& op = node.op_type();
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(op, opset, node.domain());
  if (schema == nullptr) return check_without_schema(node, opset);
  if (const int nearest = std::clamp(opset, opset_min, opset_max);
      node.domain().empty() && nearest != opset && schema != onnx::OpSchemaRegistry::Schema(op, nearest, "")) {
    return fail(invalid, "{} of opset {} is not supported: only opsets {} to {} are", op, opset, opset_min, opset_max);
  }
  if (schema->Deprecated()) return fail(invalid, "{} was removed in opset {}", op, schema->SinceVersion());
  for (onnx::AttributeProto& attribute : *node.mutable_attribute()) FAKENPU_TRY(check_attribute(attribute, *schema));
  try {
    schema->Verify(node);
  } catch (const std::runtime_error& error) {
    return fail(invalid, "{}", error.what());
  }
  return {};
}

std::optional<TypeError> find_type_error(const Model& model) {
  IdVector<ValueId, DType> types(model.values.size());
  for (const ValueId id : model.values.ids()) types[id] = model.values[id].initializer.dtype();
  for (const ValueId id : model.main().inputs) types[id] = model.values[id].dtype;
  for (const NodeId id : nested_nodes(model)) {
    const Node& node = model.nodes[id];
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, model.opset(node.domain), node.domain);
    if (schema == nullptr) continue;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      const DType dtype = node.inputs[i] ? types[node.inputs[i]] : DType::undefined;
      if (dtype == DType::undefined || takes(*schema, i, dtype)) continue;
      if (takes(*onnx::OpSchemaRegistry::Schema(node.op, node.domain), i, dtype)) continue;
      return TypeError{id, fmt::format("{} does not take {} as operand {}", node.op, name_of(dtype), i)};
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i]) types[node.outputs[i]] = output_type(node, *schema, i, types);
    }
  }
  return std::nullopt;
}

bool has_schema(const Node& node, int opset) {
  return onnx::OpSchemaRegistry::Schema(node.op, opset, node.domain) != nullptr;
}

Result<std::string> infer_graph_outputs(const std::string& model_bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(model_bytes)) return fail(Status::limit_exceeded, "it is too large or too deeply nested");
  add_default_attributes(model);
  try {
    const onnx::ShapeInferenceOptions strict(/*check_type_val=*/true, /*strict_mode_val=*/1);
    onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), strict);
  } catch (const std::exception& error) {
    return fail(invalid, "{}", cause_of(error.what()));
  }
  onnx::GraphProto outputs;
  outputs.mutable_output()->Swap(model.mutable_graph()->mutable_output());
  return outputs.SerializeAsString();
}

Result<std::vector<Value>> output_types_of(const std::string& graph_bytes) {
  onnx::GraphProto graph;
  if (!graph.ParseFromString(graph_bytes)) return fail(Status::limit_exceeded, "an output's type is too deeply nested");
  std::vector<Value> types;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (const auto declared = declare_type(output.type(), types.emplace_back()); !declared) {
      return fail(declared.error().status, "an output: {}", declared.error().message);
    }
  }
  return types;
}

}  // namespace fakenpu
