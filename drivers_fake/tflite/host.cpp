#include "drivers_fake/tflite/host.h"

#include <fmt/format.h>

#include <utility>

#include "sim/base/enum_names.h"

namespace fakenpu::tflite {

void throw_error(const Error& error) {
  throw std::runtime_error(fmt::format("{}: {}", name_of(error.status), error.message));
}

void check(abi::Status status, std::string_view what) {
  if (status != abi::Status::ok) throw std::runtime_error(fmt::format("the interpreter failed to {}", what));
}

DType dtype_of(const abi::Tensor& tensor) {
  using enum DType;
  constexpr DType by_number[] = {undefined, float32, int32,   uint8,    int64,      undefined, boolean,   int16,
                                 complex64, int8,    float16, float64,  complex128, uint64,    undefined, undefined,
                                 uint32,    uint16,  int4,    bfloat16, int2,       uint4};
  return static_cast<std::size_t>(tensor.type) < std::size(by_number) ? by_number[tensor.type] : undefined;
}

Shape shape_of(const abi::Tensor& tensor) {
  Shape shape;
  for (const int size : tensor.dims != nullptr ? tensor.dims->items() : std::span<int>()) shape.push_back(size);
  return shape;
}

Tensor view_of(const abi::Tensor& tensor) {
  const Shape shape = shape_of(tensor);
  const std::size_t bytes = tensor.data != nullptr ? tensor.bytes : 0;
  if (bytes < byte_size(dtype_of(tensor), shape).value_or(SIZE_MAX)) return {};
  // Shares ownership with nothing.
  std::shared_ptr<std::byte[]> data(std::shared_ptr<void>(), static_cast<std::byte*>(tensor.data));
  return {dtype_of(tensor), shape, std::move(data)};
}

}  // namespace fakenpu::tflite
