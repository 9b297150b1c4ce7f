#include "drivers_fake/onnxruntime/graph_import.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "drivers_fake/hosted/nhwc_names.h"
#include "drivers_fake/onnxruntime/channels_last.h"
#include "sim/base/limits.h"
#include "sim/graph/walk.h"
#include "sim/onnx/runtime/ort_api.h"

namespace fakenpu {
namespace {

bool is_plain(DType dtype) { return dtype != DType::undefined && dtype != DType::string; }

class Importer {
 public:
  Importer(const Host& host, std::string_view provider)
      : host_(host), api_(host.api), provider_(provider), model_(imported_.model) {}

  ImportedGraph run(const OrtGraph* graph) {
    model_.ir_version = static_cast<int>(host_.get<std::int64_t>(api_.Graph_GetOnnxIRVersion, graph));
    import_opsets(graph);
    imported_.is_body = host_.get<const OrtNode*>(api_.Graph_GetParentNode, graph) != nullptr;
    import_into(main_graph, graph);
    link_captures(model_);
    return std::move(imported_);
  }

  std::vector<Attribute> attributes_of(const OrtNode* source) const {
    Node node;
    import_attributes(source, node);
    return std::move(node.attributes);
  }

 private:
  struct Scope {
    GraphId graph;
    std::unordered_map<std::string_view, ValueId> values;
  };

  void import_opsets(const OrtGraph* graph) {
    const auto count = host_.get<std::size_t>(api_.Graph_GetNumOperatorSets, graph);
    std::vector<const char*> domains(count);
    std::vector<std::int64_t> versions(count);
    host_.check(api_.Graph_GetOperatorSets(graph, domains.data(), versions.data(), count));
    model_.opsets.reserve(count);
    for (std::size_t i = 0; i < count; ++i) model_.opsets.push_back({domains[i], static_cast<int>(versions[i])});
  }

  void import_into(GraphId id, const OrtGraph* graph) {
    const auto nodes = host_.list(graph, api_.Graph_GetNumNodes, api_.Graph_GetNodes);
    scopes_.push_back({id});
    scopes_.back().values.reserve(2 * nodes.size());
    if (id == main_graph) {
      model_.values.reserve(2 * nodes.size());
      model_.nodes.reserve(nodes.size());
      imported_.origins.reserve(nodes.size());
    }
    for (const OrtValueInfo* input : host_.list(graph, api_.Graph_GetNumInputs, api_.Graph_GetInputs)) {
      if (!is_constant(input)) model_.graphs[id].inputs.push_back(define(input, scopes_.back()));
    }
    for (const OrtValueInfo* own : host_.list(graph, api_.Graph_GetNumInitializers, api_.Graph_GetInitializers)) {
      if (is_constant(own)) define_constant(own, scopes_.back());
    }
    for (const OrtNode* node : nodes) {
      const NodeId added = import_node(node);
      model_.graphs[id].nodes.push_back(added);
    }
    for (const OrtValueInfo* output : host_.list(graph, api_.Graph_GetNumOutputs, api_.Graph_GetOutputs)) {
      const ValueId value = resolve(output);
      model_.graphs[id].outputs.push_back(value);
    }
    scopes_.pop_back();
  }

  const char* name_in_graph(const OrtValueInfo* info) const {
    return host_.get<const char*>(api_.GetValueInfoName, info);
  }

  bool is_constant(const OrtValueInfo* info) const {
    return host_.get<bool>(api_.ValueInfo_IsConstantInitializer, info) && is_plain(declared(info).dtype);
  }

  // Sequences, maps and optionals have no type here.
  Value declared(const OrtValueInfo* info) const {
    const OrtTypeInfo* type = nullptr;
    const bool has_type = host_.succeeds(api_.GetValueInfoTypeInfo(info, &type)) && type != nullptr;
    Value value = has_type ? from_ort_type(api_, type).value_or(Value()) : Value();
    value.name = name_in_graph(info);
    return value;
  }

  ValueId define(const OrtValueInfo* info, Scope& scope) {
    if (info == nullptr) return {};
    return scope.values[name_in_graph(info)] = model_.values.add(declared(info));
  }

  ValueId define_constant(const OrtValueInfo* info, Scope& scope) {
    const ValueId id = define(info, scope);
    model_.values[id].initializer =
        or_throw(from_ort_value(api_, host_.get<const OrtValue*>(api_.ValueInfo_GetInitializerValue, info)));
    model_.graphs[scope.graph].initializers.push_back(id);
    return id;
  }

  ValueId resolve(const OrtValueInfo* info) {
    if (info == nullptr) return {};
    const std::string_view name = name_in_graph(info);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->values.find(name); found != scope->values.end()) return found->second;
    }
    if (is_constant(info)) return define_constant(info, scopes_.front());
    const ValueId outer = define(info, scopes_.front());
    model_.main().inputs.push_back(outer);
    return outer;
  }

  NodeId import_node(const OrtNode* source) {
    Node node{.op = host_.get<const char*>(api_.Node_GetOperatorType, source),
              .domain = host_.get<const char*>(api_.Node_GetDomain, source),
              .name = host_.get<const char*>(api_.Node_GetName, source)};
    if (node.domain == "ai.onnx") node.domain.clear();
    const char* provider = host_.get<const char*>(api_.Node_GetEpName, source);
    const bool is_assigned = provider != nullptr && *provider != '\0';
    // A fused node has its provider's name as its domain.
    const bool is_promised = is_assigned && provider == provider_ && node.domain != provider_;
    ImportedGraph::Origin origin{.node = source,
                                 .id = host_.get<std::size_t>(api_.Node_GetId, source),
                                 .taken = is_assigned && !is_promised,
                                 .promised = is_promised};
    for (const OrtValueInfo* input : host_.list(source, api_.Node_GetNumInputs, api_.Node_GetInputs)) {
      node.inputs.push_back(resolve(input));
    }
    // Before the bodies, so that what they capture is known in this scope.
    ValueIds captured;
    for (const OrtValueInfo* info : host_.list(source, api_.Node_GetNumImplicitInputs, api_.Node_GetImplicitInputs)) {
      captured.push_back(resolve(info));
    }
    for (const OrtValueInfo* output : host_.list(source, api_.Node_GetNumOutputs, api_.Node_GetOutputs)) {
      node.outputs.push_back(define(output, scopes_.back()));
    }

    if (!origin.taken) origin.obstacle = obstacle_in(node);
    if (!origin.taken && origin.obstacle.empty()) origin.obstacle = import_attributes(source, node);
    if (origin.taken || !origin.obstacle.empty()) {
      node.domain = opaque_domain;
      node.attributes.clear();
      for (const ValueId value : captured) node.inputs.push_back(value);
    } else if (node.is_control_flow()) {
      import_bodies(source, node, origin);
    } else if (is_promised && node.domain == nhwc_domain) {
      mark_channels_last(node);
    }
    imported_.origins.add(std::move(origin));
    return model_.nodes.add(std::move(node));
  }

  std::string obstacle_in(const Node& node) const {
    for (const ValueIds* values : {&node.inputs, &node.outputs}) {
      for (const ValueId id : *values) {
        if (id && !is_plain(model_.values[id].dtype))
          return '"' + model_.values[id].name + "\" is no tensor of numbers";
      }
    }
    return {};
  }

  void import_bodies(const OrtNode* source, Node& node, ImportedGraph::Origin& origin) {
    const auto count = host_.get<std::size_t>(api_.Node_GetNumSubgraphs, source);
    std::vector<const OrtGraph*> graphs(count);
    std::vector<const char*> names(count);
    host_.check(api_.Node_GetSubgraphs(source, graphs.data(), count, names.data()));
    for (std::size_t i = 0; i < count; ++i) {
      const GraphId body = model_.graphs.add({});
      import_into(body, graphs[i]);
      node.attributes.push_back({names[i], body});
      for (const NodeId inner : model_.graphs[body].nodes) {
        if (imported_.origins[inner].taken) origin.obstacle = "a provider already has a node inside it";
        if (origin.obstacle.empty()) origin.obstacle = imported_.origins[inner].obstacle;
      }
    }
  }

  // Returns what stands in the way, if anything does.
  std::string import_attributes(const OrtNode* source, Node& node) const {
    if (node.is_control_flow()) return scopes_.size() > limits::subgraph_depth ? "it is nested too deeply" : "";
    for (const OrtOpAttr* attribute : host_.list(source, api_.Node_GetNumAttributes, api_.Node_GetAttributes)) {
      const std::string name = host_.get<const char*>(api_.OpAttr_GetName, attribute);
      auto data = attribute_data(attribute);
      if (!data) return "the attribute \"" + name + "\" is of a kind that the plugin cannot read";
      node.attributes.push_back({name, std::move(*data)});
    }
    return {};
  }

  std::optional<Attribute::Data> attribute_data(const OrtOpAttr* attribute) const {
    OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
    if (!host_.succeeds(api_.OpAttr_GetType(attribute, &type))) return std::nullopt;
    switch (type) {
      case ORT_OP_ATTR_INT:
        return read<std::int64_t>(attribute, type).at(0);
      case ORT_OP_ATTR_INTS:
        return read<std::int64_t>(attribute, type);
      case ORT_OP_ATTR_FLOAT:
        return read<float>(attribute, type).at(0);
      case ORT_OP_ATTR_FLOATS:
        return read<float>(attribute, type);
      case ORT_OP_ATTR_STRING:
        return std::string(std::from_range, read<char>(attribute, type));
      case ORT_OP_ATTR_STRINGS:
        return split_at_nulls(read<char>(attribute, type));
      case ORT_OP_ATTR_TENSOR:
        return tensor_data(attribute);
      default:
        return std::nullopt;
    }
  }

  template <class T>
  std::vector<T> read(const OrtOpAttr* attribute, OrtOpAttrType type) const {
    std::vector<T> items(8);
    std::size_t bytes = 0;
    if (!host_.succeeds(api_.ReadOpAttr(attribute, type, items.data(), items.size() * sizeof(T), &bytes))) {
      items.resize(bytes / sizeof(T));
      host_.check(api_.ReadOpAttr(attribute, type, items.data(), bytes, &bytes));
    }
    items.resize(bytes / sizeof(T));
    return items;
  }

  static std::vector<std::string> split_at_nulls(const std::vector<char>& text) {
    std::vector<std::string> strings;
    for (std::size_t at = 0; at < text.size(); at += strings.back().size() + 1) {
      strings.emplace_back(&text[at], strnlen(&text[at], text.size() - at));
    }
    return strings;
  }

  std::optional<Attribute::Data> tensor_data(const OrtOpAttr* attribute) const {
    OrtValue* value = nullptr;
    if (!host_.succeeds(api_.OpAttr_GetTensorAttributeAsOrtValue(attribute, &value))) return std::nullopt;
    const OrtHandle<OrtValue> owned(value, {api_.ReleaseValue});
    auto tensor = from_ort_value(api_, value);
    return tensor ? std::optional<Attribute::Data>(std::move(*tensor)) : std::nullopt;
  }

  const Host& host_;
  const OrtApi& api_;
  std::string_view provider_;
  ImportedGraph imported_;
  Model& model_;
  std::vector<Scope> scopes_;
};

}  // namespace

ImportedGraph import_graph(const Host& host, const OrtGraph* graph, std::string_view provider) {
  return Importer(host, provider).run(graph);
}

std::vector<Attribute> import_attributes(const Host& host, const OrtNode* node) {
  return Importer(host, {}).attributes_of(node);
}

}  // namespace fakenpu
