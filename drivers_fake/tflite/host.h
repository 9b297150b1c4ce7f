#pragma once

#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <ranges>
#include <stdexcept>
#include <string_view>

#include "drivers_fake/tflite/abi.h"
#include "sim/base/result.h"
#include "sim/graph/tensor.h"

// Between the interpreter's types and ours. Inside a callback errors are exceptions, which `guard` reports.
namespace fakenpu::tflite {

// Throws "out_of_bounds: ...".
[[noreturn]] void throw_error(const Error& error);
// Throws unless the interpreter could do `what`.
void check(abi::Status status, std::string_view what);

template <class Callback>
abi::Status guard(abi::Context* context, const Callback& callback) noexcept {
  try {
    callback();
    return abi::Status::ok;
  } catch (const std::exception& error) {
    context->report_error(context, "fakenpu: %s\n", error.what());
  } catch (...) {
    context->report_error(context, "fakenpu: a kernel threw an exception\n");
  }
  return abi::Status::error;
}

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using OwnedInts = std::unique_ptr<abi::Ints, Free>;

template <std::ranges::sized_range Numbers>
OwnedInts make_ints(const Numbers& numbers) {
  OwnedInts ints(static_cast<abi::Ints*>(std::malloc(sizeof(int) * (std::ranges::size(numbers) + 1))));
  if (!ints) throw std::bad_alloc();
  ints->size = static_cast<int>(std::ranges::size(numbers));
  auto item = ints->items().begin();
  for (const auto number : numbers) *item++ = static_cast<int>(number);
  return ints;
}

// Undefined for strings, resources and variants, and for types that are newer than this table.
DType dtype_of(const abi::Tensor& tensor);
Shape shape_of(const abi::Tensor& tensor);
inline bool is_constant(const abi::Tensor& tensor) {
  return tensor.memory == abi::Memory::constant || tensor.memory == abi::Memory::folded;
}

// The tensor's own memory, not a copy. No value if it has fewer bytes than its shape needs.
Tensor view_of(const abi::Tensor& tensor);

}  // namespace fakenpu::tflite
