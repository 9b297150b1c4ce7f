// Operators that move elements without changing them.

#include <algorithm>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// Before opset 13, a list that is an operand today was an attribute.
Operand emit_with_list(const Site& site, std::string_view name, const Indices& list, const Operand& y) {
  const bool is_operand = site.opset() >= 13;
  const Operand result =
      site.builder.emit(site.op, {site.x.id, is_operand && !list.empty() ? site.builder.indices(list) : ValueId()}, y);
  if (!is_operand && !list.empty()) site.builder.set(name, Integers(list.begin(), list.end()));
  return result;
}

bool same_but_for_axis(const Extents& a, const Extents& b, std::size_t axis) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (i != axis && !a[i].same_as(b[i])) return false;
  }
  return true;
}

Operand concat_partner(const Site& site, std::size_t axis) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const auto suits = [&](const Operand& other) {
    return other.dtype == x.dtype && other.id != x.id && same_but_for_axis(x.dims, other.dims, axis);
  };
  if (site.choices.one_in(3)) {
    if (const auto shared = builder.shared_constant(suits); shared && !site.choices.one_in(4)) return *shared;
    Extents dims = x.dims;
    dims[axis] = Extent::fixed(site.choices.between(builder.features.empty_tensors ? 0 : 1, 2));
    if (const auto shape = fixed_shape(dims)) return builder.constant(x.dtype, *shape);
  }
  return builder.pick_partner(suits).value_or(x);
}

void add_concat(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  ValueIds inputs{site.x.id};
  Operand y = site.x;
  for (int more = site.choices.one_of({1, 1, 1, 1, 2, 2, 5, 0}); more > 0; --more) {
    const Operand other = concat_partner(site, axis);
    Operand joined{y.dtype, y.dims, std::max(y.magnitude, other.magnitude)};
    const Extent& added = other.dims[axis];
    joined.dims[axis] = builder.sizes.derived(y.dims[axis].min + added.min, y.dims[axis].max + added.max);
    if (!builder.fits(joined)) break;
    y = joined;
    inputs.push_back(other.id);
  }
  site.choices.shuffle(inputs);
  builder.emit("Concat", inputs, y);
  builder.set("axis", builder.spell_axis(axis, y.rank()));
}

void add_split(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const Extent whole = site.x.dims[axis];
  if (whole.min < 2) return;
  Extents parts;
  Indices lengths;
  if (whole.is_fixed() && (builder.features.opset < 18 || site.choices.one_in(2))) {
    const int least = builder.features.empty_tensors ? 0 : 1;
    lengths = {site.choices.between(least, whole.min - 1)};
    const int rest = whole.min - static_cast<int>(lengths[0]);
    if (rest > 1 && site.choices.one_in(2)) lengths.push_back(1);
    lengths.push_back(lengths.size() == 1 ? rest : rest - 1);
    for (const std::int64_t length : lengths) parts.push_back(Extent::fixed(static_cast<int>(length)));
  } else if (builder.features.opset >= 18) {
    parts = {builder.sizes.map(whole, [](int size) { return (size + 1) / 2; }),
             builder.sizes.map(whole, [](int size) { return size / 2; })};
  } else {
    return;
  }
  const std::size_t used = site.choices.below(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Operand y = site.x;
    y.dims[axis] = parts[i];
    y = i == 0 ? emit_with_list(site, "split", lengths, y) : builder.add_output(y);
    if (i != used && site.choices.one_in(2)) builder.excuse(y.id);
  }
  site.state_axis(axis, site.x.rank(), 0);
  if (lengths.empty()) builder.set("num_outputs", std::int64_t{2});
}

// The same number of elements, factorised anew.
Shape draw_factors(Choices& choices, int elements) {
  Shape shape;
  for (int more = choices.between(0, 3); more > 0; --more) {
    int factor = choices.between(1, 4);
    while (elements % factor != 0) --factor;
    shape.push_back(factor);
    elements /= factor;
  }
  shape.push_back(elements);
  choices.shuffle(shape);
  return shape;
}

void add_reshape(const Site& site) {
  Builder& builder = site.builder;
  const Extents& from = site.x.dims;
  Indices target;
  Extents dims;
  if (fixed_shape(from) && elements_min(from) > 0) {
    const Shape shape = draw_factors(site.choices, static_cast<int>(elements_min(from)));
    dims = extents_of(shape);
    target = {shape.begin(), shape.end()};
    if (site.choices.one_in(3)) site.choices.element(target) = -1;
  } else {
    // Leading axes are copied (0), trailing ones are stated, and -1 takes the rest. It needs the others nonempty.
    const Extent* first = from.begin();
    const Extent* last = from.end();
    while (first != last && first->min > 0 && site.choices.one_in(2)) ++first;
    while (first != last && last[-1].is_fixed() && last[-1].min > 0 && site.choices.one_in(2)) --last;
    dims = {from.begin(), first};
    target.resize(dims.size(), 0);
    dims.push_back(builder.sizes.product(first, last));
    target.push_back(-1);
    for (; last != from.end(); ++last) {
      dims.push_back(Extent::fixed(last->min));
      target.push_back(last->min);
    }
  }
  const Operand y = site.x.with(dims);
  if (!builder.fits(y)) return;
  builder.emit("Reshape", {site.x.id, builder.indices(target)}, y);
  if (site.opset() >= 14 && !std::ranges::contains(target, 0) && site.choices.one_in(4)) site.vary("allowzero", {0, 1});
}

void add_flatten(const Site& site) {
  Builder& builder = site.builder;
  const Extents& from = site.x.dims;
  const std::size_t axis = site.choices.below(from.size() + 1);
  const Extent* middle = from.begin() + axis;
  const Extents dims{builder.sizes.product(from.begin(), middle), builder.sizes.product(middle, from.end())};
  builder.emit("Flatten", {site.x.id}, site.x.with(dims));
  axis < from.size() ? site.state_axis(axis, from.size(), 1) : site.state("axis", std::ssize(from), 1);
}

void add_squeeze(const Site& site) {
  Builder& builder = site.builder;
  const Extents& from = site.x.dims;
  // Without axes every 1 goes, so that inference knows no rank where a dimension is dynamic.
  const auto is_settled = [](const Extent& dim) { return dim.is_fixed() || dim.min > 1; };
  const bool all = site.choices.one_in(3) && std::ranges::all_of(from, is_settled);
  Extents dims;
  Indices axes;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis].is(1) && (all || axes.empty() || site.choices.one_in(2))) {
      axes.push_back(builder.spell_axis(axis, from.size()));
    } else {
      dims.push_back(from[axis]);
    }
  }
  if (!all && axes.empty()) return;
  emit_with_list(site, "axes", all ? Indices() : axes, site.x.with(dims));
}

void add_unsqueeze(const Site& site) {
  Builder& builder = site.builder;
  Operand y = site.x;
  const std::size_t axis = site.choices.below(y.rank() + 1);
  y.dims.insert(y.dims.begin() + axis, Extent::fixed(1));
  emit_with_list(site, "axes", {builder.spell_axis(axis, y.rank())}, y);
}

void add_transpose(const Site& site) {
  const std::size_t rank = site.x.rank();
  Indices order;
  for (std::size_t axis = rank; axis > 0; --axis) order.push_back(static_cast<std::int64_t>(axis) - 1);
  const bool reverses = site.choices.one_in(3);
  if (!reverses) site.choices.shuffle(order);
  Operand y = site.x;
  for (std::size_t axis = 0; axis < rank; ++axis) y.dims[axis] = site.x.dims[order[axis]];
  site.builder.emit("Transpose", {site.x.id}, y);
  if (!reverses) site.builder.set("perm", Integers(order.begin(), order.end()));
}

void add_slice(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  constexpr int far = 1 << 24;
  const std::size_t axis = choices.below(site.x.rank());
  const Extent from = site.x.dims[axis];
  const int step = choices.one_of({1, 1, 1, 2, from.min > 0 ? -1 : 1});
  const int start = step > 0 ? choices.one_of({0, 0, 1, 2, -1, -2}) : choices.one_of({-1, far, 1});
  const int end = step > 0 ? choices.one_of({far, far, -1, 1, 2, 3}) : choices.one_of({-far, 0});
  Operand y = site.x;
  y.dims[axis] = builder.sizes.map(from, [&](int size) { return slice_length(size, start, end, step); });
  if (y.dims[axis].min == 0 && from.min > 0 && !builder.features.empty_tensors) return;
  const bool with_axes = axis != 0 || choices.one_in(2);
  builder.emit("Slice",
               {site.x.id, builder.indices({start}), builder.indices({end}),
                with_axes ? builder.indices({builder.spell_axis(axis, y.rank())}) : ValueId(),
                step != 1 ? builder.indices({step}) : ValueId()},
               y);
}

void add_gather(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const int size = site.x.dims[axis].min;
  if (size == 0) return;
  const int count = site.choices.between(0, 3);  // 0 stands for a scalar
  Operand y = site.x;
  y.dims[axis] = Extent::fixed(count);
  if (count == 0) y.dims.erase(y.dims.begin() + axis);
  if (!builder.fits(y)) return;
  Tensor picks(builder.has(DType::int32) && site.choices.one_in(4) ? DType::int32 : DType::int64,
               count == 0 ? Shape() : Shape{count});
  for (std::size_t i = 0; i < picks.size(); ++i) picks.set_integer(i, site.choices.between(-size, size - 1));
  const bool fed = site.choices.one_in(6);
  builder.emit("Gather", {site.x.id, fed ? builder.varying_input(picks, 0, -size, size - 1) : builder.literal(picks)},
               y);
  site.state_axis(axis, site.x.rank(), 0);
}

void add_pad(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const std::size_t rank = site.x.rank();
  const std::size_t axis = choices.below(rank);
  const int before = choices.between(0, 1);
  const int after = choices.between(0, 2);
  Operand y{site.x.dtype, site.x.dims, std::max(site.x.magnitude, 3.0)};
  y.dims[axis] = builder.sizes.map(y.dims[axis], [&](int size) { return before + size + after; });
  if (!builder.fits(y)) return;
  const bool is_standard = site.op == "Pad";
  const bool with_axes = is_standard && site.opset() >= 18 && choices.one_in(4);
  Indices pads(with_axes ? 2 : 2 * rank, 0);
  pads[with_axes ? 0 : axis] = before;
  pads[with_axes ? 1 : rank + axis] = after;
  const bool repeats_elements = elements_min(site.x.dims) > 0 && choices.one_in(2);
  builder.emit(site.op,
               {site.x.id, builder.indices(pads),
                !repeats_elements && choices.one_in(2) ? builder.scalar(y.dtype, 3) : ValueId(),
                with_axes ? builder.indices({builder.spell_axis(axis, rank)}) : ValueId()},
               y);
  const bool can_reflect = site.x.dims[axis].min > std::max(before, after);
  const bool can_wrap = can_reflect && is_standard && site.opset() >= 19;
  const auto mode = choices.one_of({"edge", can_reflect ? "reflect" : "edge", can_wrap ? "wrap" : "edge"});
  site.state("mode", repeats_elements ? mode : "constant", "constant");
}

void add_expand(const Site& site) {
  Builder& builder = site.builder;
  Operand y = site.x;
  if (y.rank() == 0 || site.choices.one_in(3)) y.dims.insert(y.dims.begin(), Extent::fixed(1));
  Indices shape;
  for (Extent& dim : y.dims) {
    if (dim.is(1)) dim = Extent::fixed(site.choices.between(1, 3));
    const bool grows = dim.symbol == 0 && dim.min <= 3;
    shape.push_back(grows ? dim.min : 1);
  }
  if (builder.fits(y)) builder.emit("Expand", {site.x.id, builder.indices(shape)}, y);
}

void add_tile(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const int times = site.choices.between(builder.features.empty_tensors ? 0 : 1, 3);
  Operand y = site.x;
  y.dims[axis] = builder.sizes.map(y.dims[axis], [&](int size) { return size * times; });
  Indices repeats(y.rank(), 1);
  repeats[axis] = times;
  if (builder.fits(y)) builder.emit("Tile", {site.x.id, builder.indices(repeats)}, y);
}

void add_depth_to_space(const Site& site) {
  Builder& builder = site.builder;
  Operand x = site.x;
  if (x.dims[1].min % 4 != 0) {
    if (!can_feed(x.dims)) return;
    x.dims[1] = Extent::fixed(site.choices.one_of({4, 8}));
    if (!builder.fits(x)) return;
    x = builder.input(x.dtype, x.dims);
  }
  const auto twice = [&](const Extent& dim) { return builder.sizes.map(dim, [](int size) { return 2 * size; }); };
  if (!site.emit({x.id}, x.with({x.dims[0], Extent::fixed(x.dims[1].min / 4), twice(x.dims[2]), twice(x.dims[3])})))
    return;
  builder.set("blocksize", std::int64_t{2});
  site.state("mode", site.choices.one_of({"DCR", "CRD"}), "DCR");
}

void add_space_to_depth(const Site& site) {
  const int block = site.choices.one_of({2, 2, 3});
  const auto divides = [&](const Extent& dim) { return dim.is_fixed() && dim.min % block == 0; };
  Operand x = site.x;
  if (!divides(x.dims[2]) || !divides(x.dims[3]))
    x = site.builder.input(x.dtype,
                           extents_of({1, site.choices.between(1, 3), 2 * block, block * site.choices.between(1, 2)}));
  const Extents dims{x.dims[0], Extent::fixed(x.dims[1].min * block * block), Extent::fixed(x.dims[2].min / block),
                     Extent::fixed(x.dims[3].min / block)};
  if (site.emit({x.id}, x.with(dims))) site.builder.set("blocksize", std::int64_t{block});
}

void add_triangle(const Site& site) {
  const ValueId diagonal =
      site.choices.one_in(2) ? site.builder.scalar(DType::int64, site.choices.between(-2, 2)) : ValueId();
  if (site.emit({site.x.id, diagonal}, site.x)) site.vary("upper", {0, 1});
}

void add_eye(const Site& site) {
  const DType dtype = site.choices.one_of({site.x.dtype, site.x.dtype, DType::float32, DType::int64});
  if (!site.emit({site.x.id}, {dtype, site.x.dims, 1, true})) return;
  site.state("dtype", static_cast<int>(dtype), static_cast<int>(site.x.dtype));
  site.vary("k", {-1, 0, 1});
}

}  // namespace

std::span<const Recipe> layout_recipes() {
  using enum Family;
  constexpr Want repeatable{.types = any_type & ~only(DType::bfloat16), .rank_from = 1};
  constexpr Types wide_floats = only(DType::float32) | only(DType::float64);
  static constexpr Recipe recipes[] = {
      {"Concat", layout, 5, add_concat, with_axis},
      {"Concat", constants, 3, add_concat, with_axis},
      {"Split", layout, 3, add_split, with_axis},
      {"Reshape", layout, 2, add_reshape, {}},
      {"Flatten", layout, 1, add_flatten, with_axis},
      {"Squeeze", layout, 1, add_squeeze, with_axis},
      {"Unsqueeze", layout, 1, add_unsqueeze, {.rank_to = rank_max - 1}},
      {"Transpose", layout, 2, add_transpose, {.rank_from = 2}},
      {"Slice", layout, 2, add_slice, with_axis},
      {"Gather", layout, 1, add_gather, with_axis},
      {"Pad", layout, 1, add_pad, {.types = numbers | bytes, .rank_from = 1}},
      {"Expand", layout, 1, add_expand, {.types = repeatable.types}},
      {"Tile", layout, 1, add_tile, repeatable},
      {"DepthToSpace", long_tail, 2, add_depth_to_space, of_types(flat_images, floats)},
      {"SpaceToDepth", long_tail, 2, add_space_to_depth, of_types(flat_images, floats)},
      {"Trilu",
       long_tail,
       1,
       add_triangle,
       {.types = floats | only(DType::int64) | bools, .rank_from = 2, .nonempty = true},
       14},
      {"EyeLike",
       long_tail,
       1,
       add_eye,
       {.types = wide_floats | integers, .rank_from = 2, .rank_to = 2, .nonempty = true}},
      {"com.microsoft.Pad", long_tail, 1, add_pad, {.types = only(DType::float32), .rank_from = 1, .nonempty = true}},
  };
  return recipes;
}

}  // namespace fakenpu::generation
