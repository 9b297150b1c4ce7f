// Products of matrices.

#include <algorithm>
#include <string>
#include <utility>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// A matrix, a vector or a batch of matrices.
std::optional<Operand> right_factor(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Operand& x = site.x;
  const Extent inner = x.dims.back();
  const auto suits = [&](const Operand& other) {
    return other.dtype == x.dtype && other.rank() == 2 && other.dims[0].same_as(inner) && !(x.carried && other.carried);
  };
  if (auto found = choices.one_in(2) ? builder.pick_partner(suits) : builder.shared_constant(suits)) return found;
  Extents dims{inner, Extent::fixed(choices.between(1, 3))};
  if (choices.one_in(8)) dims.pop_back();
  if (dims.size() == 2 && x.rank() > 2 && choices.one_in(3)) dims.insert(dims.begin(), x.dims[x.rank() - 3]);
  if (!builder.fits(x.with(dims))) return std::nullopt;
  if (const auto shape = fixed_shape(dims); shape && !choices.one_in(8))
    return builder.constant(x.dtype, *shape, Fill::small);
  return can_feed(dims) ? std::optional(builder.input(x.dtype, dims, Fill::small)) : std::nullopt;
}

void add_matmul(const Site& site) {
  const Operand& x = site.x;
  const bool own_kernels = site.builder.features.own_kernels;
  // Kernels differ in what they make of an empty tensor.
  if (x.dims.back().max > 16 || (own_kernels && elements_min(x.dims) == 0)) return;
  const std::optional<Operand> right = right_factor(site);
  if (!right || (own_kernels && elements_min(right->dims) == 0)) return;
  Operand y{x.dtype, x.dims, x.magnitude * right->magnitude * std::max(x.dims.back().max, 1)};
  y.dims.pop_back();
  if (right->rank() > 1) y.dims.push_back(right->dims.back());
  site.emit({x.id, right->id}, y);
}

// Also FusedMatMul, which has no bias.
void add_gemm(const Site& site) {
  Choices& choices = site.choices;
  const bool is_gemm = site.op == "Gemm";
  const bool flips_left = site.x.dims[0].is_fixed() && site.x.dims[0].max <= 16 && choices.one_in(4);
  const bool flips_right = choices.one_in(2);
  const Extent rows = site.x.dims[flips_left ? 1 : 0];
  const int inner = site.x.dims[flips_left ? 0 : 1].min;
  const int columns = choices.between(1, 4);
  const Operand y{site.x.dtype, {rows, Extent::fixed(columns)}, 2 * site.weighted(inner)};
  if (!site.builder.fits(y)) return;
  const ValueId weights = site.weights(flips_right ? Shape{columns, inner} : Shape{inner, columns});
  const int biased_rows = rows.is_fixed() ? rows.min : 1;
  const Shape bias =
      choices.one_of<Shape>({{columns}, {columns}, {1, columns}, {biased_rows, columns}, {biased_rows, 1}, {}});
  site.emit({site.x.id, weights, is_gemm ? site.optional_weights(bias) : ValueId()}, y);
  site.state("transA", flips_left ? 1 : 0, 0);
  site.state("transB", flips_right ? 1 : 0, 0);
  site.vary("alpha", {1.0F, 1.0F, 0.5F, 2.0F});
  if (is_gemm) site.vary("beta", {1.0F, 1.0F, 0.5F, 0.0F});
}

// A transposition, a sum along the last axis, or a product with a matrix.
void add_einsum(const Site& site) {
  const Operand& x = site.x;
  const std::string outer = std::string("abcd").substr(0, x.rank() - 1);
  const int inner = x.dims.back().min;
  const int columns = site.choices.between(1, 3);
  Operand y{x.dtype, x.dims, std::max(site.weighted(inner), x.magnitude * inner)};
  y.dims.pop_back();
  std::string equation;
  Shape weights;
  switch (site.choices.below(5)) {
    case 0:
      equation = outer + "k->k" + outer;
      y.dims.insert(y.dims.begin(), x.dims.back());
      break;
    case 1:
      equation = outer + "k->" + outer;
      break;
    default:
      const bool flips = site.choices.one_in(2);
      const std::string batch = site.choices.one_in(4) ? "..." : outer;
      equation = batch + (flips ? "k,nk->" : "k,kn->") + batch + 'n';
      weights = flips ? Shape{columns, inner} : Shape{inner, columns};
      y.dims.push_back(Extent::fixed(columns));
  }
  if (site.builder.fits(y) && site.emit({x.id, weights.empty() ? ValueId() : site.weights(weights)}, y))
    site.builder.set("equation", equation);
}

// Of a matrix whose diagonal outweighs the rest, and which therefore has an inverse.
void add_square_function(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t size = site.choices.between(2, 3);
  Tensor matrix =
      ranged_tensor(site.x.dtype, {static_cast<int>(size), static_cast<int>(size)}, builder.choices.seed(), -1, 1);
  for (std::size_t i = 0; i < size; ++i) matrix.set_number(i * size + i, 4);
  const Operand y = site.op == "Det" ? site.rounded({}, 512) : site.rounded(extents_of(matrix.shape()), 1);
  site.emit({builder.varying_input(matrix, 0, 4, 8)}, y);
}

// Four-bit weights in blocks of 16, as language models have them.
void add_packed_matmul(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const int blocks = choices.between(1, 2);
  const int columns = choices.between(1, 4);
  const Operand x = builder.input_within(site.x.dtype, extents_of({choices.between(1, 3), 16 * blocks}), -2, 2);
  const auto packed = [&](const Shape& shape) {
    return builder.literal(ranged_tensor(DType::uint8, shape, builder.choices.seed(), 0, 255));
  };
  const ValueIds inputs{x.id, packed({columns, blocks, 8}),
                        builder.literal(ranged_tensor(x.dtype, {columns, blocks}, builder.choices.seed(), 0.25, 1.25)),
                        choices.one_in(2) ? packed({columns, 1}) : ValueId()};
  if (!builder.has(DType::uint8) || !site.emit(inputs, site.rounded({x.dims[0], Extent::fixed(columns)}, 1280))) return;
  for (const auto& [name, value] : {std::pair{"K", 16 * blocks}, {"N", columns}, {"bits", 4}, {"block_size", 16}})
    builder.set(name, std::int64_t{value});
}

}  // namespace

std::span<const Recipe> matrix_recipes() {
  using enum Family;
  constexpr Want matrix{.types = floats, .rank_from = 2, .rank_to = 2, .nonempty = true, .features = true};
  constexpr Want rows{.types = numbers, .rank_from = 1, .rank_to = 4, .nonempty = true, .features = true};
  static constexpr Recipe recipes[] = {
      {"MatMul", reduction, 4, add_matmul, {.types = numbers, .rank_from = 1}},
      {"Gemm", layers, 3, add_gemm, matrix},
      {"Einsum", long_tail, 2, add_einsum, rows, 12},
      {"Det", long_tail, 1, add_square_function, {.types = singles}},
      {"com.microsoft.Inverse", long_tail, 1, add_square_function, {.types = floats}},
      {"com.microsoft.FusedMatMul", long_tail, 1, add_gemm, of_types(matrix, singles)},
      {"com.microsoft.MatMulNBits", long_tail, 1, add_packed_matmul, {.types = only(DType::float32)}},
  };
  return recipes;
}

}  // namespace fakenpu::generation
