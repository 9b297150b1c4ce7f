// The tail of an SSD detector: prior boxes, flattened and joined, and a BoxCoder that reads them.

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

constexpr Want feature_map{.types = only(DType::float32), .rank_from = 4, .rank_to = 4, .nonempty = true};
constexpr Extent corners = Extent::fixed(4);

struct Priors {
  Operand boxes;
  Operand variances;
};

Operand draw_map(const Site& site, int cells_max) {
  Builder& builder = site.builder;
  const auto suits = [&](const Operand& other) {
    return feature_map.accepts(other) && other.dims[2].max * other.dims[3].max <= cells_max;
  };
  if (const auto found = site.choices.one_in(4) ? std::nullopt : builder.pick_partner(suits)) return *found;
  Extents dims = builder.sizes.draw(2, /*nonempty=*/true);
  if (dims[0].max * dims[1].max > cells_max) dims = {Extent::fixed(site.choices.between(1, 2)), Extent::fixed(2)};
  return builder.input(DType::float32, {Extent::fixed(1), Extent::fixed(1), dims[0], dims[1]});
}

// Adds the node without its attributes.
Priors emit_priors(const Site& site, std::string_view op, const Operand& image, int per_cell) {
  Builder& builder = site.builder;
  const Operand map = draw_map(site, std::max(12 / per_cell, 4));
  const Operand kind{DType::float32, {map.dims[2], map.dims[3], Extent::fixed(per_cell), corners}, 8};
  return {builder.emit(op, {map.id, image.id}, kind), builder.add_output(kind)};
}

// No schema gives these attributes a type, so a list of whole numbers may be one of integers, or a lone number.
void set_numbers(const Site& site, std::string_view name, const Integers& numbers) {
  const Floats reals(numbers.begin(), numbers.end());
  if (numbers.size() == 1 && site.choices.one_in(4)) {
    site.choices.one_in(2) ? site.builder.set(name, numbers[0]) : site.builder.set(name, reals[0]);
  } else {
    site.choices.one_in(4) ? site.builder.set(name, numbers) : site.builder.set(name, reals);
  }
}

Priors add_dense_priors(const Site& site, const Operand& image, const Integers& sizes) {
  const int ratios = site.choices.between(1, 2);
  Integers densities(sizes.size(), 1);
  densities[0] = site.choices.one_of({1, 1, 2});
  const auto per_ratio = static_cast<int>(densities[0] * densities[0] + std::ssize(sizes) - 1);
  const Priors priors = emit_priors(site, "ssd.DensityPriorBox", image, ratios * per_ratio);
  set_numbers(site, "fixed_sizes", sizes);
  set_numbers(site, "fixed_ratios", ratios == 2 ? Integers{1, 2} : Integers{1});
  set_numbers(site, "densities", densities);
  return priors;
}

Priors add_plain_priors(const Site& site, const Operand& image, const Integers& sizes) {
  Choices& choices = site.choices;
  const bool has_max = choices.one_in(3), has_ratio = choices.one_in(2), flips = choices.one_in(2);
  const int per_size = 1 + (has_max ? 1 : 0) + (!has_ratio ? 0 : flips ? 2 : 1);
  const Priors priors = emit_priors(site, "ssd.PriorBox", image, static_cast<int>(sizes.size()) * per_size);
  set_numbers(site, "min_sizes", sizes);
  if (has_max) set_numbers(site, "max_sizes", Integers(sizes.size(), 6));
  // A ratio of 1, or one that is given again, adds no box.
  if (has_ratio) set_numbers(site, "aspect_ratios", choices.one_of<Integers>({{2}, {2}, {1, 2}, {2, 2}}));
  site.state("flip", flips ? 1 : 0, 1);
  if (has_max) site.vary("min_max_aspect_ratios_order", {0, 1});
  // Boxes that are clipped to a tiny image all look alike.
  if (!choices.one_in(4)) site.builder.set("clip", std::int64_t{0});
  return priors;
}

Priors add_priors(const Site& site, std::string_view op, const Operand& image) {
  Integers sizes{site.choices.between(1, 4)};
  if (site.choices.one_in(6)) sizes.push_back(5);
  const Priors priors = (op == "ssd.DensityPriorBox" ? add_dense_priors : add_plain_priors)(site, image, sizes);
  site.builder.set("variances", Floats{0.1F, 0.125F, 0.2F, 0.25F});
  return priors;
}

void add_lone_priors(const Site& site) {
  const Priors priors = add_priors(site, site.op, site.x);
  if (site.choices.one_in(2)) site.builder.excuse(priors.variances.id);
}

Operand to_rows(const Site& site, const Operand& boxes) {
  Builder& builder = site.builder;
  const Operand rows = boxes.with({builder.sizes.product(boxes.dims.begin(), boxes.dims.end() - 1), corners});
  if (site.choices.one_in(2)) return builder.emit("Reshape", {boxes.id, builder.indices({-1, 4})}, rows);
  const Operand flat = builder.emit("Flatten", {boxes.id}, rows);
  builder.set("axis", std::int64_t{3});
  return flat;
}

Operand join(Builder& builder, const std::vector<Priors>& heads, Operand Priors::* part, const Extent& rows) {
  if (heads.size() == 1) return heads[0].*part;
  ValueIds inputs;
  for (const Priors& head : heads) inputs.push_back((head.*part).id);
  const Operand joined = builder.emit("Concat", inputs, (heads[0].*part).with({rows, corners}));
  builder.set("axis", std::int64_t{0});
  return joined;
}

// Offsets stay small, since decoding takes their exponential.
void emit_decoder(const Site& site, const Operand& boxes, ValueId variances) {
  Builder& builder = site.builder;
  const Extent rows = boxes.dims[0];
  const bool rows_first = site.choices.one_in(4);
  // Boxes of a number that no input can match are decoded against themselves.
  Operand offsets = boxes.with({rows_first ? rows : Extent::fixed(1), rows_first ? Extent::fixed(1) : rows, corners});
  offsets = rows.can_feed() ? builder.input(DType::float32, offsets.dims)
                            : builder.emit("Unsqueeze", {boxes.id, builder.indices({rows_first ? 1 : 0})}, offsets);
  builder.emit("ssd.BoxCoder", {boxes.id, variances, offsets.id}, {DType::float32, offsets.dims, 4096});
  builder.set("code_type", std::string("decode_center_size"));
  if (rows_first) builder.set("axis", std::int64_t{1});
  if (site.choices.one_in(4)) builder.set("box_normalized", std::int64_t{0});
  if (!variances) builder.set("variance", Floats{0.1F, 0.1F, 0.2F, 0.2F});
}

void add_lone_decoder(const Site& site) {
  emit_decoder(site, site.builder.constant(DType::float32, {site.choices.between(1, 3), 4}), ValueId());
}

// Every target box against every prior. Each has its corners in order, since encoding takes the logarithm of a size.
void add_encoder(const Site& site) {
  const auto boxes = [&](int count) {
    Tensor tensor(DType::float32, {count, 4});
    for (std::size_t i = 0; i < tensor.size(); ++i)
      tensor.set_number(i, site.choices.between(0, 2) + (i % 4 < 2 ? 0 : 3));
    return site.choices.one_in(2) ? site.builder.literal(tensor) : site.builder.varying_input(tensor, 0, 0, 2);
  };
  const int priors = site.choices.between(1, 3);
  const int targets = site.choices.between(1, 3);
  site.builder.emit(site.op, {boxes(priors), ValueId(), boxes(targets)},
                    {DType::float32, extents_of({targets, priors, 4}), 8});
  site.state("code_type", "encode_center_size", "encode_center_size");
  site.vary("axis", {0, 1});
}

void add_detector(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  if (!site.can_add(2, {"Flatten", "Reshape", "Concat"})) return;
  const int end = builder.node_count() + site.room;
  const bool with_variances = site.room >= 9 && choices.one_in(2);
  const int parts = with_variances ? 2 : 1;
  const int head_count = std::clamp((site.room - parts) / (1 + parts), 1, choices.one_of({1, 2, 2, 2, 3}));
  const Operand image = draw_map(site, 64);

  std::vector<Priors> heads;
  Extent rows = Extent::fixed(0);
  for (int i = 0; i < head_count; ++i) {
    const bool dense = builder.allows("ssd.DensityPriorBox") && choices.one_in(4);
    Priors head = add_priors(site, dense ? "ssd.DensityPriorBox" : site.op, image);
    builder.seal(head.boxes.id);
    builder.seal(head.variances.id);
    builder.excuse(head.variances.id);
    head.boxes = to_rows(site, head.boxes);
    if (with_variances) head.variances = to_rows(site, head.variances);
    rows = builder.sizes.derived(rows.min + head.boxes.dims[0].min, rows.max + head.boxes.dims[0].max);
    heads.push_back(head);
  }
  choices.shuffle(heads);
  const Operand boxes = join(builder, heads, &Priors::boxes, rows);
  const ValueId variances = with_variances ? join(builder, heads, &Priors::variances, rows).id : ValueId();
  const bool needs_offsets = !boxes.dims[0].can_feed();
  if (end - builder.node_count() < (needs_offsets ? 2 : 1) || (needs_offsets && !builder.allows("Unsqueeze"))) return;
  if (builder.allows("ssd.BoxCoder") && !choices.one_in(4)) emit_decoder(site, boxes, variances);
}

}  // namespace

std::span<const Recipe> ssd_recipes() {
  static constexpr Recipe recipes[] = {
      {"ssd.PriorBox", Family::ssd, 2, add_lone_priors, feature_map},
      {"ssd.DensityPriorBox", Family::ssd, 1, add_lone_priors, feature_map},
      {"ssd.BoxCoder", Family::ssd, 1, add_lone_decoder, {.types = usual_types}, 13},
      {"ssd.BoxCoder", Family::ssd, 1, add_encoder, {.types = usual_types}},
      {"ssd.PriorBox", Family::ssd, 7, add_detector, {.types = usual_types}, 13},
  };
  return recipes;
}

}  // namespace fakenpu::generation
