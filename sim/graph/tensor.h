#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/base/limits.h"
#include "sim/base/result.h"
#include "sim/base/small_vector.h"
#include "sim/graph/dtype.h"

namespace fakenpu {

using Shape = SmallVector<std::int64_t, 5>;

// Nothing if a dimension is negative or the result overflows.
inline std::optional<std::size_t> byte_size(DType dtype, const Shape& shape) {
  // Dimensions beside a zero must not overflow either: kernels multiply them into strides.
  std::int64_t bits = bits_of(dtype);
  bool empty = false;
  for (const std::int64_t dim : shape) {
    if (dim < 0 || __builtin_mul_overflow(bits, dim == 0 ? 1 : dim, &bits)) return std::nullopt;
    empty |= dim == 0;
  }
  return empty ? 0 : (static_cast<std::size_t>(bits) + 7) / 8;
}

std::string to_string(const Shape& shape);  // "[1,3,224,224]"

// Shared, uninitialised memory.
struct Buffer {
  std::shared_ptr<std::byte[]> data;
  std::size_t size = 0;
};

// Throws std::bad_alloc, like any allocation.
Buffer allocate_buffer(std::size_t size);

// A row-major array. Copies share their elements, so only its maker writes to a tensor, before handing it on.
// A default-made tensor stands for "no value" and tests false.
// Strings and containers are tensors too. Their bytes hold a 64-bit digest of each string or item, so they compare
// like numbers, but a tensor that is made from those bytes alone has lost what they stood for.
class Tensor {
 public:
  Tensor() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the inline space of the shape
  // Uninitialised elements. For a shape that is known to be sane; else use `allocate`.
  Tensor(DType dtype, const Shape& shape);
  // The start of a buffer that is large enough.
  Tensor(DType dtype, const Shape& shape, std::shared_ptr<std::byte[]> data)
      : dtype_(dtype), size_(1), shape_(shape), data_(std::move(data)) {
    for (const std::int64_t dim : shape) size_ *= static_cast<std::size_t>(dim);
  }

  // Uninitialised elements, or `limit_exceeded` for a rank or size past the limits.
  static Result<Tensor> allocate(DType dtype, const Shape& shape, std::size_t bytes_max = limits::tensor_bytes);
  static Tensor of_numbers(DType dtype, const Shape& shape, const std::vector<double>& numbers);
  static Tensor of_integers(DType dtype, const Shape& shape, const std::vector<std::int64_t>& integers);
  static Tensor of_strings(const Shape& shape, std::vector<std::string> strings);
  // A container, of rank 1. An optional has at most one item, and a map has two: its keys and its values.
  static Tensor of_items(DType container, std::vector<Tensor> items);

  explicit operator bool() const { return dtype_ != DType::undefined; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  std::size_t rank() const { return shape_.size(); }
  std::size_t size() const { return size_; }  // in elements

  std::span<const std::byte> bytes() const { return {data_.get(), (size_ * bits_of(dtype_) + 7) / 8}; }
  std::span<std::byte> writable_bytes() { return {data_.get(), bytes().size()}; }
  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data_.get()), size_};
  }
  template <class T>
  std::span<T> writable() {
    return {reinterpret_cast<T*>(data_.get()), size_};
  }

  // Empty unless the tensor comes from `of_strings`, or from `of_items`.
  std::span<const std::string> strings() const;
  std::span<const Tensor> items() const;

  // One element of any type but the complex ones, converted. For code that is not a kernel's inner loop.
  double number(std::size_t i) const;
  std::int64_t integer(std::size_t i) const;
  void set_number(std::size_t i, double value);
  void set_integer(std::size_t i, std::int64_t value);

  // The same elements under a shape of the same size.
  Tensor reshaped(const Shape& shape) const { return {dtype_, shape, data_}; }
  Tensor clone() const;

  // Type, shape and every bit.
  bool operator==(const Tensor& other) const;

 private:
  DType dtype_ = DType::undefined;
  std::size_t size_ = 0;
  Shape shape_;
  std::shared_ptr<std::byte[]> data_;
};

}  // namespace fakenpu
