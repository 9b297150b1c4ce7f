#include "sim/graph/tensor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <cstring>
#include <functional>
#include <string_view>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

std::int64_t saturated(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return INT64_MAX;
  return value <= -0x1p63 ? INT64_MIN : static_cast<std::int64_t>(value);
}

std::uint16_t to_bfloat16(float value) {
  if (std::isnan(value)) return 0x7fc0;
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);  // to nearest, ties to even
}

inline std::shared_ptr<std::byte[]> allocate_bytes(std::size_t size) {
  // Whole blocks keep the widest element type aligned, in one allocation with the reference count.
  struct alignas(16) Block {
    std::byte bytes[16];
  };
  auto blocks = std::make_shared_for_overwrite<Block[]>(size / sizeof(Block) + 1);
  std::byte* start = blocks[0].bytes;
  return {std::move(blocks), start};
}

// What digests stand for. It rides along as the deleter of their memory, so tensors of numbers pay nothing for it.
struct HostContents {
  std::shared_ptr<std::byte[]> digests;
  std::vector<std::string> strings;
  std::vector<Tensor> items;

  void operator()(std::byte* /*digests*/) const {}
};

std::uint64_t digest_of(std::string_view text) { return std::hash<std::string_view>()(text); }

std::uint64_t digest_of(const Tensor& item) {
  const std::uint64_t of_bytes = digest_of({reinterpret_cast<const char*>(item.bytes().data()), item.bytes().size()});
  return digest_of(fmt::format("{}{}{}", name_of(item.dtype()), to_string(item.shape()), of_bytes));
}

template <class Element>
std::shared_ptr<std::byte[]> with_digests(std::vector<Element> elements, std::vector<Element> HostContents::* place) {
  HostContents contents{.digests = allocate_bytes(elements.size() * sizeof(std::uint64_t))};
  std::byte* start = contents.digests.get();
  std::ranges::transform(elements, reinterpret_cast<std::uint64_t*>(start),
                         [](const Element& element) { return digest_of(element); });
  contents.*place = std::move(elements);
  return {start, std::move(contents)};
}

}  // namespace

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

Buffer allocate_buffer(std::size_t size) { return {allocate_bytes(size), size}; }

Tensor::Tensor(DType dtype, const Shape& shape) : Tensor(dtype, shape, nullptr) {
  const std::size_t size = bytes().size();
  data_ = allocate_bytes(size);
  // Packed types leave spare bits in the last byte, and equality compares whole bytes.
  if (bits_of(dtype) < 8) std::memset(data_.get(), 0, size);
}

Result<Tensor> Tensor::allocate(DType dtype, const Shape& shape, std::size_t bytes_max) {
  if (shape.size() > limits::rank) {
    return fail(Status::limit_exceeded, "rank {} is past the rank limit of {}", shape.size(), limits::rank);
  }
  if (const auto size = byte_size(dtype, shape); !size || *size > bytes_max) {
    return fail(Status::limit_exceeded, "a tensor {}{} is past the tensor size limit of {} bytes", name_of(dtype),
                to_string(shape), bytes_max);
  }
  return Result<Tensor>(std::in_place, dtype, shape);
}

Tensor Tensor::of_numbers(DType dtype, const Shape& shape, const std::vector<double>& numbers) {
  Tensor tensor(dtype, shape);
  assert(numbers.size() == tensor.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) tensor.set_number(i, numbers[i]);
  return tensor;
}

Tensor Tensor::of_integers(DType dtype, const Shape& shape, const std::vector<std::int64_t>& integers) {
  Tensor tensor(dtype, shape);
  assert(integers.size() == tensor.size());
  for (std::size_t i = 0; i < integers.size(); ++i) tensor.set_integer(i, integers[i]);
  return tensor;
}

Tensor Tensor::of_strings(const Shape& shape, std::vector<std::string> strings) {
  strings.resize(Tensor(DType::string, shape, nullptr).size());
  return {DType::string, shape, with_digests(std::move(strings), &HostContents::strings)};
}

Tensor Tensor::of_items(DType container, std::vector<Tensor> items) {
  const Shape shape{std::ssize(items)};
  return {container, shape, with_digests(std::move(items), &HostContents::items)};
}

std::span<const std::string> Tensor::strings() const {
  const auto* contents = std::get_deleter<HostContents>(data_);
  return contents != nullptr ? contents->strings : std::span<const std::string>();
}

std::span<const Tensor> Tensor::items() const {
  const auto* contents = std::get_deleter<HostContents>(data_);
  return contents != nullptr ? contents->items : std::span<const Tensor>();
}

double Tensor::number(std::size_t i) const {
  switch (dtype_) {
    case DType::float32:
      return as<float>()[i];
    case DType::float64:
      return as<double>()[i];
    case DType::float16:
      return static_cast<double>(as<_Float16>()[i]);
    case DType::bfloat16:
      return std::bit_cast<float>(std::uint32_t{as<std::uint16_t>()[i]} << 16);
    case DType::uint64:
      return static_cast<double>(as<std::uint64_t>()[i]);
    default:
      return static_cast<double>(integer(i));
  }
}

std::int64_t Tensor::integer(std::size_t i) const {
  if (is_float(dtype_)) return saturated(number(i));
  const int bits = std::min(bits_of(dtype_), 64);
  std::uint64_t pattern = 0;
  switch (bits) {
    case 64:
      return as<std::int64_t>()[i];
    case 32:
      pattern = as<std::uint32_t>()[i];
      break;
    case 16:
      pattern = as<std::uint16_t>()[i];
      break;
    default:
      pattern = std::to_integer<std::uint64_t>(data_[i * bits / 8]) >> (i * bits % 8);
  }
  const int spare = 64 - bits;
  if (is_signed_integer(dtype_)) return static_cast<std::int64_t>(pattern << spare) >> spare;
  return static_cast<std::int64_t>(pattern << spare >> spare);
}

void Tensor::set_number(std::size_t i, double value) {
  switch (dtype_) {
    case DType::float32:
      writable<float>()[i] = static_cast<float>(value);
      break;
    case DType::float64:
      writable<double>()[i] = value;
      break;
    case DType::float16:
      writable<_Float16>()[i] = static_cast<_Float16>(value);
      break;
    case DType::bfloat16:
      writable<std::uint16_t>()[i] = to_bfloat16(static_cast<float>(value));
      break;
    case DType::boolean:
      set_integer(i, value != 0 ? 1 : 0);
      break;
    default:
      set_integer(i, saturated(value));
  }
}

void Tensor::set_integer(std::size_t i, std::int64_t value) {
  if (is_float(dtype_)) return set_number(i, static_cast<double>(value));
  if (dtype_ == DType::boolean) value = value != 0 ? 1 : 0;
  switch (const int bits = std::min(bits_of(dtype_), 64)) {
    case 64:
      writable<std::int64_t>()[i] = value;
      break;
    case 32:
      writable<std::uint32_t>()[i] = static_cast<std::uint32_t>(value);
      break;
    case 16:
      writable<std::uint16_t>()[i] = static_cast<std::uint16_t>(value);
      break;
    case 8:
      data_[i] = static_cast<std::byte>(value);
      break;
    default: {
      const auto shift = i * bits % 8;
      const std::byte mask = static_cast<std::byte>((1 << bits) - 1) << shift;
      std::byte& packed = data_[i * bits / 8];
      packed = (packed & ~mask) | ((static_cast<std::byte>(value) << shift) & mask);
    }
  }
}

Tensor Tensor::clone() const {
  if (!*this) return {};
  if (!strings().empty()) return of_strings(shape_, {strings().begin(), strings().end()});
  if (!items().empty()) return of_items(dtype_, {items().begin(), items().end()});
  Tensor copy(dtype_, shape_);
  std::ranges::copy(bytes(), copy.data_.get());
  return copy;
}

bool Tensor::operator==(const Tensor& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         (size_ == 0 || data_.get() == other.data_.get() ||
          std::memcmp(data_.get(), other.data_.get(), bytes().size()) == 0);
}

}  // namespace fakenpu
