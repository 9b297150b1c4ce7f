// Sequences, optionals and strings, which no device takes, as exporters carry them through If and Loop. Each is made
// from a tensor and ends in one, so no other recipe meets it.

#include "fuzz/generate/grower.h"
#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

constexpr int turns_max = 3;

bool can_steer(const Site& site, int nodes, std::initializer_list<std::string_view> ops) {
  return site.builder.depth() == 0 && site.can_add(nodes, ops);
}

// A Loop that only counts. Its body is open until `end`.
class CountedLoop {
 public:
  CountedLoop(const Site& site, int turns_min) : builder_(site.builder) {
    const bool is_fed = site.choices.one_in(2);
    const int most = is_fed ? turns_max : site.choices.between(turns_min, turns_max);
    turns = builder_.sizes.derived(is_fed ? turns_min : most, most);
    inputs_.push_back(is_fed ? builder_.varying_input(scalar_tensor(DType::int64, 0), 0, turns_min, most)
                             : builder_.scalar(DType::int64, most));
    inputs_.push_back(builder_.scalar(DType::boolean, 1));
    builder_.open_body();
    builder_.body_input({DType::int64, {}, turns_max, true});
    condition_ = builder_.body_input({DType::boolean, {}});
  }

  // Gives the body's input for a container of such items.
  ValueId carry(ValueId initial, DType container, const Operand& item) {
    inputs_.push_back(initial);
    builder_.body_input(item);
    return builder_.contain_last(container).id;
  }

  // The body's `result` is the next state, or else it is stacked.
  Operand end(const Operand& result, const Operand& y) {
    const Operand outputs[] = {condition_, result};
    const GraphId body = builder_.close_body(outputs);
    const Operand output = builder_.emit("Loop", inputs_, y);
    builder_.set("body", body);
    return output;
  }

  Extent turns;

 private:
  Builder& builder_;
  ValueIds inputs_;
  Operand condition_;
};

// Covers both, which have one type and rank.
Operand covering(Builder& builder, Operand a, const Operand& b) {
  for (std::size_t axis = 0; axis < a.rank(); ++axis) a.dims[axis] = builder.sizes.either(a.dims[axis], b.dims[axis]);
  a.magnitude = std::max(a.magnitude, b.magnitude);
  a.nonnegative &= b.nonnegative;
  a.rounded |= b.rounded;
  return a;
}

// `for ...: items.append(...)`, and then `torch.stack(items)` or `items[i]`.
void add_collecting_loop(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Operand& x = site.x;
  if (!can_steer(site, 4, {"SequenceEmpty", "SequenceConstruct", "SequenceInsert", "SequenceAt", "ConcatFromSequence"}))
    return;
  Operand stack = x;
  stack.dims.insert(stack.dims.begin(), builder.sizes.derived(1, turns_max + 1));
  const bool stacks = builder.fits(stack) && choices.one_in(2);
  const Operand any_size = x.with(Extents(x.rank(), {0, 1, first_derived_symbol}));

  const bool starts_empty = choices.one_in(2);
  builder.emit(starts_empty ? "SequenceEmpty" : "SequenceConstruct", starts_empty ? ValueIds() : ValueIds{x.id}, x);
  if (starts_empty) site.state("dtype", static_cast<int>(x.dtype), static_cast<int>(DType::float32));
  const ValueId initial = builder.contain_last(DType::sequence).id;

  CountedLoop loop(site, starts_empty ? 1 : 0);
  const ValueId before = loop.carry(initial, DType::sequence, stacks ? x : any_size);
  site.grower.grow(choices.between(0, std::min(site.room - 4, 3)));
  const auto can_join = [&](const Operand& other) {
    if (other.dtype != x.dtype || other.rank() != x.rank()) return false;
    return stacks ? same_dims(other.dims, x.dims) : builder.fits(covering(builder, x, other));
  };
  const Operand item = builder.newest(can_join).value_or(x);
  Operand any_item = covering(builder, x, item);
  if (stacks) any_item.dims = x.dims;
  const ValueId position = choices.one_in(3) ? builder.scalar(DType::int64, 0) : ValueId();
  builder.emit("SequenceInsert", {before, item.id, position}, any_item);
  loop.end(builder.contain_last(DType::sequence), any_item);
  const ValueId items = builder.contain_last(DType::sequence).id;

  if (!stacks) {
    builder.emit("SequenceAt", {items, builder.scalar(DType::int64, choices.between(-1, 0))}, any_item);
    return;
  }
  builder.emit("ConcatFromSequence", {items}, any_item.with(stack.dims));
  builder.set("axis", builder.spell_axis(0, stack.rank()));
  builder.set("new_axis", std::int64_t{1});
}

// The body may give back an optional, or just its item, which is then the Loop's result too.
void add_optional_loop(const Site& site) {
  Builder& builder = site.builder;
  if (!can_steer(site, 4, {"Optional", "OptionalGetElement", "Neg"})) return;
  const bool stays_optional = site.can_add(6) && (builder.features.own_kernels || site.choices.one_in(2));
  // ONNX's own test has a Loop that gives the item, but its shape inference makes the result an optional.
  if (builder.features.own_kernels && !stays_optional) return;
  Operand y = site.x;
  y.nonnegative = false;
  builder.emit("Optional", {site.x.id}, site.x);
  const ValueId initial = builder.contain_last(DType::optional).id;

  CountedLoop loop(site, 0);
  const Operand item = builder.emit("OptionalGetElement", {loop.carry(initial, DType::optional, y)}, y);
  const Operand next = builder.emit("Neg", {item.id}, y);
  if (!stays_optional) {
    loop.end(next, y);
    return;
  }
  builder.emit("Optional", {next.id}, y);
  loop.end(builder.contain_last(DType::optional), y);
  builder.emit("OptionalGetElement", {builder.contain_last(DType::optional).id}, y);
}

// One branch gives an optional with `x`. The other's is empty, or holds a constant of other sizes.
void add_optional_if(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  if (!can_steer(site, 4, {"Optional", "OptionalHasElement", "OptionalGetElement"})) return;
  const bool may_be_empty = choices.one_in(2);
  const Operand other = may_be_empty ? site.x : builder.constant(site.x.dtype, Shape(site.x.rank(), 1));
  const Operand y = covering(builder, site.x, other);
  if (!builder.fits(y)) return;
  const ValueId condition = choices.one_in(3) ? builder.scalar(DType::boolean, choices.between(0, 1))
                                              : builder.varying_input(scalar_tensor(DType::boolean, 0), 0, 0, 1);
  const auto branch_of = [&](const ValueIds& held, const Operand& item) {
    builder.open_body();
    builder.emit("Optional", held, item);
    const Operand optional = builder.contain_last(DType::optional);
    return builder.close_body({&optional, 1});
  };
  GraphId branches[] = {branch_of({site.x.id}, site.x),
                        branch_of(may_be_empty ? ValueIds() : ValueIds{other.id}, other)};
  if (choices.one_in(2)) std::swap(branches[0], branches[1]);
  builder.emit("If", {condition}, y);
  builder.set("then_branch", branches[0]);
  builder.set("else_branch", branches[1]);
  const ValueId optional = builder.contain_last(DType::optional).id;
  may_be_empty ? builder.emit("OptionalHasElement", {optional}, {DType::boolean, {}})
               : builder.emit("OptionalGetElement", {optional}, y);
}

// Whole numbers are written out, stacked as strings, and read again.
void add_text_loop(const Site& site) {
  Builder& builder = site.builder;
  Operand y = site.x;
  y.dims.insert(y.dims.begin(), Extent::fixed(turns_max));
  // ONNX Runtime spoils its heap here (stacked-strings-shared), which would strike unrelated cases of the same worker.
  if (builder.features.own_kernels) return;
  if (!can_steer(site, 3, {"Cast"}) || !builder.features.traits.dtypes.empty() || !builder.fits(y)) return;

  CountedLoop loop(site, 1);
  y.dims[0] = loop.turns;
  const Operand text = builder.emit("Cast", {site.x.id}, {DType::string, site.x.dims});
  builder.set("to", std::int64_t{static_cast<int>(DType::string)});
  const ValueId lines = loop.end(text, {DType::string, y.dims}).id;
  builder.withdraw_last_output();
  builder.emit("Cast", {lines}, y);
  builder.set("to", std::int64_t{static_cast<int>(y.dtype)});
}

}  // namespace

std::span<const Recipe> host_only_recipes() {
  using enum Family;
  constexpr Want item{.types = only(DType::float32) | integers};
  static constexpr Recipe recipes[] = {
      {"Loop", long_tail, 3, add_collecting_loop, item, 13, 24, 4},
      {"Loop", long_tail, 3, add_optional_loop, item, 16, 24, 4},
      {"Loop", long_tail, 3, add_text_loop, {.types = integers, .exact = true}, 11, 24, 3},
      {"If", long_tail, 3, add_optional_if, item, 16, 24, 4},
  };
  return recipes;
}

}  // namespace fakenpu::generation
