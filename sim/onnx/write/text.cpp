#include "sim/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "sim/base/fail.h"
#include "sim/graph/declared.h"
#include "sim/graph/walk.h"
#include "sim/onnx/write/layout.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

constexpr std::size_t line_width = 100;

// libonnx's parser throws when a number this small has to be rounded, so every digit is given.
std::string exact_decimal(double tiny) {
  std::string text = fmt::format("{:.766e}", tiny);
  const std::size_t exponent = text.find('e');
  const std::size_t zeros = text.find_last_not_of('0', exponent - 1) + 1;
  return text.erase(zeros, exponent - zeros);
}

// Editors and YAML readers would not leave other bytes alone.
bool is_plain_utf8(std::string_view text) {
  int owed = 0;
  for (const unsigned char byte : text) {
    const int lead = std::countl_one(byte);
    if ((lead == 1) != (owed > 0) || byte > 0xf4 || byte == 0xc0 || byte == 0xc1) return false;
    owed = lead > 1 ? lead - 1 : std::max(owed - 1, 0);
  }
  return owed == 0 && printable(text) == text;
}

class TextWriter {
 public:
  explicit TextWriter(const Model& model) : model_(model) {}

  Result<std::string> write() && {
    text_ = fmt::format("<ir_version: {}, opset_import: [", written_ir_version(model_));
    list(model_.opsets, [&](const Opset& opset) {
      quoted(opset.domain);
      text_ += fmt::format(" : {}", opset.version);
    });
    text_ += "]>";
    new_line();
    put(main_graph);
    if (!obstacle_.empty()) return fail(Status::unsupported, "ONNX's text syntax cannot hold {}", obstacle_);
    return std::move(text_) + "\n";
  }

 private:
  void new_line(std::size_t extra = 0) {
    text_ += '\n';
    line_start_ = text_.size();
    text_.append(indent_ + extra, ' ');
  }

  // Separated by commas. An item that would pass the margin moves to a new line.
  template <class Put>
  void list(std::size_t count, const Put& put_item) {
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) text_ += ", ";
      const std::size_t start = text_.size();
      const std::size_t line_start = line_start_;
      put_item(i);
      if (i > 0 && line_start_ == line_start && text_.size() - line_start_ > line_width) {
        text_.replace(start - 1, 1, "\n" + std::string(indent_ + 4, ' '));
        line_start_ = start;
      }
    }
  }

  template <class Items, class Put>
    requires(!std::is_integral_v<Items>)
  void list(const Items& items, const Put& put_item) {
    list(items.size(), [&](std::size_t i) { put_item(items[i]); });
  }

  void quoted(std::string_view text) {
    if (!is_plain_utf8(text)) obstacle_ = fmt::format("the characters of \"{}\"", printable(text));
    text_ += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += c;
    }
    text_ += '"';
  }

  void name(std::string_view word) {
    if (!is_bare_name(word)) return quoted(word);
    text_ += word;
  }

  void identifier(std::string_view word) {
    if (!is_identifier(word)) obstacle_ = fmt::format("the operator or attribute name \"{}\"", printable(word));
    text_ += word;
  }

  void names(const ValueIds& ids) {
    list(ids, [&](ValueId id) { name(id ? std::string_view(model_.values[id].name) : ""); });
  }

  template <class Float>
  void number(Float value) {
    using Bits = std::conditional_t<sizeof(Float) == 4, std::uint32_t, std::uint64_t>;
    constexpr auto plain_nan = std::bit_cast<Bits>(std::numeric_limits<Float>::quiet_NaN());
    if (std::isnan(value) && std::bit_cast<Bits>(std::fabs(value)) != plain_nan) obstacle_ = "a NaN with a payload";
    const bool tiny = value != 0 && std::fabs(value) <= std::numeric_limits<Float>::min();
    text_ += tiny ? exact_decimal(value) : fmt::to_string(value);
  }

  template <class Float>
  void numbers(const Tensor& tensor) {
    const auto* values = reinterpret_cast<const Float*>(tensor.bytes().data());  // two to a complex element
    list(tensor.bytes().size() / sizeof(Float), [&](std::size_t i) { number(values[i]); });
  }

  // The syntax gives the narrow floats as their bits, and the packed types by the byte.
  void elements(const Tensor& tensor) {
    const auto integers = [&](const auto& values) {
      list(values, [&](auto value) { text_ += fmt::to_string(value); });
    };
    const DType dtype = tensor.dtype();
    text_ += '{';
    if (dtype == DType::float32 || dtype == DType::complex64) {
      numbers<float>(tensor);
    } else if (dtype == DType::float64 || dtype == DType::complex128) {
      numbers<double>(tensor);
    } else if (dtype == DType::string) {
      list(tensor.strings(), [&](const std::string& text) { quoted(text); });
    } else if (dtype == DType::uint64) {
      integers(tensor.as<std::uint64_t>());
    } else if (is_float(dtype)) {
      integers(tensor.as<std::uint16_t>());
    } else if (bits_of(dtype) < 8) {
      list(tensor.bytes(), [&](std::byte packed) { put(std::to_integer<std::int64_t>(packed)); });
    } else {
      list(tensor.size(), [&](std::size_t i) { put(tensor.integer(i)); });
    }
    text_ += '}';
  }

  void tensor_type(const Tensor& tensor) {
    text_ += text_type_name(tensor.dtype());
    text_ += tensor.rank() > 0 ? to_string(tensor.shape()) + " " : " ";
  }

  void declared_dims(const std::vector<DeclaredDim>& dims) {
    for (const DeclaredDim& dim : dims) {
      text_ += &dim == dims.data() ? '[' : ',';
      if (dim.size) {
        put(*dim.size);
      } else if (dim.symbol.empty()) {
        text_ += '?';
      } else {
        name(dim.symbol);
      }
    }
    if (!dims.empty()) text_ += ']';
  }

  void type(const Value& value) {
    text_ += text_type_name(value.dtype);
    if (!is_container(value.dtype)) {
      if (value.dims) return declared_dims(*value.dims);
      text_ += "[]";
      return;
    }
    text_ += '(';
    if (value.dtype == DType::map) text_ += fmt::format("{}, ", text_type_name(value.parts[0].dtype));
    type(value.parts.back());
    text_ += ')';
  }

  void put(ValueId id) {
    const Value& value = model_.values[id];
    if (has_whole_type(value)) {
      type(value);
      text_ += ' ';
    }
    name(value.name);
  }

  void put(std::int64_t integer) { text_ += fmt::to_string(integer); }
  void put(const std::string& text) { quoted(text); }

  void put(float value) {
    const std::size_t start = text_.size();
    number(value);
    if (text_.find_first_not_of("-0123456789", start) == std::string::npos) text_ += ".0";
  }

  void put(const Tensor& tensor) {
    tensor_type(tensor);
    elements(tensor);
  }

  template <class Item>
  void put(const std::vector<Item>& items, std::string_view brackets = "[]") {
    text_ += brackets[0];
    list(items, [&](const Item& item) { put(item); });
    text_ += brackets[1];
  }

  template <class Item>
  void type_if_empty(const Attribute& attribute, std::string_view type) {
    const auto* items = std::get_if<std::vector<Item>>(&attribute.data);
    if (items != nullptr && items->empty()) text_ += type;
  }

  void put(const Attribute& attribute) {
    identifier(attribute.name);
    type_if_empty<std::int64_t>(attribute, ": ints");
    type_if_empty<float>(attribute, ": floats");
    type_if_empty<std::string>(attribute, ": strings");
    text_ += " = ";
    std::visit([&](const auto& data) { put(data); }, attribute.data);
  }

  void attributes_with_bodies(const Node& node) {
    text_ += " <";
    indent_ += 2;
    for (const Attribute& attribute : node.attributes) {
      if (&attribute != node.attributes.data()) text_ += ',';
      new_line();
      put(attribute);
    }
    indent_ -= 2;
    new_line();
    text_ += '>';
  }

  void put(const Node& node) {
    if (!node.name.empty()) {
      text_ += '[';
      name(node.name);
      text_ += "] ";
    }
    names(node.outputs);
    text_ += " = ";
    for (std::size_t start = 0; !node.domain.empty() && start <= node.domain.size();) {
      const std::size_t end = std::min(node.domain.find('.', start), node.domain.size());
      identifier(std::string_view(node.domain).substr(start, end - start));
      text_ += '.';
      start = end + 1;
    }
    identifier(node.op);
    const bool has_bodies = !bodies(node).empty();
    if (!has_bodies && !node.attributes.empty()) put(node.attributes, "<>");
    if (const Value* item = type_of_empty_optional(model_, node)) {
      text_ += "<type = ";
      type(*item);
      text_ += '>';
    }
    text_ += '(';
    names(node.inputs);
    text_ += ')';
    if (has_bodies) attributes_with_bodies(node);
  }

  // The initializers and `value_info`, on lines of their own. Returns whether there are any.
  bool declarations(const Graph& graph) {
    const std::vector<ValueId> hinted = hinted_values(model_, graph);
    const std::size_t constants = graph.initializers.size();
    if (constants + hinted.size() == 0) return false;
    new_line(2);
    text_ += '<';
    list(constants + hinted.size(), [&](std::size_t i) {
      if (i >= constants) return put(hinted[i - constants]);
      const Value& value = model_.values[graph.initializers[i]];
      tensor_type(value.initializer);
      name(value.name);
      text_ += " = ";
      elements(value.initializer);
    });
    text_ += '>';
    new_line();
    return true;
  }

  void put(GraphId id) {
    const Graph& graph = model_.graphs[id];
    name(written_graph_name(model_, id));
    text_ += ' ';
    put(graph.inputs, "()");
    text_ += " => ";
    put(graph.outputs, "()");
    text_ += declarations(graph) ? "{" : " {";
    indent_ += 2;
    for (const NodeId node : graph.nodes) {
      new_line();
      put(model_.nodes[node]);
    }
    indent_ -= 2;
    new_line();
    text_ += '}';
  }

  const Model& model_;
  std::string text_;
  std::size_t line_start_ = 0;
  std::size_t indent_ = 0;
  std::string obstacle_;  // what the syntax cannot express, if anything
};

}  // namespace

Result<std::string> to_onnx_text(const Model& model) { return TextWriter(model).write(); }

}  // namespace fakenpu
