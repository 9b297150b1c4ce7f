#include "scenarios/format/seeded.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/base/fail.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

// SplitMix64's output function.
std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// A permutation of 0..2^bits-1, repeated: each step is one-to-one on that many bits.
class Shuffle {
 public:
  Shuffle(int bits, std::uint64_t seed) : bits_(bits), first_(scramble(seed)), second_(scramble(first_)) {}

  std::size_t period() const { return std::size_t{1} << bits_; }
  std::int64_t operator()(std::size_t i) const {
    std::uint64_t x = (i * (first_ | 1) + (first_ >> 32)) & (period() - 1);
    x ^= x >> ((bits_ + 1) / 2);
    return static_cast<std::int64_t>((x * (second_ | 1) + (second_ >> 32)) & (period() - 1));
  }

 private:
  int bits_;
  std::uint64_t first_;
  std::uint64_t second_;
};

// The type has 2^this distinct values of the kind that we draw.
int distinct_bits(DType dtype) {
  if (dtype == DType::float16) return 12;
  if (dtype == DType::bfloat16) return 9;
  if (dtype == DType::boolean) return 24;
  if (is_float(dtype) || is_integer(dtype)) return std::min(24, bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0));
  return bits_of(dtype) - 2;  // bit patterns that are finite in every narrow float
}

// Evenly spaced over -4..4, without 0, by which a model might divide.
double spread(std::int64_t draw, std::size_t period) {
  const auto half = static_cast<std::int64_t>(period / 2);
  return static_cast<double>(draw < half ? draw - half : draw - half + 1) * (8.0 / static_cast<double>(period));
}

Tensor seeded_complex(DType dtype, const Shape& shape, std::uint64_t seed) {
  Tensor tensor(dtype, shape);
  const Tensor parts = seeded_tensor(dtype == DType::complex64 ? DType::float32 : DType::float64,
                                     {2 * static_cast<std::int64_t>(tensor.size())}, seed);
  std::memcpy(tensor.writable_bytes().data(), parts.bytes().data(), parts.bytes().size());
  return tensor;
}

// Every free dimension gets the same size as far as the bounds allow, so that inputs broadcast with each other.
Shape small_shape(const Facts& facts) {
  constexpr std::int64_t preferred = 2;
  if (!facts.dims) return {preferred};
  Shape shape;
  for (const Dim& dim : *facts.dims) shape.push_back(std::clamp(preferred, dim.min, dim.max));
  return shape;
}

// Numerals, so that a Cast can read them.
Tensor seeded_strings(const Shape& shape, std::uint64_t seed) {
  const Tensor numbers = seeded_tensor(DType::int32, shape, seed);
  std::vector<std::string> strings;
  for (const std::int32_t number : numbers.as<std::int32_t>()) strings.push_back(std::to_string(number));
  return Tensor::of_strings(shape, std::move(strings));
}

// A sequence and a map get two entries, and an optional holds its item.
Result<Tensor> seeded_value(const Facts& facts, std::uint64_t seed, std::size_t& bytes_left) {
  if (facts.dtype == DType::undefined || facts.dtype == DType::sparse)
    return fail(Status::unsupported, "is {}, which cannot be seeded", to_string(facts));
  if (!is_container(facts.dtype)) {
    const Shape shape = small_shape(facts);
    const std::optional<std::size_t> bytes = byte_size(facts.dtype, shape);
    if (!bytes || *bytes > bytes_left) {
      return fail(Status::limit_exceeded, "of shape {} takes the inputs past the tensor size limit of {} bytes",
                  to_string(shape), limits::tensor_bytes);
    }
    bytes_left -= *bytes;
    return seeded_tensor(facts.dtype, shape, seed);
  }
  std::vector<Tensor> items;
  for (const Facts& part : facts.parts) {
    for (int left = facts.dtype == DType::sequence ? 2 : 1; left > 0; --left) {
      const bool is_column = facts.dtype == DType::map && !is_container(part.dtype);
      FAKENPU_LET(item, seeded_value(is_column ? Facts{.dtype = part.dtype} : part, seed + items.size(), bytes_left));
      items.push_back(std::move(item));
    }
  }
  // A map keeps its keys in order.
  if (facts.dtype == DType::map) {
    const DType keys = items[0].dtype();
    items[0] = keys == DType::string ? Tensor::of_strings({2}, {"0", "1"}) : Tensor::of_integers(keys, {2}, {0, 1});
  }
  return Tensor::of_items(facts.dtype, std::move(items));
}

}  // namespace

Tensor seeded_tensor(DType dtype, const Shape& shape, std::uint64_t seed) {
  if (dtype == DType::string) return seeded_strings(shape, seed);
  if (is_container(dtype)) return Tensor::of_items(dtype, {});
  if (dtype == DType::complex64 || dtype == DType::complex128) return seeded_complex(dtype, shape, seed);
  Tensor tensor(dtype, shape);
  const std::size_t size = tensor.size();
  if (size == 0) return tensor;
  const int bits_needed = std::max<int>(std::bit_width(size - 1), is_float(dtype) ? 5 : 2);
  const Shuffle shuffle(std::min(bits_needed, distinct_bits(dtype)), seed);
  if (dtype == DType::float32) {
    const std::span<float> elements = tensor.writable<float>();
    for (std::size_t i = 0; i < size; ++i) elements[i] = static_cast<float>(spread(shuffle(i), shuffle.period()));
  } else if (is_float(dtype)) {
    for (std::size_t i = 0; i < size; ++i) tensor.set_number(i, spread(shuffle(i), shuffle.period()));
  } else {
    for (std::size_t i = 0; i < size; ++i) tensor.set_integer(i, dtype == DType::boolean ? shuffle(i) & 1 : shuffle(i));
  }
  return tensor;
}

Result<Run> seeded_run(const Model& model, std::string_view bounds) {
  Symbols symbols;
  FAKENPU_LET(facts, input_facts(model, bounds, symbols));
  Run run;
  std::size_t bytes_left = limits::tensor_bytes;
  for (std::size_t i = 0; i < facts.size(); ++i) {
    const Value& input = model.values[model.main().inputs[i]];
    if (input.initializer) continue;
    auto value = seeded_value(facts[i], i + 1, bytes_left);
    if (!value) return fail(value.error().status, "input \"{}\" {}", input.name, value.error().message);
    run.inputs.push_back({input.name, *std::move(value)});
    if (!is_container(input.dtype)) run.inputs.back().seed = i + 1;
  }
  return run;
}

}  // namespace fakenpu
