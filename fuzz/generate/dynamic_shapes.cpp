// Shapes that depend on data, and shapes that are computed from other shapes.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

Operand positions(const Extents& dims, double magnitude) { return {DType::int64, dims, magnitude, true}; }

int largest_axis(const Extents& dims) {
  int largest = 1;
  for (const Extent& dim : dims) largest = std::max(largest, dim.max);
  return largest;
}

// Often as part of a selection by mask, which gives later nodes floats of a length that only the data decides.
void add_nonzero(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const Extent rank = Extent::fixed(static_cast<int>(x.rank()));
  const Extent count = builder.sizes.derived(0, static_cast<int>(elements_max(x.dims)));
  const Operand kind = positions({rank, count}, largest_axis(x.dims));
  if (!builder.fits(kind)) return;

  const bool masks = x.dtype == DType::float32 && site.can_add(2, {"Relu"}) && site.choices.one_in(3);
  const Operand found = builder.emit("NonZero", {masks ? builder.emit("Relu", {x.id}, x).id : x.id}, kind);
  const int nodes = masks ? 3 : 2;
  if (x.rank() == 1 && site.can_add(nodes, {"Gather"}) && site.choices.one_in(2)) {
    builder.emit("Gather", {x.id, found.id}, x.with(found.dims));
  } else if (site.can_add(nodes, {"Cast"}) && site.choices.one_in(2)) {
    builder.emit("Cast", {found.id}, {DType::float32, found.dims, found.magnitude, true});
    builder.set("to", std::int64_t{static_cast<int>(DType::float32)});
  }
}

int least_size(const Site& site) { return site.builder.features.empty_tensors ? 0 : 1; }

void add_fed_slice(const Site& site) {
  Builder& builder = site.builder;
  const Extent from = site.x.dims[0];
  const int least = least_size(site);
  Operand y = site.x;
  y.dims[0] = builder.sizes.derived(std::min(least, from.min), from.max);
  const ValueId end = builder.varying_input(index_tensor(Indices{0}), 0, least, from.max + 1);
  builder.emit("Slice", {site.x.id, builder.indices({0}), end}, y);
}

void add_fed_tile(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const int least = least_size(site);
  const int most = site.choices.one_of({2, 3, 12});
  Operand y = site.x;
  y.dims[axis] = builder.sizes.derived(y.dims[axis].min * least, y.dims[axis].max * most);
  if (!builder.fits(y)) return;
  builder.emit("Tile", {site.x.id, builder.varying_input(index_tensor(Indices(y.rank(), 1)), axis, least, most)}, y);
}

void add_fed_expand(const Site& site) {
  Builder& builder = site.builder;
  const int least = least_size(site);
  const int most = site.choices.one_of({2, 3, 12});
  Operand y = site.x;
  y.dims.insert(y.dims.begin(), builder.sizes.derived(least, most));
  if (!builder.fits(y)) return;
  builder.emit("Expand", {site.x.id, builder.varying_input(index_tensor(Indices(y.rank(), 1)), 0, least, most)}, y);
}

void emit_range(const Site& site, DType dtype, ValueId limit, const Extent& limits) {
  Builder& builder = site.builder;
  const int step = site.choices.one_of({1, 1, 2});
  const Extent length = builder.sizes.map(limits, [&](int end) { return (end + step - 1) / step; });
  builder.emit("Range", {builder.scalar(dtype, 0), limit, builder.scalar(dtype, step)},
               {dtype, {length}, static_cast<double>(std::max(limits.max, 1)), true});
}

void add_fed_range(const Site& site) {
  const int least = least_size(site);
  const int most = site.choices.one_of({3, 6, 100});
  const ValueId limit = site.builder.varying_input(scalar_tensor(site.x.dtype, 0), 0, least, most);
  emit_range(site, site.x.dtype, limit, site.builder.sizes.derived(least, most));
}

// A lookup in a computed table that is too large for a runtime to fold while it plans.
void add_large_table(const Site& site) {
  Builder& builder = site.builder;
  if (!site.can_add(2, {"Gather"}) || !site.choices.one_in(4)) return;
  const int length = site.choices.one_of({1024, 1025, 1100});  // the first is just small enough
  const auto number = [&](int value) { return builder.scalar(DType::float32, value); };
  const Operand kind{DType::float32, {Extent::fixed(length)}, static_cast<double>(length)};
  ValueId table = builder.emit("Range", {number(0), number(length), number(1)}, kind).id;
  builder.seal(table);
  if (site.can_add(3, {"Neg"}) && site.choices.one_in(2)) {
    table = builder.emit("Neg", {table}, kind).id;
    builder.seal(table);
  }
  if (site.can_add(4, {"Shape"}) && site.choices.one_in(3))
    builder.emit("Shape", {table}, positions({Extent::fixed(1)}, length));
  const Tensor position = index_tensor(Indices{site.choices.between(1, 9)});
  const ValueId index = site.choices.one_in(2) ? builder.literal(position) : builder.varying_input(position, 0, -9, 9);
  builder.emit("Gather", {table, index}, kind.with({Extent::fixed(1)}));
}

Operand emit_shape(Builder& builder, const Operand& x) {
  return builder.emit("Shape", {x.id}, positions({Extent::fixed(static_cast<int>(x.rank()))}, largest_axis(x.dims)));
}

void add_shape(const Site& site) {
  Builder& builder = site.builder;
  if (builder.features.opset < 15 || site.x.rank() < 2 || site.choices.one_in(2)) {
    emit_shape(builder, site.x);
    return;
  }
  const Extent length = Extent::fixed(static_cast<int>(site.x.rank()) - 1);
  builder.emit("Shape", {site.x.id}, positions({length}, largest_axis(site.x.dims)));
  const bool drops_first = site.choices.one_in(2);
  builder.set(drops_first ? "start" : "end", std::int64_t{drops_first ? 1 : -1});
}

void add_size(const Site& site) {
  Builder& builder = site.builder;
  const Operand size = builder.emit("Size", {site.x.id}, positions({}, static_cast<double>(elements_max(site.x.dims))));
  if (!site.can_add(2, {"Range"}) || site.choices.one_in(2)) return;
  emit_range(site, DType::int64, size.id, builder.sizes.product(site.x.dims.begin(), site.x.dims.end()));
}

// ConstantOfShape or Expand, to the shape of another value.
void add_filled_like(const Site& site) {
  Builder& builder = site.builder;
  if (!site.can_add(2, {"Shape"})) return;
  const ValueId shape = emit_shape(builder, site.x).id;
  if (site.op == "Expand") {
    const Operand scalar = builder.constant(DType::float32, {});
    builder.emit(site.op, {scalar.id, shape}, scalar.with(site.x.dims));
  } else {
    builder.emit(site.op, {shape}, {DType::float32, site.x.dims, 2, true});
    builder.set("value", scalar_tensor(DType::float32, 2).reshaped({1}));
  }
}

// One size out of a shape, as a list of one, in any of the ways that exporters write it.
Operand emit_axis_size(const Site& site, const Operand& shape, std::size_t axis, int room) {
  Builder& builder = site.builder;
  const Operand one = shape.with({Extent::fixed(1)});
  const auto index = static_cast<std::int64_t>(axis);
  if (builder.allows("Slice") && site.choices.one_in(4)) {
    return builder.emit("Slice", {shape.id, builder.indices({index}), builder.indices({index + 1})}, one);
  }
  if (room >= 2 && site.opset() >= 13 && builder.allows("Unsqueeze") && site.choices.one_in(3)) {
    const ValueId position = builder.scalar(DType::int64, static_cast<double>(index));
    const Operand scalar = builder.emit("Gather", {shape.id, position}, shape.with({}));
    return builder.emit("Unsqueeze", {scalar.id, builder.indices({0})}, one);
  }
  return builder.emit("Gather", {shape.id, builder.indices({builder.spell_axis(axis, site.x.rank())})}, one);
}

// A number that the graph computes from the size of an axis.
struct SizeFormula {
  Operand value;                // a list of one
  std::array<int, 17> of_size;  // what it is for each size

  template <class Function>
  void then(const Operand& result, Function function) {
    value = result;
    for (int& number : of_size) number = function(number);
  }
};

SizeFormula formula_for(const Operand& size) {
  SizeFormula formula{size};
  std::ranges::iota(formula.of_size, 0);
  return formula;
}

// By one more operation, if `room` nodes allow.
void extend(const Site& site, SizeFormula& formula, int room) {
  Builder& builder = site.builder;
  const Operand kind{DType::int64, formula.value.dims, 1024};
  const ValueId value = formula.value.id;
  const int c = site.choices.between(1, 3);
  const auto cast = [&](ValueId from, DType to) {
    const Operand result = builder.emit("Cast", {from}, {to, kind.dims, kind.magnitude});
    builder.set("to", std::int64_t{static_cast<int>(to)});
    return result;
  };
  const auto op = site.choices.one_of<std::string_view>(
      {"Add", "Sub", "Mul", "Div", "Min", "Max", "Neg", "Abs", "Less", "Greater", "Equal", "Floor", "Ceil", "Cast"});
  if (!builder.allows(op)) return;
  if (op == "Neg" || op == "Abs") {
    formula.then(builder.emit(op, {value}, kind), [&](int n) { return op == "Neg" ? -n : std::abs(n); });
  } else if (op == "Cast") {
    if (room >= 2 && builder.has(DType::int32)) formula.value = cast(cast(value, DType::int32).id, DType::int64);
  } else if (op == "Floor" || op == "Ceil") {
    if (room < 4 || !site.can_add(4, {"Cast", "Mul"})) return;
    const Operand real = cast(value, DType::float32);
    const ValueId half = builder.emit("Mul", {real.id, builder.scalar(DType::float32, 0.5)}, real).id;
    formula.then(cast(builder.emit(op, {half}, real).id, DType::int64),
                 [&](int n) { return (op == "Floor" ? n : n + 1) >> 1; });
  } else if (op == "Less" || op == "Greater" || op == "Equal") {
    if (room < 2 || !builder.allows("Where") || !builder.has(DType::boolean)) return;
    const ValueId holds = builder.emit(op, {value, builder.indices({c})}, {DType::boolean, kind.dims}).id;
    formula.then(builder.emit("Where", {holds, builder.indices({c + 1}), value}, kind), [&](int n) {
      return (op == "Less" ? n < c : op == "Greater" ? n > c : n == c) ? c + 1 : n;
    });
  } else {
    formula.then(builder.emit(op, {value, builder.indices({c})}, kind), [&](int n) {
      return op == "Add"   ? n + c
             : op == "Sub" ? n - c
             : op == "Mul" ? n * c
             : op == "Div" ? n / c
             : op == "Min" ? std::min(n, c)
                           : std::max(n, c);
    });
  }
}

// Shape, Gather, perhaps arithmetic, Concat, and a Reshape or Expand to the result.
void add_shape_chain(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Operand& x = site.x;
  const std::size_t axis = choices.below(x.rank());
  const bool reshapes = site.op == "Reshape";
  if (!site.can_add(4, {"Shape", "Gather", "Concat"}) || (reshapes && x.dims[axis].min == 0)) return;
  if (!reshapes && x.dims[axis].max > 16) return;

  const int end = builder.node_count() + site.room;
  Operand size = emit_axis_size(site, emit_shape(builder, x), axis, site.room - 3);
  Extents dims{x.dims[axis], Extent::fixed(2)};
  if (reshapes) {
    Extents others = x.dims;
    others.erase(others.begin() + axis);
    dims[1] = builder.sizes.product(others.begin(), others.end());
  } else if (end - builder.node_count() > 2 && site.opset() >= 12) {
    SizeFormula formula = formula_for(size);
    extend(site, formula, end - builder.node_count() - 2);
    const Extent length = builder.sizes.map(dims[0], [&](int n) { return formula.of_size[n]; });
    if (length.min < 0) return;
    size = formula.value;
    dims[0] = length;
  }

  ValueIds pieces{size.id, builder.indices({reshapes ? -1 : 2})};
  if (choices.one_in(3)) {
    std::swap(pieces[0], pieces[1]);
    std::swap(dims[0], dims[1]);
  }
  const Operand target = builder.emit("Concat", pieces, {DType::int64, {Extent::fixed(2)}, size.magnitude + 2});
  builder.set("axis", std::int64_t{0});
  const Operand data = reshapes ? x : builder.constant(DType::float32, {});
  builder.emit(site.op, {data.id, target.id}, data.with(dims));
}

// Arithmetic on the size of an axis, which then cuts that axis or gives the length of another.
void add_size_arithmetic(const Site& site) {
  Builder& builder = site.builder;
  const std::size_t axis = site.choices.below(site.x.rank());
  const Extent dim = site.x.dims[axis];
  if (!site.can_add(4, {"Shape", "Gather"}) || dim.max > 16) return;
  const int end = builder.node_count() + site.room - 1;
  SizeFormula formula = formula_for(emit_axis_size(site, emit_shape(builder, site.x), axis, 1));
  for (int left = site.choices.between(1, 2); left > 0 && builder.node_count() < end; --left)
    extend(site, formula, end - builder.node_count());

  const Extent length = builder.sizes.map(dim, [&](int size) { return formula.of_size[size]; });
  if (length.min >= 0 && builder.allows("Tile") && site.choices.one_in(3)) {
    const Operand one = builder.constant(DType::float32, {1});
    builder.emit("Tile", {one.id, formula.value.id}, one.with({length}));
    return;
  }
  constexpr int far = 1 << 24;
  const bool is_start = site.choices.one_in(2);
  Operand y = site.x;
  y.dims[axis] = builder.sizes.map(dim, [&](int size) {
    return slice_length(size, is_start ? formula.of_size[size] : 0, is_start ? far : formula.of_size[size], 1);
  });
  const ValueId other = builder.indices({is_start ? far : 0});
  builder.emit("Slice",
               {site.x.id, is_start ? formula.value.id : other, is_start ? other : formula.value.id,
                builder.indices({builder.spell_axis(axis, y.rank())})},
               y);
}

// Flattens, and later returns to the shape that was noted before.
void add_restoring_reshape(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  if (!site.can_add(3, {"Shape"}) || (elements_min(x.dims) == 0 && site.opset() < 14)) return;
  const Operand shape = emit_shape(builder, x);
  const Extent elements = builder.sizes.product(x.dims.begin(), x.dims.end());
  const Operand flat = builder.emit("Reshape", {x.id, builder.indices({-1})}, x.with({elements}));
  builder.emit("Reshape", {flat.id, shape.id}, x);
  if (elements.min == 0) builder.set("allowzero", std::int64_t{1});
}

}  // namespace

std::span<const Recipe> dynamic_shape_recipes() {
  using enum Family;
  constexpr Types plain_numbers = only(DType::float32) | integers;
  constexpr Want repeatable{.types = any_type & ~only(DType::bfloat16), .rank_from = 1};
  static constexpr Recipe recipes[] = {
      {"NonZero", data_dependent, 5, add_nonzero, {.types = plain_numbers | bools, .rank_from = 1, .exact = true}},
      {"Slice", data_dependent, 2, add_fed_slice, with_axis},
      {"Tile", data_dependent, 1, add_fed_tile, repeatable},
      {"Expand", data_dependent, 1, add_fed_expand, {.types = repeatable.types}},
      {"Range", data_dependent, 1, add_fed_range, {.types = plain_numbers | only(DType::float64)}},
      {"Range", constants, 1, add_large_table, {}},
      {"Shape", shape_arithmetic, 1, add_shape, with_axis},
      {"Size", shape_arithmetic, 1, add_size, {.types = usual_types}},
      {"ConstantOfShape", shape_arithmetic, 1, add_filled_like, with_axis},
      {"Expand", shape_arithmetic, 1, add_filled_like, with_axis},
      {"Expand", shape_arithmetic, 2, add_shape_chain, with_axis},
      {"Reshape", shape_arithmetic, 3, add_shape_chain, with_axis},
      {"Slice", shape_arithmetic, 4, add_size_arithmetic, with_axis, 12, 24, 4},
      {"Reshape", shape_arithmetic, 1, add_restoring_reshape, with_axis},
  };
  return recipes;
}

}  // namespace fakenpu::generation
