// Layers of real networks, with random weights. None is built in: ONNX Runtime computes them.

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {
namespace {

using Integers = std::vector<std::int64_t>;

// The same along both axes of an image.
struct Window {
  int size = 1;
  int stride = 1;
  int pad = 0;
};

// Draws a window that fits the smallest image, and slides it over `y`.
Window slide_window(const Site& site, Operand& y) {
  const int least = std::min(y.dims[2].min, y.dims[3].min);
  Window window{site.choices.between(1, 3), site.choices.between(1, 2)};
  if (window.size > least || site.choices.one_in(2)) window.pad = window.size / 2;
  for (Extent* dim : {&y.dims[2], &y.dims[3]}) {
    *dim = site.builder.sizes.map(*dim,
                                  [&](int size) { return (size + 2 * window.pad - window.size) / window.stride + 1; });
  }
  return window;
}

void set_window(Builder& builder, const Window& window) {
  builder.set("kernel_shape", Integers(2, window.size));
  if (window.stride != 1) builder.set("strides", Integers(2, window.stride));
  if (window.pad != 0) builder.set("pads", Integers(4, window.pad));
}

// The magnitude of a sum of so many weighted inputs and a bias.
double weighted(const Site& site, int terms) {
  return (site.x.magnitude * terms + 1) * filled_magnitude(DType::float32, site.builder.features.own_kernels);
}

ValueId optional_bias(const Site& site, int size) {
  return site.choices.one_in(2) ? site.builder.constant(DType::float32, {size}).id : ValueId();
}

void add_conv(const Site& site) {
  Builder& builder = site.builder;
  if (!site.x.dims[1].is_fixed()) return;
  const int channels = site.x.dims[1].min;
  const bool depthwise = site.choices.one_in(4);
  const int filters = depthwise ? channels : site.choices.between(1, 3);
  const int depth = depthwise ? 1 : channels;
  Operand y{DType::float32, site.x.dims};
  const Window window = slide_window(site, y);
  y.dims[1] = Extent::fixed(filters);
  y.magnitude = weighted(site, depth * window.size * window.size);
  if (!builder.fits(y)) return;
  const ValueId weights = builder.constant(DType::float32, {filters, depth, window.size, window.size}).id;
  builder.emit("Conv", {site.x.id, weights, optional_bias(site, filters)}, y);
  set_window(builder, window);
  if (depthwise) builder.set("group", std::int64_t{channels});
}

void add_pool(const Site& site) {
  Builder& builder = site.builder;
  Operand y = site.x;
  y.rounded = site.op == "AveragePool" && builder.features.own_kernels;
  const Window window = slide_window(site, y);
  if (!builder.fits(y)) return;
  builder.emit(site.op, {site.x.id}, y);
  set_window(builder, window);
  if (site.op == "MaxPool" && site.choices.one_in(3)) builder.omit_output();
}

void add_global_pool(const Site& site) {
  Operand y = site.x;
  y.rounded = site.op == "GlobalAveragePool" && site.builder.features.own_kernels;
  y.dims[2] = y.dims[3] = Extent::fixed(1);
  site.builder.emit(site.op, {site.x.id}, y);
}

void add_gemm(const Site& site) {
  Builder& builder = site.builder;
  if (!site.x.dims[1].is_fixed()) return;
  const int inner = site.x.dims[1].min;
  const int columns = site.choices.between(1, 4);
  const Operand y{DType::float32, {site.x.dims[0], Extent::fixed(columns)}, weighted(site, inner)};
  if (!builder.fits(y)) return;
  const bool transposed = site.choices.one_in(2);
  const ValueId weights =
      builder.constant(DType::float32, transposed ? Shape{columns, inner} : Shape{inner, columns}).id;
  builder.emit("Gemm", {site.x.id, weights, optional_bias(site, columns)}, y);
  if (transposed) builder.set("transB", std::int64_t{1});
}

void add_batch_normalisation(const Site& site) {
  Builder& builder = site.builder;
  if (!site.x.dims[1].is_fixed()) return;
  const Shape channels{site.x.dims[1].min};
  const Operand y{DType::float32, site.x.dims, weighted(site, 1) + 1024, false, builder.features.own_kernels};
  if (!builder.fits(y)) return;
  const auto weights = [&] { return builder.constant(DType::float32, channels).id; };
  const Tensor variance = filled_tensor(DType::float32, channels, site.choices.seed(), Fill::positive, /*whole=*/true);
  builder.emit(site.op, {site.x.id, weights(), weights(), weights(), builder.literal(variance)}, y);
}

void add_layer_normalisation(const Site& site) {
  Builder& builder = site.builder;
  if (!site.x.dims.back().is_fixed() || builder.features.opset < 17) return;
  const int size = site.x.dims.back().min;
  const Operand y{DType::float32, site.x.dims, 1024, false, builder.features.own_kernels};
  builder.emit(site.op, {site.x.id, builder.constant(DType::float32, {size}).id, optional_bias(site, size)}, y);
}

// For its optional outputs: a middle one can be omitted while a later one is used.
void add_unique(const Site& site) {
  Builder& builder = site.builder;
  const Extent length = site.x.dims[0];
  const Extent distinct = builder.sizes.derived(1, length.max);
  builder.emit("Unique", {site.x.id}, site.x.with({distinct}));
  if (site.choices.one_in(3)) return;
  builder.omit_output();
  builder.add_output({DType::int64, {length}, static_cast<double>(length.max), true});
}

constexpr Want image{.types = floats, .rank_from = 4, .rank_to = 4, .nonempty = true};
constexpr Want matrix{.types = floats, .rank_from = 2, .rank_to = 2, .nonempty = true};
constexpr Want batch{.types = floats, .rank_from = 2, .rank_to = 4, .nonempty = true};
constexpr Want list{
    .types = floats | only(DType::int64), .rank_from = 1, .rank_to = 1, .nonempty = true, .exact = true};

}  // namespace

std::span<const Recipe> network_recipes() {
  using enum Family;
  static constexpr Recipe recipes[] = {
      {"Conv", network, 4, add_conv, image},
      {"MaxPool", network, 2, add_pool, image},
      {"GlobalMaxPool", network, 1, add_global_pool, image},
      {"Gemm", network, 2, add_gemm, matrix},
      {"Unique", network, 2, add_unique, list},
      {"AveragePool", network, 2, add_pool, image, Use::on_request},
      {"GlobalAveragePool", network, 1, add_global_pool, image, Use::on_request},
      {"BatchNormalization", network, 2, add_batch_normalisation, batch, Use::on_request},
      {"LayerNormalization", network, 2, add_layer_normalisation, batch, Use::on_request},
  };
  return recipes;
}

}  // namespace fakenpu::generation
