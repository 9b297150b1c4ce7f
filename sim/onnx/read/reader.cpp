#include "sim/onnx/read/reader.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <onnx/defs/parser.h>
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

  // Profiles and our messages say float32, so users write it here too.
  std::string type_hint() const {
    const std::string_view read(start_, next_);
    if (read.ends_with("float32")) return "; model text says float, not float32";
    return read.ends_with("float64") ? "; model text says double, not float64" : "";
  }
};

// `source.text` ends in a zero byte.
Result<> parse_text(const ModelSource& source, onnx::ModelProto& proto) {
  FAKENPU_LET(lines, scan_node_lines(source));
  TextParser parser(source.text.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
  try {
    if (const auto status = parser.Parse(proto); !status.IsOK()) {
      const std::string& message = status.ErrorMessage();  // its last line is the cause
      return source.at_line(parser.line(),
                            {invalid, fmt::format("syntax error at {}: {}{}", parser.upcoming(),
                                                  message.substr(message.rfind('\n') + 1), parser.type_hint())});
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

// "ai.onnx" is another name of the default domain. Where a domain is imported twice, as in merged models, ONNX binds
// nodes to the highest version.
void tidy_imports(google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports) {
  std::map<std::string, std::int64_t> highest;
  for (onnx::OperatorSetIdProto& imported : imports) {
    if (imported.domain() == "ai.onnx") imported.set_domain("");
    std::int64_t& version = highest.emplace(imported.domain(), imported.version()).first->second;
    version = std::max(version, imported.version());
  }
  for (onnx::OperatorSetIdProto& imported : imports) imported.set_version(highest[imported.domain()]);
}

template <class Parse>
Result<Model> read_model(const ModelSource& source, const Parse& parse) {
  try {
    google::protobuf::Arena arena;
    auto& proto = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
    FAKENPU_TRY(parse(proto));
    tidy_imports(*proto.mutable_opset_import());
    for (onnx::FunctionProto& function : *proto.mutable_functions()) tidy_imports(*function.mutable_opset_import());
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

}  // namespace

void for_each_node(NodeProtos& nodes, const std::function<void(onnx::NodeProto&)>& visit) {
  for (onnx::NodeProto& node : nodes) {
    visit(node);
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_node(*attribute.mutable_g()->mutable_node(), visit);
    }
  }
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

  const ModelSource source{.name = path, .file = path};
  std::string_view block = next_block(stream);
  if (stream.GetErrno() != 0) return unreadable(stream.GetErrno());
  if (block.empty()) return fail(invalid, "{}: the file is empty", path);
  if (block.starts_with("\xff\xfe") || block.starts_with("\xfe\xff")) {
    return fail(invalid, "{}: the text is UTF-16; save it as UTF-8", path);
  }
  if (block.starts_with("version https://git-lfs")) {
    return fail(invalid, "{}: a Git LFS pointer, not the model; run `git lfs pull`", path);
  }
  if (block.size() >= 8 && block.substr(4, 4) == "ORTM") {
    return fail(invalid,
                "{}: a model in ONNX Runtime's own .ort format, which fakenpu does not read; "
                "give the .onnx file that it was converted from",
                path);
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
  auto tensor = tensor_from_proto(proto, path);
  if (!tensor) return fail(tensor.error().status, "{}: {}", path, tensor.error().message);
  return tensor;
}

}  // namespace fakenpu
