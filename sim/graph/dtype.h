#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fakenpu {

// Element types, numbered as in ONNX's TensorProto, and then the containers, which ONNX does not number.
enum class DType : std::uint8_t {
  undefined,
  float32,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  string,
  boolean,
  float16,
  float64,
  uint32,
  uint64,
  complex64,
  complex128,
  bfloat16,
  float8e4m3fn,
  float8e4m3fnuz,
  float8e5m2,
  float8e5m2fnuz,
  uint4,
  int4,
  float4e2m1,
  float8e8m0,
  uint2,
  int2,
  sequence,
  optional,
  map,
  sparse,
};

constexpr auto enum_names(DType) {
  return std::to_array<std::string_view>(
      {"undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
       "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
       "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
       "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2",       "sequence",
       "optional",  "map",        "sparse"});
}

// The element type that ONNX and ONNX Runtime give this number, or `undefined`.
constexpr DType dtype_numbered(std::int64_t number) {
  return number > 0 && number < static_cast<int>(DType::sequence) ? static_cast<DType>(number) : DType::undefined;
}

constexpr bool is_container(DType dtype) { return dtype >= DType::sequence; }

// Strings and containers. No device takes them, and a `Tensor` has only their digests among its bytes.
constexpr bool is_host_only(DType dtype) { return dtype == DType::string || is_container(dtype); }

// Types narrower than a byte are packed, lowest bits first.
constexpr int bits_of(DType dtype) {
  using enum DType;
  switch (dtype) {
    case uint2:
    case int2:
      return 2;
    case uint4:
    case int4:
    case float4e2m1:
      return 4;
    case uint16:
    case int16:
    case float16:
    case bfloat16:
      return 16;
    case float32:
    case int32:
    case uint32:
      return 32;
    case int64:
    case uint64:
    case float64:
    case complex64:
    case string:
    case sequence:
    case optional:
    case map:
    case sparse:
      return 64;
    case complex128:
      return 128;
    default:
      return 8;
  }
}

// The types that `Tensor::number` reads as numbers; the others it reads as their bit patterns.
constexpr bool is_float(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64 || dtype == DType::float16 || dtype == DType::bfloat16;
}

constexpr bool is_signed_integer(DType dtype) {
  using enum DType;
  return dtype == int2 || dtype == int4 || dtype == int8 || dtype == int16 || dtype == int32 || dtype == int64;
}

constexpr bool is_integer(DType dtype) {
  using enum DType;
  return is_signed_integer(dtype) || dtype == uint2 || dtype == uint4 || dtype == uint8 || dtype == uint16 ||
         dtype == uint32 || dtype == uint64;
}

}  // namespace fakenpu
