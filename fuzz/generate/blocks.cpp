// Groups of nodes as exporters write them, which runtimes recognise and fuse.

#include <algorithm>

#include "fuzz/generate/detection.h"
#include "fuzz/generate/grower.h"
#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// Conv, perhaps BatchNormalization, an activation, and perhaps the block's own input added.
void add_conv_block(const Site& site) {
  Builder& builder = site.builder;
  if (!site.can_add(4)) return;
  std::optional<Operand> y = site.grower.apply("Conv", site.x);
  const auto then = [&](std::string_view op) {
    const std::optional<Operand> next = site.grower.apply(op, *y);
    if (next && !site.choices.one_in(8)) builder.seal(y->id);
    y = next.value_or(*y);
  };
  if (!y) return;
  if (!site.choices.one_in(4)) then("BatchNormalization");
  then(site.choices.one_of({"Relu", "Relu", "Clip", "HardSwish", "LeakyRelu", "Sigmoid", "PRelu"}));
  const Operand sum{y->dtype, y->dims, y->magnitude + site.x.magnitude};
  if (same_dims(y->dims, site.x.dims) && builder.allows("Add") && builder.fits(sum))
    builder.emit("Add", {y->id, site.x.id}, sum);
}

Operand emit_pointwise(const Site& site, const Operand& x, int filters) {
  const int channels = x.dims[1].min;
  Operand y{x.dtype, x.dims,
            (x.magnitude * channels + 1) * filled_magnitude(x.dtype, site.builder.features.whole_numbers, Fill::small)};
  y.dims[1] = Extent::fixed(filters);
  y = site.builder.emit("Conv", {x.id, site.weights({filters, channels, 1, 1}), site.weights({filters})}, y);
  site.builder.set("kernel_shape", Integers{1, 1});
  return y;
}

void add_squeeze_and_excite(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const int channels = x.dims[1].min;
  const std::string_view gate = site.choices.one_of({"Sigmoid", "HardSigmoid"});
  if (!site.can_add(6, {"Conv", "Relu", gate, "Mul"}) || x.carried ||
      !builder.fits(site.rounded(x.dims, 9 * site.weighted(channels))))
    return;
  Operand y = builder.emit(site.op, {x.id},
                           site.rounded({x.dims[0], x.dims[1], Extent::fixed(1), Extent::fixed(1)}, x.magnitude));
  y = emit_pointwise(site, y, site.choices.between(1, 2));
  y = emit_pointwise(site, builder.emit("Relu", {y.id}, y), channels);
  y = builder.emit(gate, {y.id}, site.rounded(y.dims, 1));
  builder.emit("Mul", {x.id, y.id}, x);
}

// Its operand is [batch, heads, time, features], and serves as queries, keys and values.
void add_cached_attention(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const Extent past = builder.sizes.draw(1, /*nonempty=*/true)[0];
  const Extent time = x.dims[2];
  const Extent all = builder.sizes.derived(past.min + time.min, past.max + time.max);
  const Operand cache{x.dtype, {x.dims[0], x.dims[1], all, x.dims[3]}, std::max(x.magnitude, 2.0)};
  Operand scores{x.dtype, {x.dims[0], x.dims[1], time, all}, x.magnitude * cache.magnitude * x.dims[3].max};
  if (!site.can_add(6, {"Concat", "Transpose", "MatMul", "Mul"}) || x.carried || !builder.fits(cache) ||
      !builder.fits(scores))
    return;

  const Operand earlier = builder.input_within(x.dtype, {x.dims[0], x.dims[1], past, x.dims[3]}, -2, 2);
  const ValueId present = builder.emit("Concat", {earlier.id, x.id}, cache).id;
  builder.set("axis", builder.spell_axis(2, 4));
  const ValueId keys = builder.emit("Transpose", {present}, cache.with({x.dims[0], x.dims[1], x.dims[3], all})).id;
  builder.set("perm", Integers{0, 1, 3, 2});
  scores = builder.emit("MatMul", {x.id, keys}, scores);
  scores = builder.emit("Mul", {scores.id, builder.scalar(x.dtype, 0.125)}, scores);
  scores = builder.emit(site.op, {scores.id}, site.rounded(scores.dims, 1, true));
  builder.set("axis", std::int64_t{-1});
  builder.emit("MatMul", {scores.id, present}, site.rounded(x.dims, 2 * cache.magnitude));
}

// Boxes and scores from one feature map, and a choice among them.
void add_detection_head(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const Extent cells = builder.sizes.product(x.dims.begin() + 2, x.dims.end());
  if (!site.can_add(7, {"Conv", "Reshape", "Transpose", "Relu"}) || x.dims[0].max * cells.max > 32 || x.magnitude > 128)
    return;
  const auto head = [&](int channels) {
    const Operand map = emit_pointwise(site, x, channels);
    return builder.emit("Reshape", {map.id, builder.indices({0, channels, -1})},
                        map.with({x.dims[0], map.dims[1], cells}));
  };
  Operand boxes = head(4);
  boxes = builder.emit("Transpose", {boxes.id}, boxes.with({x.dims[0], cells, boxes.dims[1]}));
  builder.set("perm", Integers{0, 2, 1});
  const Operand scores = head(site.choices.between(1, 2));
  emit_suppression(site, boxes, builder.emit("Relu", {scores.id}, scores));
}

}  // namespace

std::span<const Recipe> block_recipes() {
  using enum Family;
  constexpr Want map{
      .types = only(DType::float32), .rank_from = 4, .rank_to = 4, .nonempty = true, .exact = true, .channels = true};
  static constexpr Recipe recipes[] = {
      {"Conv", layers, 3, add_conv_block, flat_images, 11, 24, 4},
      {"GlobalAveragePool", layers, 1, add_squeeze_and_excite, flat_images, 11, 24, 6},
      {"Softmax", layers, 2, add_cached_attention, of_types(attention_heads, floats), 11, 24, 6},
      {"NonMaxSuppression", long_tail, 1, add_detection_head, map, 11, 24, 7},
  };
  return recipes;
}

}  // namespace fakenpu::generation
