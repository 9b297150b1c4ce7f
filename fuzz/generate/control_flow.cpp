// If, Loop and Scan. Their bodies grow like any graph, and so capture whatever they pick from outside.

#include "fuzz/generate/grower.h"
#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

constexpr int depth_max = 3;
constexpr int trips_max = 3;

// A body must write its outputs itself. This does so without changing shape or magnitude.
Operand pass_on(const Site& site, const Operand& value) {
  std::string_view op = site.choices.one_of<std::string_view>({"Identity", "Identity", "Neg", "Neg", "Abs"});
  if ((only(value.dtype) & numbers) == 0 || !site.builder.allows(op)) op = "Identity";
  return site.builder.emit(op, {value.id}, {value.dtype, value.dims, value.magnitude});
}

// Nodes for a body, out of those that are spare. Large graphs get many small bodies.
int draw_body_size(Choices& choices, int spare) { return choices.between(0, std::min(spare, 6)); }

ValueId fed_flag(const Site& site) { return site.builder.varying_input(scalar_tensor(DType::boolean, 0), 0, 0, 1); }

// Constant, fed or computed, in at most `spare` nodes.
ValueId draw_condition(const Site& site, int spare) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Operand& x = site.x;
  const Operand flag{DType::boolean, {}};
  if (choices.one_in(3)) {
    if (spare == 0 || !builder.allows("Constant") || !choices.one_in(4)) return builder.constant(DType::boolean, {}).id;
    const ValueId constant = builder.emit("Constant", {}, flag).id;
    builder.set("value", scalar_tensor(DType::boolean, choices.between(0, 1)));
    return constant;
  }
  const Operand total{x.dtype, {}, x.magnitude * static_cast<double>(elements_max(x.dims))};
  const bool computable = spare >= 2 &&
                          Want{.types = numbers, .rank_from = 1, .nonempty = true, .exact = true}.accepts(x) &&
                          builder.fits(total) && site.can_add(2, {"ReduceSum", "Greater"});
  if (computable && choices.one_in(3)) {
    const ValueId sum = builder.emit("ReduceSum", {x.id}, total).id;
    builder.set("keepdims", std::int64_t{0});
    return builder.emit("Greater", {sum, builder.scalar(x.dtype, 0)}, flag).id;
  }
  const auto is_flag = [](const Operand& other) { return other.dtype == DType::boolean && other.rank() == 0; };
  if (const auto found = choices.one_in(2) ? builder.newest(is_flag) : std::nullopt) return found->id;
  return fed_flag(site);
}

// What the first branch leaves unread, else a captured value passed on. Adds one node for each, and `nodes` more.
std::vector<Operand> grow_first_branch(const Site& site, int nodes, int outputs) {
  Builder& builder = site.builder;
  std::vector<Operand> results;
  for (int i = 0; i < outputs; ++i) {
    site.grower.grow(i == 0 ? nodes : 0);
    const std::vector<Operand> unread = builder.unread();
    results.push_back(pass_on(site, unread.empty() ? site.x : unread.front()));
    builder.excuse(results.back().id);
  }
  return results;
}

// Results of the same types and ranks as the first branch's, though their sizes may differ.
std::vector<Operand> grow_second_branch(const Site& site, int nodes, std::span<const Operand> first_results) {
  Builder& builder = site.builder;
  site.grower.grow(nodes);
  std::vector<Operand> results;
  for (const Operand& first : first_results) {
    const auto found = builder.newest([&](const Operand& other) {
      // The If's result covers both shapes, which together must still be small.
      Extents both = first.dims;
      if (other.dtype != first.dtype || other.rank() != first.rank()) return false;
      for (std::size_t axis = 0; axis < both.size(); ++axis)
        both[axis].max = std::max(both[axis].max, other.dims[axis].max);
      return builder.fits(first.with(both));
    });
    Shape least;
    for (const Extent& dim : first.dims) least.push_back(dim.is_fixed() ? dim.min : std::max(dim.min, 1));
    results.push_back(pass_on(site, found ? *found : builder.constant(first.dtype, least)));
  }
  return results;
}

void add_if(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  if (site.room < 3 || builder.depth() == depth_max) return;
  const int outputs = site.room >= 5 && choices.one_in(4) ? 2 : 1;
  const int end = builder.node_count() + site.room - 1 - 2 * outputs;
  const ValueId condition = draw_condition(site, end - builder.node_count());
  const int first_nodes = draw_body_size(choices, end - builder.node_count());
  const int second_nodes = draw_body_size(choices, end - builder.node_count() - first_nodes);

  builder.open_body();
  const std::vector<Operand> first = grow_first_branch(site, first_nodes, outputs);
  GraphId then_branch = builder.close_body(first);
  builder.open_body();
  const std::vector<Operand> second = grow_second_branch(site, second_nodes, first);
  GraphId else_branch = builder.close_body(second);
  if (choices.one_in(2)) std::swap(then_branch, else_branch);

  for (std::size_t i = 0; i < first.size(); ++i) {
    Operand y = first[i];
    for (std::size_t axis = 0; axis < y.rank(); ++axis) {
      y.dims[axis] = builder.sizes.either(y.dims[axis], second[i].dims[axis]);
    }
    y.magnitude = std::max(y.magnitude, second[i].magnitude);
    y.rounded |= second[i].rounded;
    y.carried |= second[i].carried;
    i == 0 ? builder.emit("If", {condition}, y) : builder.add_output(y);
  }
  builder.set("then_branch", then_branch);
  builder.set("else_branch", else_branch);
}

// Its branches give different ranks, so that none is known until a Reshape has flattened the result.
void add_ragged_if(const Site& site) {
  Builder& builder = site.builder;
  if (!site.can_add(4, {"Reshape"})) return;
  const ValueId condition = draw_condition(site, 0);
  const Operand other = builder.constant(site.x.dtype, site.x.rank() == 1 ? Shape{2, 2} : Shape{3});
  const auto branch_of = [&](const Operand& value) {
    builder.open_body();
    const Operand result = pass_on(site, value);
    return builder.close_body({&result, 1});
  };
  const GraphId branches[] = {branch_of(site.x), branch_of(other)};

  Operand y = site.x.with({builder.sizes.either(builder.sizes.product(site.x.dims.begin(), site.x.dims.end()),
                                                builder.sizes.product(other.dims.begin(), other.dims.end()))});
  y.magnitude = std::max(y.magnitude, other.magnitude);
  y.nonnegative = false;
  const ValueId ragged = builder.emit("If", {condition}, y).id;
  builder.withdraw_last_output();
  builder.set("then_branch", branches[0]);
  builder.set("else_branch", branches[1]);
  builder.emit("Reshape", {ragged, builder.indices({-1})}, y);
}

// How a Loop ends.
struct Trips {
  ValueId count;
  ValueId condition;
  int min = 0;
  int max = trips_max;
  bool body_stops_it = false;  // or tries to
};

Trips draw_trips(const Site& site, bool can_test_in_body) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const auto always = [&] { return builder.scalar(DType::boolean, 1); };
  Trips trips;
  if (builder.features.iterations_max != 0 && choices.one_in(2)) {
    trips.condition = choices.one_in(2) ? always() : fed_flag(site);
    trips.max = builder.features.iterations_max + 1;
    return trips;
  }
  trips.body_stops_it = can_test_in_body && choices.one_in(3);
  if (!trips.body_stops_it || choices.one_in(2)) {
    if (choices.one_in(2)) {
      trips.count = builder.varying_input(scalar_tensor(DType::int64, 0), 0, 0, trips_max);
    } else {
      trips.min = trips.max = choices.one_of({0, 1, 2, 2, 3});
      const bool is_negative = trips.max == 0 && !builder.features.own_kernels && choices.one_in(2);
      trips.count = builder.scalar(DType::int64, is_negative ? -1 : trips.max);
    }
  }
  // With a trip count alone, ONNX ignores the body's condition. Runtimes differ on that.
  if (trips.body_stops_it && trips.count && !builder.features.own_kernels && choices.one_in(3)) return trips;
  if (trips.body_stops_it || !choices.one_in(3)) {
    const bool may_be_false = choices.one_in(4);
    trips.condition = may_be_false ? draw_condition(site, 0) : always();
    if (may_be_false) trips.min = 0;
  }
  if (trips.body_stops_it) trips.min = std::min(trips.min, 1);
  return trips;
}

// A value that a Loop carries from one iteration to the next.
struct State {
  enum class Change : std::uint8_t { none, grows, shrinks };  // of the first axis

  Operand initial;
  Change change = Change::none;
  Operand inner;  // the body's input
};

State::Change draw_change(const Site& site, const Operand& initial) {
  if (initial.rank() == 0 || !site.choices.one_in(3)) return State::Change::none;
  if (site.choices.one_in(3)) return site.builder.allows("Slice") ? State::Change::shrinks : State::Change::none;
  return site.builder.allows("Concat") ? State::Change::grows : State::Change::none;
}

State enter_state(const Site& site, const Operand& initial, int trips) {
  Builder& builder = site.builder;
  State state{initial, draw_change(site, initial)};
  Operand inner{initial.dtype, initial.dims, std::max(initial.magnitude, 1.0), false, site.grower.may_round(), true};
  if (state.change == State::Change::shrinks) inner.dims[0] = builder.sizes.derived(0, initial.dims[0].max + 1);
  if (state.change == State::Change::grows) {
    inner.dims[0] = builder.sizes.derived(initial.dims[0].min, initial.dims[0].max * (trips + 1) + 1);
  }
  if (!builder.fits(inner)) {
    state.change = State::Change::none;
    inner.dims = initial.dims;
  }
  state.inner = builder.body_input(inner);
  return state;
}

double power(double base, int exponent) {
  double result = 1;
  for (; exponent > 0; --exponent) result *= base;
  return result;
}

// Writes the state's next value, in one node. A body is at most linear in its state, so if one iteration multiplies
// the state by `growth`, n of them multiply every value in the body by at most growth^n.
Operand leave_state(const Site& site, const State& state, int trips, double& growth) {
  Builder& builder = site.builder;
  const Operand& inner = state.inner;
  const double limit = magnitude_max(builder.has(DType::float16) ? DType::float16 : DType::float32);
  const auto can_follow = [&](const Operand& other) {
    return other.dtype == inner.dtype && same_dims(other.dims, inner.dims) &&
           std::max(builder.peak(), other.magnitude) * power(other.magnitude / inner.magnitude, trips) <= limit;
  };
  const bool resets = state.change == State::Change::none && site.choices.one_in(8);
  const Operand next = resets ? state.initial : builder.newest(can_follow).value_or(inner);
  growth = std::max(growth, next.magnitude / inner.magnitude);
  if (state.change == State::Change::none) return pass_on(site, next);

  Operand changed{next.dtype, next.dims, std::max(next.magnitude, inner.magnitude)};
  changed.dims[0] = builder.sizes.derived(0, inner.dims[0].max);
  if (state.change == State::Change::shrinks) {
    return builder.emit("Slice", {next.id, builder.indices({1}), builder.indices({1000})}, changed);
  }
  changed = builder.emit("Concat", {next.id, state.initial.id}, changed);
  builder.set("axis", std::int64_t{0});
  return changed;
}

// The condition for the next iteration. It takes a node only if `has_node`.
Operand next_condition(const Site& site, const Trips& trips, const Operand& iteration, const Operand& condition,
                       bool has_node) {
  Builder& builder = site.builder;
  if (!trips.body_stops_it) return has_node ? builder.emit("Identity", {condition.id}, condition) : condition;
  const ValueId last = builder.scalar(DType::int64, site.choices.between(0, trips_max - 1));
  return builder.emit("Less", {iteration.id, last}, condition.with(iteration.dims));
}

// What the Loop gives for a scan output, if the value has one shape in all iterations.
std::optional<Operand> stacked(Builder& builder, const Operand& value, const Trips& trips, int first_inner_symbol) {
  Operand result = value.with({builder.sizes.derived(trips.min, trips.max)});
  for (const Extent& dim : value.dims) {
    if (dim.symbol >= first_inner_symbol) return std::nullopt;
    // With no iteration, ONNX leaves these sizes open unless the body declares them.
    if (trips.min == 0 && !dim.is_fixed() && builder.features.own_kernels) return std::nullopt;
    result.dims.push_back(trips.min == 0 ? builder.sizes.derived(0, std::max(dim.max, 1)) : dim);
  }
  return builder.fits(result) ? std::optional(result) : std::nullopt;
}

void add_loop(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  if (site.room < 2 || builder.depth() == depth_max) return;
  const Trips trips = draw_trips(site, site.can_add(3, {"Less"}));
  const bool condition_node = trips.body_stops_it || (site.can_add(3, {"Identity"}) && choices.one_in(2));
  int spare = site.room - 2 - (condition_node ? 1 : 0);
  const std::optional<Operand> second = spare > 0 && choices.one_in(4) ? builder.pick({}) : std::nullopt;
  if (second) --spare;

  const int first_inner_symbol = builder.sizes.next_symbol();
  builder.open_body();
  // ONNX wants scalars here, but some exporters declare lists of one.
  const auto draw_dims = [&] { return Extents(!builder.features.own_kernels && choices.one_in(6) ? 1 : 0, Extent()); };
  const Operand iteration = builder.body_input({DType::int64, draw_dims(), static_cast<double>(trips.max + 1), true});
  const Operand condition = builder.body_input({DType::boolean, draw_dims()});
  std::vector<State> states;
  if (second) states.push_back(enter_state(site, *second, trips.max));
  states.push_back(enter_state(site, site.x, trips.max));
  site.grower.grow(draw_body_size(choices, spare));

  double growth = 1;
  std::vector<Operand> outputs(1);
  std::vector<Operand> results;
  ValueIds inputs{trips.count, trips.condition};
  for (const State& state : states) {
    outputs.push_back(leave_state(site, state, trips.max, growth));
    builder.excuse(outputs.back().id);
    inputs.push_back(state.initial.id);
    results.push_back(state.inner);
    if (state.change != State::Change::none) {
      results.back().dims[0] = builder.sizes.derived(state.inner.dims[0].min, state.inner.dims[0].max);
    }
  }
  for (const Operand& value : builder.unread()) {
    if (const auto result = stacked(builder, value, trips, first_inner_symbol)) {
      outputs.push_back(value);
      results.push_back(*result);
    }
  }
  outputs[0] = next_condition(site, trips, iteration, condition, condition_node);
  const double scale = power(growth, trips.max);
  builder.raise_peak(builder.peak() * scale);
  const GraphId body = builder.close_body(outputs);

  for (Operand& result : results) {
    result.magnitude *= scale;
    result.carried = builder.depth() > 0;
    &result == &results.front() ? builder.emit("Loop", inputs, result) : builder.add_output(result);
  }
  builder.set("body", body);
}

// No planner looks into its body, so all that the body captures is an operand of one node.
void add_scan(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  if (!site.can_add(2) || builder.depth() > 0) return;
  const Operand slice = x.with({x.dims.begin() + 1, x.dims.end()});
  const auto can_be_added = [&](const Operand& other) {
    const std::optional<Extents> dims = broadcast(slice.dims, other.dims);
    return other.dtype == x.dtype && dims && same_dims(*dims, slice.dims) &&
           x.magnitude + other.magnitude <= magnitude_max(x.dtype);
  };
  std::optional<Operand> captured = builder.newest(can_be_added);
  if (!builder.allows("Add")) captured.reset();

  builder.open_body();
  Operand result = builder.body_input(slice);
  result = captured ? builder.emit("Add", {result.id, captured->id},
                                   {x.dtype, slice.dims, x.magnitude + captured->magnitude})
                    : pass_on(site, result);
  const GraphId body = builder.close_body({&result, 1});
  builder.emit("Scan", {x.id}, result.with(x.dims));
  builder.set("body", body);
  builder.set("num_scan_inputs", std::int64_t{1});
  site.state("scan_input_directions", Integers{site.choices.between(0, 1)}, 0);
  site.state("scan_output_directions", Integers{site.choices.between(0, 1)}, 0);
}

}  // namespace

std::span<const Recipe> control_flow_recipes() {
  constexpr Want slices{.types = only(DType::float32) | integers, .rank_from = 1, .nonempty = true};
  static constexpr Recipe recipes[] = {
      {"If", Family::control_flow, 5, add_if, {}},
      {"If", Family::control_flow, 1, add_ragged_if, {}},
      {"Loop", Family::control_flow, 4, add_loop, {}},
      {"Scan", Family::long_tail, 3, add_scan, slices, 11, 24, 2},
  };
  return recipes;
}

}  // namespace fakenpu::generation
