#include "sim/onnx/read/reader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <onnx/defs/parser.h>
#include <onnx/defs/schema.h>
#include <onnx/inliner/inliner.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/base/limits.h"
#include "sim/base/text.h"
#include "sim/onnx/read/protos.h"

namespace fakenpu {
namespace {

constexpr auto invalid = Status::invalid_model;

// ---- Schemas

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

bool can_be_plain(const onnx::OpSchema::FormalParameter& parameter) {
  return std::ranges::any_of(parameter.GetTypes(), [](const std::string* type) {
    return type->starts_with("tensor(") && *type != "tensor(string)";
  });
}

// ---- Local functions

template <class Visit>
void for_each_node(onnx::NodeList& nodes, const Visit& visit) {
  for (onnx::NodeProto& node : nodes) {
    visit(node);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_node(*attribute.mutable_g()->mutable_node(), visit);
    }
  }
}

// libonnx's inliner recurses without limit, knows no default attributes, and passes over a function whose opset
// differs from the model's. This walk settles all three before it starts.
class CallPreparer {
 public:
  explicit CallPreparer(onnx::ModelProto& model) {
    for (onnx::OperatorSetIdProto& imported : *model.mutable_opset_import()) {
      if (imported.domain() == "ai.onnx") imported.set_domain("");
      opsets_.emplace(imported.domain(), imported.version());
    }
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      callees_[{function.domain(), function.name(), function.overload()}].function = &function;
      for (onnx::OperatorSetIdProto& imported : *function.mutable_opset_import()) {
        if (imported.domain() == "ai.onnx") imported.set_domain("");
        if (opsets_.emplace(imported.domain(), imported.version()).second) *model.add_opset_import() = imported;
      }
    }
  }

  struct Extent {
    std::size_t nodes = 0;  // once inlined, and the calls themselves
    std::size_t depth = 0;  // of calls
  };

  Result<Extent> prepare(onnx::NodeList& list, std::size_t depth) {
    std::vector<onnx::NodeProto*> nodes;
    for_each_node(list, [&](onnx::NodeProto& node) { nodes.push_back(&node); });
    Extent extent{.nodes = nodes.size()};
    for (onnx::NodeProto* node : nodes) {
      const auto found = callees_.find({node->domain(), node->op_type(), node->overload()});
      if (found == callees_.end()) continue;
      FAKENPU_LET(inner, prepare_callee(found->second, depth + 1));
      add_defaults(*found->second.function, *node);
      extent = {extent.nodes + inner.nodes, std::max(extent.depth, inner.depth + 1)};
      if (extent.nodes > limits::nodes) {
        return fail(Status::limit_exceeded, "its functions expand past the limit of {} nodes", limits::nodes);
      }
    }
    return extent;
  }

 private:
  struct Callee {
    onnx::FunctionProto* function = nullptr;
    bool entered = false;
    std::optional<Extent> extent;
  };

  Result<Extent> prepare_callee(Callee& callee, std::size_t depth) {
    if (depth + callee.extent.value_or(Extent{}).depth > limits::subgraph_depth) {
      return fail(Status::limit_exceeded, "function calls are nested past the subgraph depth limit of {}",
                  limits::subgraph_depth);
    }
    if (callee.extent) return *callee.extent;
    if (std::exchange(callee.entered, true)) {
      return fail(invalid, "function \"{}\" calls itself, which is a cycle", callee.function->name());
    }
    FAKENPU_TRY(adopt_model_opsets(*callee.function));
    FAKENPU_LET(extent, prepare(*callee.function->mutable_node(), depth));
    callee.extent = extent;
    return extent;
  }

  Result<> adopt_model_opsets(onnx::FunctionProto& function) const {
    Result<> result;
    for (onnx::OperatorSetIdProto& imported : *function.mutable_opset_import()) {
      const std::int64_t version = opsets_.at(imported.domain());
      const auto schema = [&](const onnx::NodeProto& node, std::int64_t at) {
        return onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(at), node.domain());
      };
      for_each_node(*function.mutable_node(), [&](const onnx::NodeProto& node) {
        if (node.domain() != imported.domain() || schema(node, version) == schema(node, imported.version())) return;
        result = fail(invalid, "function \"{}\" takes {} from opset {}, but it differs in the model's opset {}",
                      function.name(), node.op_type(), imported.version(), version);
      });
      imported.set_version(version);
    }
    return result;
  }

  static void add_defaults(const onnx::FunctionProto& function, onnx::NodeProto& call) {
    for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
      const auto same_name = [&](const onnx::AttributeProto& given) { return given.name() == fallback.name(); };
      if (std::ranges::none_of(call.attribute(), same_name)) *call.add_attribute() = fallback;
    }
  }

  std::map<std::string, std::int64_t> opsets_;
  std::map<std::array<std::string, 3>, Callee> callees_;
};

Result<> inline_functions(onnx::ModelProto& model) {
  if (model.functions().empty()) return {};
  FAKENPU_TRY(CallPreparer(model).prepare(*model.mutable_graph()->mutable_node(), 0));
  onnx::inliner::InlineLocalFunctions(model);
  return {};
}

// ---- Parsing

class TextParser : public onnx::OnnxParser {
 public:
  using OnnxParser::OnnxParser;

  // Where it stopped; at the end of the text, the last line that holds anything.
  int line() const {
    const std::string_view text(start_, end_);
    const std::size_t stop = std::min<std::size_t>(next_ - start_, text.find_last_not_of(" \t\n") + 1);
    return static_cast<int>(std::ranges::count(text.substr(0, stop), '\n'));
  }

  std::string upcoming() const {
    const std::string_view rest(next_, end_);
    if (rest.empty()) return "the end of the text";
    return fmt::format("\"{}\"", printable(rest.substr(0, std::min<std::size_t>(rest.find('\n'), 24))));
  }
};

// `source.text` ends in a zero byte.
Result<> parse_text(const ModelSource& source, onnx::ModelProto& proto) {
  FAKENPU_LET(lines, scan_node_lines(source));
  TextParser parser(source.text.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  try {
    if (const auto status = parser.Parse(proto); !status.IsOK()) {
      const std::string& message = status.ErrorMessage();  // its last line is the cause
      return source.at_line(parser.line(), {invalid, fmt::format("syntax error at {}: {}", parser.upcoming(),
                                                                 message.substr(message.rfind('\n') + 1))});
    }
  } catch (const std::logic_error&) {
    return source.at_line(parser.line(), {invalid, "the number before " + parser.upcoming() + " is out of range"});
  }
  std::size_t next = 0;
  const auto note_line = [&](onnx::NodeProto& node) {
    if (next < lines.size()) node.set_doc_string(std::to_string(lines[next++]));
  };
  for_each_node(*proto.mutable_graph()->mutable_node(), note_line);
  for (onnx::FunctionProto& function : *proto.mutable_functions()) for_each_node(*function.mutable_node(), note_line);
  if (!proto.has_ir_version()) proto.set_ir_version(Model().ir_version);
  return {};
}

Result<> parse_binary(const ModelSource& source, google::protobuf::io::ZeroCopyInputStream& stream,
                      onnx::ModelProto& proto) {
  if (proto.ParseFromZeroCopyStream(&stream) && proto.has_graph() && !proto.opset_import().empty()) return {};
  // Protobuf gives up at a depth of 100 messages, without saying so. What it read until then tells.
  std::size_t depth = 0;
  for (const onnx::GraphProto* graph = &proto.graph(); !graph->node().empty(); ++depth) {
    const auto& attributes = graph->node().rbegin()->attribute();
    if (attributes.empty()) break;
    graph = &attributes.rbegin()->g();
  }
  if (depth > limits::subgraph_depth + 1) {
    return source.at_line(
        0, fail(Status::limit_exceeded, "nested past the subgraph depth limit of {}", limits::subgraph_depth).error());
  }
  return source.at_line(0, {invalid, "not an ONNX model, or a truncated one"});
}

template <class Parse>
Result<Model> read_model(const ModelSource& source, const Parse& parse) {
  try {
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    FAKENPU_TRY(parse(proto));
    if (auto inlined = inline_functions(proto); !inlined) return source.at_line(0, inlined.error());
    return model_from_proto(proto, source);
  } catch (const std::bad_alloc&) {
    return source.at_line(0, {Status::limit_exceeded, "the model is past the limit of the available memory"});
  } catch (const std::exception& error) {
    return source.at_line(0, {invalid, error.what()});
  }
}

Result<Model> read_text_model(std::string_view untidy, ModelSource source) {
  const std::string text = tidy_text(untidy) + "\n";
  source.text = text;
  return read_model(source, [&](onnx::ModelProto& proto) { return parse_text(source, proto); });
}

Result<Model> read_binary_model(google::protobuf::io::ZeroCopyInputStream& stream, const ModelSource& source) {
  return read_model(source, [&](onnx::ModelProto& proto) { return parse_binary(source, stream, proto); });
}

std::string_view next_block(google::protobuf::io::ZeroCopyInputStream& stream) {
  const void* data = nullptr;
  int size = 0;
  if (!stream.Next(&data, &size)) return {};
  return {static_cast<const char*>(data), static_cast<std::size_t>(size)};
}

// A binary model has a control character among its first tags.
bool looks_like_text(std::string_view start) {
  return std::ranges::none_of(start.substr(0, 16), [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; });
}

std::string folder_of(const std::string& path) {
  return path.contains('/') ? path.substr(0, path.rfind('/') + 1) : ".";
}

}  // namespace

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
  if (!std::ranges::all_of(schema->outputs(), can_be_plain)) {
    return fail(invalid, "{} makes a sequence, map, optional or string, and only tensors of numbers are supported", op);
  }
  for (onnx::AttributeProto& attribute : *node.mutable_attribute()) FAKENPU_TRY(check_attribute(attribute, *schema));
  try {
    schema->Verify(node);
  } catch (const std::runtime_error& error) {
    return fail(invalid, "{}", error.what());
  }
  return {};
}

Result<Model> load_model(const std::string& path) {
  const auto unreadable = [&](int cause) {
    return fail(Status::invalid_input, "{}: cannot read: {}", path, std::strerror(cause));
  };
  const auto too_large = [&] {
    return fail(Status::limit_exceeded, "{}: larger than the file size limit of {} bytes", path,
                limits::model_file_bytes);
  };
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return unreadable(errno);
  // Streamed, so that the weights are in memory once.
  google::protobuf::io::FileInputStream stream(descriptor, 1 << 16);
  stream.SetCloseOnDelete(true);
  struct stat about{};
  if (fstat(descriptor, &about) == 0 && std::cmp_greater(about.st_size, limits::model_file_bytes)) return too_large();

  const ModelSource source{.name = path, .folder = folder_of(path)};
  std::string_view block = next_block(stream);
  if (stream.GetErrno() != 0) return unreadable(stream.GetErrno());
  if (block.empty()) return fail(invalid, "{}: the file is empty", path);
  if (block.starts_with("\xff\xfe") || block.starts_with("\xfe\xff")) {
    return fail(invalid, "{}: the text is UTF-16; save it as UTF-8", path);
  }
  if (block.starts_with("version https://git-lfs")) {
    return fail(invalid, "{}: a Git LFS pointer, not the model; run `git lfs pull`", path);
  }
  if (!looks_like_text(block)) {
    stream.BackUp(static_cast<int>(block.size()));
    return read_binary_model(stream, source);
  }
  std::string text;
  for (; !block.empty(); block = next_block(stream)) {
    if (text.size() + block.size() > limits::model_file_bytes) return too_large();
    text += block;
  }
  return read_text_model(text, source);
}

Result<Model> parse_model_text(std::string_view text, std::string_view source, int first_line) {
  return read_text_model(text, {.name = source, .first_line = first_line});
}

Result<Model> parse_model_bytes(std::string_view bytes) {
  if (bytes.size() > limits::model_file_bytes) {
    return fail(Status::limit_exceeded, "model: larger than the size limit of {} bytes", limits::model_file_bytes);
  }
  google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  return read_binary_model(stream, {.name = "model"});
}

Result<Tensor> load_tensor(const std::string& path) {
  FAKENPU_LET(bytes, read_file(path, limits::model_file_bytes));
  onnx::TensorProto proto;
  if (!proto.ParseFromString(bytes)) return fail(invalid, "{}: not an ONNX tensor, or a truncated one", path);
  auto tensor = tensor_from_proto(proto, folder_of(path));
  if (!tensor) return fail(tensor.error().status, "{}: {}", path, tensor.error().message);
  return tensor;
}

}  // namespace fakenpu
