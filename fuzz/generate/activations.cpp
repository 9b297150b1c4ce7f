// Activations, and other functions of floats that round.

#include <algorithm>
#include <string>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// For a function that is finite, and at most `Magnitude`, from `Low` to `High`.
template <double Low, double High, double Magnitude>
void add_on_range(const Site& site) {
  const Operand x = site.within(Low, High);
  site.builder.emit(site.op, {x.id}, site.rounded(x.dims, Magnitude, site.op == "Exp"));
}

void add_root(const Site& site) {
  site.emit({site.x.id}, site.rounded(site.x.dims, std::max(site.x.magnitude, 1.0), true));
}

bool emit_saturating(const Site& site) {
  return site.emit({site.x.id}, site.rounded(site.x.dims, site.op == "Atan" ? 2 : 1, site.op.ends_with("Sigmoid")));
}

// Without a bound, but at most twice its operand.
bool emit_rectifying(const Site& site) {
  return site.emit({site.x.id}, site.rounded(site.x.dims, 2 * site.x.magnitude + 4));
}

void add_saturating(const Site& site) { emit_saturating(site); }
void add_rectifying(const Site& site) { emit_rectifying(site); }

void add_with_alpha(const Site& site) {
  if (emit_rectifying(site)) site.vary("alpha", {0.125F, 0.5F, 1.0F, 1.702F});
}

void add_selu(const Site& site) {
  if (!emit_rectifying(site)) return;
  site.vary("alpha", {1.0F, 2.0F});
  site.vary("gamma", {1.0F, 2.0F});
}

void add_hard_sigmoid(const Site& site) {
  if (!emit_saturating(site)) return;
  site.vary("alpha", {1.0F / 6, 1.0F / 6, 0.25F});
  site.vary("beta", {0.5F, 0.25F});
}

void add_gelu(const Site& site) {
  if (emit_rectifying(site)) site.state("approximate", site.choices.one_of({"none", "tanh"}), "none");
}

void add_shrink(const Site& site) {
  if (!emit_rectifying(site)) return;
  site.vary("bias", {0.5F, 2.0F});
  site.vary("lambd", {1.0F, 2.5F});
}

void add_biased_gelu(const Site& site) {
  const Shape row{site.x.dims.back().min};
  const ValueId bias = site.op.ends_with("BiasGelu") ? site.weights(row) : site.optional_weights(row);
  site.emit({site.x.id, bias}, site.rounded(site.x.dims, site.x.magnitude + 5));
}

// Before opset 13, the axis and all that follow it count as one.
void add_softmax(const Site& site) {
  const bool is_log = site.op == "LogSoftmax";
  const std::size_t rank = site.x.rank();
  if (!site.emit({site.x.id}, site.rounded(site.x.dims, is_log ? 2 * site.x.magnitude + 16 : 1, !is_log))) return;
  site.state_axis(site.choices.one_in(2) ? rank - 1 : site.choices.below(rank), rank, site.opset() < 13 ? 1 : -1);
}

}  // namespace

std::span<const Recipe> activation_recipes() {
  using enum Family;
  constexpr Want any_float{.types = floats};
  constexpr Want single{.types = singles};
  constexpr Want exact_single{.types = singles, .exact = true};
  constexpr Want scores{.types = floats, .rank_from = 1, .nonempty = true};
  constexpr Want rows{.types = singles, .rank_from = 1, .nonempty = true, .features = true};
  static constexpr Recipe recipes[] = {
      {"Sqrt", arithmetic, 1, add_root, {.types = floats, .exact = true, .nonnegative = true}},
      {"Sigmoid", arithmetic, 1, add_saturating, any_float, 7},
      {"Tanh", arithmetic, 1, add_saturating, any_float, 7},
      {"Exp", activation, 2, add_on_range<-7.0, 7.0, 1100.0>, any_float},
      {"Log", activation, 2, add_on_range<0.25, 8.25, 3.0>, any_float},
      {"Reciprocal", activation, 2, add_on_range<0.25, 8.25, 5.0>, any_float},
      {"Sin", activation, 1, add_on_range<-32.0, 32.0, 1.0>, any_float},
      {"Cos", activation, 1, add_on_range<-32.0, 32.0, 1.0>, single},
      {"Tan", activation, 1, add_on_range<-1.25, 1.25, 4.0>, single},
      {"Asin", activation, 1, add_on_range<-0.875, 0.875, 2.0>, single},
      {"Acos", activation, 1, add_on_range<-0.875, 0.875, 4.0>, single},
      {"Atan", activation, 1, add_saturating, single},
      {"Sinh", activation, 1, add_on_range<-4.0, 4.0, 32.0>, single},
      {"Cosh", activation, 1, add_on_range<-4.0, 4.0, 32.0>, single},
      {"Asinh", activation, 1, add_rectifying, single},
      {"Acosh", activation, 1, add_on_range<1.25, 9.25, 3.0>, single},
      {"Atanh", activation, 1, add_on_range<-0.875, 0.875, 2.0>, single},
      {"Erf", activation, 2, add_saturating, single},
      {"Softsign", activation, 1, add_saturating, single},
      {"HardSigmoid", activation, 2, add_hard_sigmoid, single},
      {"HardSwish", activation, 2, add_rectifying, single, 14},
      {"Softplus", activation, 1, add_rectifying, single},
      {"Mish", activation, 1, add_rectifying, single, 18},
      {"Gelu", activation, 2, add_gelu, single, 20},
      {"LeakyRelu", activation, 2, add_with_alpha, single},
      {"Elu", activation, 1, add_with_alpha, single},
      {"Celu", activation, 1, add_with_alpha, {.types = only(DType::float32)}, 12},
      {"Swish", activation, 2, add_with_alpha, single, 24},
      {"ThresholdedRelu", activation, 1, add_with_alpha, exact_single},
      {"Selu", activation, 1, add_selu, single},
      {"Softmax", activation, 3, add_softmax, scores},
      {"LogSoftmax", activation, 2, add_softmax, scores},
      {"Hardmax", long_tail, 1, add_softmax, {.types = singles, .rank_from = 1, .nonempty = true, .exact = true}},
      {"Shrink", long_tail, 1, add_shrink, {.types = floats, .exact = true}},
      {"com.microsoft.Gelu", long_tail, 1, add_rectifying, single},
      {"com.microsoft.QuickGelu", long_tail, 1, add_with_alpha, single},
      {"com.microsoft.FastGelu", long_tail, 1, add_biased_gelu, rows},
      {"com.microsoft.BiasGelu", long_tail, 1, add_biased_gelu, rows},
  };
  return recipes;
}

}  // namespace fakenpu::generation
