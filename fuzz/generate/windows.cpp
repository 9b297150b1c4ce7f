// Convolutions and pools, in one to three dimensions.

#include "fuzz/generate/windows.h"

#include <algorithm>
#include <string>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

struct Slide {
  int kernel = 1;
  int stride = 1;
  int dilation = 1;
  int before = 0;
  int after = 0;

  int extent() const { return (kernel - 1) * dilation + 1; }
  int places(int size, bool rounds_up) const {
    return (size + before + after - extent() + (rounds_up ? stride - 1 : 0)) / stride + 1;
  }
};

// It fits the shortest axis, and no window lies in the padding alone. Kernels disagree on SAME padding that is dilated
// or would be negative.
Slide draw_slide(Choices& choices, int size, std::string_view auto_pad, bool may_dilate) {
  Slide slide{choices.one_of({1, 2, 3, 3, 3, 5}), choices.one_of({1, 1, 1, 2, 2, 3})};
  // The first layer of a network: a ResNet's stem, or patches.
  if (choices.one_in(8)) slide = choices.one_of<Slide>({{7, 2}, {7, 4}, {4, 4}});
  if (auto_pad.starts_with("SAME")) {
    slide.stride = std::min(slide.stride, slide.kernel);
    return slide;
  }
  if (auto_pad == "NOTSET" && !choices.one_in(3)) {
    slide.before = slide.after = slide.kernel / 2;
    if (choices.one_in(3)) slide.before = choices.between(0, slide.kernel - 1);
  }
  if (slide.kernel > size + slide.before + slide.after) slide = {size, slide.stride};
  if (may_dilate && 2 * slide.kernel - 1 <= size) slide.dilation = 2;
  return slide;
}

void append(Window& window, const Slide& slide) {
  window.pads.insert(window.pads.begin() + std::ssize(window.kernel), slide.before);
  window.pads.push_back(slide.after);
  window.kernel.push_back(slide.kernel);
  window.strides.push_back(slide.stride);
  window.dilations.push_back(slide.dilation);
}

std::string_view draw_auto_pad(Choices& choices) {
  return choices.one_in(3) ? choices.one_of({"SAME_UPPER", "SAME_LOWER", "VALID"}) : "NOTSET";
}

// Opsets disagree on a last window that begins in the padding. Our own kernels drop it, as the newer ones do.
bool starts_in_padding(const Slide& slide, int size) {
  return (slide.places(size, true) - 1) * slide.stride >= size + slide.before;
}

bool can_round_up(const Slide& slide, const Extent& dim) {
  for (int size = dim.min; size <= dim.max; ++size) {
    if (starts_in_padding(slide, size)) return false;
  }
  return true;
}

Window draw_window(const Site& site, bool may_dilate, bool may_round_up) {
  Choices& choices = site.choices;
  Window window{.auto_pad = draw_auto_pad(choices), .dims = site.x.dims};
  window.rounds_up = may_round_up && window.auto_pad == "NOTSET" && choices.one_in(3);
  const bool dilates = may_dilate && choices.one_in(3);
  for (Extent& dim : std::span(window.dims).subspan(2)) {
    Slide slide = draw_slide(choices, dim.min, window.auto_pad, dilates);
    if (window.rounds_up && site.builder.features.own_kernels && !can_round_up(slide, dim)) slide.stride = 1;
    append(window, slide);
    dim = site.builder.sizes.map(dim, [&](int size) {
      if (window.auto_pad.starts_with("SAME")) return (size + slide.stride - 1) / slide.stride;
      return slide.places(size, window.rounds_up) - (window.rounds_up && starts_in_padding(slide, size) ? 1 : 0);
    });
  }
  return window;
}

int draw_groups(Choices& choices, int channels) {
  return choices.one_of({1, 1, 1, channels, channels, channels % 2 == 0 ? 2 : 1});
}

void add_conv(const Site& site) {
  const Convolution conv = draw_convolution(site);
  const Operand y{site.x.dtype, conv.window.dims, site.weighted(conv.terms())};
  if (!site.builder.fits(y)) return;
  site.emit({site.x.id, site.weights(conv.weights), site.optional_weights({conv.filters()})}, y);
  conv.state(site);
  if (site.op != "Conv") site.builder.set("activation", std::string(site.choices.one_of({"Relu", "Tanh", "Sigmoid"})));
}

void add_conv_transpose(const Site& site) {
  Choices& choices = site.choices;
  const int channels = site.x.dims[1].min;
  Convolution conv{{.auto_pad = draw_auto_pad(choices), .dims = site.x.dims},
                   draw_groups(choices, channels),
                   {channels, choices.between(1, 2)}};
  conv.window.dims[1] = Extent::fixed(static_cast<int>(conv.weights[1]) * conv.groups);
  const bool is_same = conv.window.auto_pad.starts_with("SAME");
  Integers extra;
  for (Extent& dim : std::span(conv.window.dims).subspan(2)) {
    Slide slide{choices.between(1, 3), choices.between(1, 2), !is_same && choices.one_in(5) ? 2 : 1};
    if (is_same) slide.stride = std::min(slide.stride, slide.kernel);
    if (conv.window.auto_pad == "NOTSET" && slide.extent() > 1) {
      slide.before = choices.between(0, 1);
      slide.after = slide.extent() > 2 ? choices.between(0, 1) : 0;
    }
    const int added = is_same ? 0 : choices.between(0, slide.stride - 1);
    dim = site.builder.sizes.map(dim, [&](int size) {
      return is_same ? size * slide.stride
                     : (size - 1) * slide.stride + slide.extent() + added - slide.before - slide.after;
    });
    append(conv.window, slide);
    conv.weights.push_back(slide.kernel);
    extra.push_back(added);
  }
  const Operand y{site.x.dtype, conv.window.dims, site.weighted(conv.terms() * channels)};
  if (!site.builder.fits(y)) return;
  site.emit({site.x.id, site.weights(conv.weights), site.optional_weights({conv.filters()})}, y);
  conv.state(site);
  site.state("output_padding", extra, 0);
  const std::optional<Shape> shape = fixed_shape(y.dims);
  const bool is_plain = conv.window.auto_pad == "NOTSET" && std::ranges::max(conv.window.pads) == 0;
  if (shape && is_plain && choices.one_in(2))
    site.builder.set("output_shape", Integers(shape->begin() + 2, shape->end()));
}

void add_max_pool(const Site& site) {
  const Window window = draw_pool_window(site, true);
  if (!site.emit({site.x.id}, site.x.with(window.dims))) return;
  window.state(site);
  if (site.choices.one_in(4)) site.builder.omit_output();
}

// Which of two equal elements counts as the largest is left open, so it reads an input of distinct ones.
void add_indexed_max_pool(const Site& site) {
  const Operand x = site.builder.input(site.x.dtype, extents_of({1, site.choices.between(1, 2), 4, 4}), Fill::positive);
  const Site own{site.builder, site.choices, site.grower, site.op, x, site.room};
  const Window window = draw_pool_window(own, true);
  site.builder.emit(site.op, {x.id}, x.with(window.dims));
  site.builder.add_output({DType::int64, window.dims, 32, true});
  window.state(site);
  site.vary("storage_order", {0, 1});
}

void add_summing_pool(const Site& site) {
  const bool is_mean = site.op == "AveragePool";
  const Window window =
      is_mean || site.opset() >= 18 ? draw_pool_window(site, site.opset() >= 19) : draw_window(site, false, false);
  const double magnitude = is_mean ? site.x.magnitude : 125 * site.x.magnitude;
  if ((!is_mean && magnitude > 4096) || !site.emit({site.x.id}, site.rounded(window.dims, magnitude))) return;
  window.state(site);
  is_mean ? site.vary("count_include_pad", {0, 1}) : site.vary("p", {1, 2, 3});
}

void add_global_pool(const Site& site) {
  Operand y = site.op == "GlobalMaxPool" ? site.x : site.rounded(site.x.dims, site.x.magnitude);
  for (Extent& dim : std::span(y.dims).subspan(2)) {
    if (site.op == "GlobalLpPool") y.magnitude *= dim.max;
    dim = Extent::fixed(1);
  }
  if (site.emit({site.x.id}, y) && site.op == "GlobalLpPool") site.vary("p", {1, 2});
}

// Each element goes to a place of its own window.
void add_max_unpool(const Site& site) {
  const std::optional<Shape> shape = fixed_shape(site.x.dims);
  if (!shape) return;
  const std::int64_t width = shape->back();
  const Shape unpooled{(*shape)[0], (*shape)[1], 2 * (*shape)[2], 2 * width};
  const Operand y = site.x.with(extents_of(unpooled));
  if (!site.builder.fits(y)) return;
  Tensor places(DType::int64, *shape);
  for (std::int64_t i = 0; i < std::ssize(places); ++i)
    places.set_integer(
        i, i / width * 4 * width + i % width * 2 + site.builder.choices.one_of<std::int64_t>({0, 1, 2 * width}));
  site.emit({site.x.id, site.builder.literal(places),
             site.choices.one_in(3) ? site.builder.indices({unpooled.begin(), unpooled.end()}) : ValueId()},
            y);
  site.builder.set("kernel_shape", Integers{2, 2});
  site.builder.set("strides", Integers{2, 2});
}

}  // namespace

void Window::state(const Site& site) const {
  if (!site.op.contains("Conv") || !site.choices.one_in(4)) site.builder.set("kernel_shape", kernel);
  site.state("strides", strides, 1);
  if (std::ranges::max(dilations) > 1 || site.op.contains("Conv") || site.op == "MaxPool")
    site.state("dilations", dilations, 1);
  auto_pad == "NOTSET" ? site.state("pads", pads, 0) : site.builder.set("auto_pad", std::string(auto_pad));
  if (rounds_up) site.builder.set("ceil_mode", std::int64_t{1});
}

Window draw_pool_window(const Site& site, bool may_dilate) { return draw_window(site, may_dilate, true); }

std::int64_t Convolution::terms() const { return elements_max(extents_of(weights)) / weights[0]; }

void Convolution::state(const Site& site) const {
  window.state(site);
  site.state("group", groups, 1);
}

Convolution draw_convolution(const Site& site) {
  const int channels = site.x.dims[1].min;
  Convolution conv{draw_window(site, true, false), draw_groups(site.choices, channels)};
  const int filters = conv.groups * (conv.groups == 1 ? site.choices.between(1, 4) : site.choices.one_of({1, 1, 2}));
  conv.window.dims[1] = Extent::fixed(filters);
  conv.weights = {filters, channels / conv.groups};
  for (const std::int64_t size : conv.window.kernel) conv.weights.push_back(size);
  return conv;
}

std::span<const Recipe> window_recipes() {
  using enum Family;
  static constexpr Recipe recipes[] = {
      {"Conv", layers, 3, add_conv, images},
      {"Conv", layers, 3, add_conv, flat_images},
      {"MaxPool", layers, 3, add_max_pool, of_types(images, floats | bytes)},
      {"AveragePool", layers, 3, add_summing_pool, images},
      {"GlobalAveragePool", layers, 1, add_global_pool, images},
      {"GlobalMaxPool", layers, 1, add_global_pool, images},
      {"ConvTranspose", long_tail, 2, add_conv_transpose, images},
      {"ConvTranspose", long_tail, 1, add_conv_transpose, flat_images},
      {"MaxPool", long_tail, 1, add_indexed_max_pool, {.types = floats}},
      {"LpPool", long_tail, 1, add_summing_pool, images},
      {"GlobalLpPool", long_tail, 1, add_global_pool, images, 11, 21},
      {"MaxUnpool", long_tail, 1, add_max_unpool, flat_images},
      {"com.microsoft.FusedConv", long_tail, 1, add_conv, of_types(flat_images, only(DType::float32))},
  };
  return recipes;
}

}  // namespace fakenpu::generation
