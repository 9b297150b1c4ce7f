#include "scenarios/format/values.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "sim/base/enum_names.h"
#include "support/yaml/write.h"

namespace fakenpu {
namespace {

// The type of what is written: one of a complex number's two parts, or else the whole element.
DType part_type(DType dtype) {
  return dtype == DType::complex64 ? DType::float32 : dtype == DType::complex128 ? DType::float64 : dtype;
}

Tensor reinterpreted(const Tensor& tensor, DType dtype, const Shape& shape) {
  Tensor copy(dtype, shape);
  std::memcpy(copy.writable_bytes().data(), tensor.bytes().data(), tensor.bytes().size());
  return copy;
}

std::uint64_t bits_at(const Tensor& tensor, std::size_t i) {
  if (!is_float(tensor.dtype())) return static_cast<std::uint64_t>(tensor.integer(i));
  const std::size_t width = bits_of(tensor.dtype()) / 8;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &tensor.bytes()[i * width], width);
  return bits;
}

void read_bits(const yaml::Node& node, Tensor& tensor, std::size_t i) {
  const int width = bits_of(tensor.dtype());
  const std::string_view digits = std::string_view(node.scalar).substr(std::string_view("bits(0x").size());
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), bits, 16);
  if (error != std::errc() || std::string_view(end, digits.end()) != ")" || (width < 64 && bits >> width != 0)) {
    node.refuse_as_not(fmt::format("a pattern of {} bits", width));
  }
  if (is_float(tensor.dtype())) {
    std::memcpy(&tensor.writable_bytes()[i * width / 8], &bits, width / 8);
  } else {
    tensor.set_integer(i, static_cast<std::int64_t>(bits));
  }
}

void read_float(const yaml::Node& node, Tensor& tensor, std::size_t i) {
  const double value = node.number();
  tensor.set_number(i, value);
  if (!std::isfinite(value)) return;
  if (tensor.dtype() == DType::float32 && !node.scalar.contains('x') && !node.scalar.contains('o')) {
    // Rounding to double first can miss the nearest float.
    const std::string_view digits = node.scalar;
    std::from_chars(digits.begin(), digits.end(), tensor.writable<float>()[i]);
  }
  if (std::isinf(tensor.number(i))) node.refuse_as_not(fmt::format("a number that fits {}", name_of(tensor.dtype())));
}

void read_element(const yaml::Node& node, Tensor& tensor, std::size_t i) {
  const DType dtype = tensor.dtype();
  if (node.scalar.starts_with("bits(0x")) {
    read_bits(node, tensor, i);
  } else if (is_float(dtype)) {
    read_float(node, tensor, i);
  } else if (dtype == DType::boolean) {
    tensor.set_integer(i, node.as_number() ? node.integer(0, 1) : static_cast<int>(node.boolean()));
  } else if (dtype == DType::uint64) {
    tensor.writable<std::uint64_t>()[i] = node.unsigned_integer();
  } else if (is_integer(dtype)) {
    const std::int64_t max = INT64_MAX >> (63 - bits_of(dtype) + (is_signed_integer(dtype) ? 1 : 0));
    tensor.set_integer(i, node.integer(is_signed_integer(dtype) ? -max - 1 : 0, max));
  } else {
    node.refuse_as_not(fmt::format("the bits of a {}, as in bits(0x3)", name_of(dtype)));
  }
}

bool is_plain_nan(const Tensor& tensor, std::size_t i) {
  return bits_at(tensor, i) == bits_at(Tensor::of_numbers(tensor.dtype(), {}, {std::nan("")}), 0);
}

std::string element_yaml(const Tensor& tensor, std::size_t i) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::boolean) return yaml::flag(tensor.integer(i) != 0);
  if (dtype == DType::uint64) return std::to_string(bits_at(tensor, i));
  if (is_integer(dtype)) return std::to_string(tensor.integer(i));
  const double value = tensor.number(i);
  if (!is_float(dtype) || (std::isnan(value) && !is_plain_nan(tensor, i))) {
    return fmt::format("bits({:#x})", bits_at(tensor, i));
  }
  return dtype == DType::float64 ? yaml::number(value) : yaml::number(static_cast<float>(value));
}

}  // namespace

Tensor read_values(const yaml::Node& node, DType dtype, const Shape& shape) {
  const std::vector<const yaml::Node*> items = node.list();
  if (!items.empty() && items[0]->kind == yaml::Kind::list) node.refuse("\"values\" takes one flat list, row by row");
  const DType part = part_type(dtype);
  const std::size_t needed = Tensor(dtype, shape, nullptr).size() * (part == dtype ? 1 : 2);
  if (items.size() != needed) {
    node.refuse(
        fmt::format("wrong number of values: shape {} needs {}, not {}", to_string(shape), needed, items.size()));
  }
  if (dtype == DType::string) {
    std::vector<std::string> strings;
    for (const yaml::Node* item : items) strings.emplace_back(item->text());
    return Tensor::of_strings(shape, std::move(strings));
  }
  Tensor parts(part, {static_cast<std::int64_t>(needed)});
  for (std::size_t i = 0; i < needed; ++i) read_element(*items[i], parts, i);
  return reinterpreted(parts, dtype, shape);
}

std::string values_yaml(const Tensor& tensor) {
  if (tensor.dtype() == DType::string) return yaml::list(tensor.strings(), yaml::quote);
  if (const DType part = part_type(tensor.dtype()); part != tensor.dtype()) {
    return values_yaml(reinterpreted(tensor, part, {2 * static_cast<std::int64_t>(tensor.size())}));
  }
  std::string text = "[";
  for (std::size_t i = 0; i < tensor.size(); ++i) text += (i == 0 ? "" : ", ") + element_yaml(tensor, i);
  return text + "]";
}

}  // namespace fakenpu
