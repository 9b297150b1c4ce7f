#include "fuzz/generate/builder.h"

#include <charconv>
#include <utility>

#include "scenarios/format/seeded.h"
#include "sim/graph/walk.h"

namespace fakenpu::generation {
namespace {

DType draw_dtype(Choices& choices, const Features& features, Types types) {
  if ((types & only(features.float_type)) != 0 && !choices.one_in(8)) return features.float_type;
  if ((types & only(DType::float32)) != 0 && choices.one_in(4)) return DType::float32;
  const auto allowed = list_of(types);
  return choices.element(allowed);
}

Attribute constant_attribute(Tensor tensor, bool as_numbers) {
  if (as_numbers && tensor.rank() <= 1 && tensor.size() > 0 && tensor.dtype() == DType::int64) {
    if (tensor.rank() == 0) return {"value_int", tensor.integer(0)};
    return {"value_ints", std::vector<std::int64_t>(std::from_range, tensor.as<std::int64_t>())};
  }
  if (as_numbers && tensor.rank() <= 1 && tensor.size() > 0 && tensor.dtype() == DType::float32) {
    if (tensor.rank() == 0) return {"value_float", tensor.as<float>()[0]};
    return {"value_floats", std::vector<float>(std::from_range, tensor.as<float>())};
  }
  return {"value", std::move(tensor)};
}

void append_numbered(std::string& name, char letter, std::size_t number) {
  char text[24] = {letter};
  std::ranges::for_each(text, std::to_chars(text + 1, std::end(text), number).ptr, [&](char next) { name += next; });
}

}  // namespace

Builder::Builder(Choices& source, const Features& case_features, Scenario& scenario)
    : choices(source),
      features(case_features),
      sizes(source, case_features),
      scenario_(scenario),
      model_(scenario.model) {
  const auto nodes = static_cast<std::size_t>(features.nodes);
  model_.opsets = {{"", features.opset}};
  model_.nodes.reserve(nodes);
  model_.values.reserve(2 * nodes + 8);
  model_.main().name = "g";
  model_.main().nodes.reserve(nodes);
  entries_.reserve(2 * nodes + 8);
  visible_.reserve(nodes + 8);
  scopes_.push_back({main_graph});
  scenario.runs.resize(features.runs);
  for (Run& run : scenario.runs) run.inputs.reserve(4);
  if (features.nested_names) {
    name_suffix_ = choices.one_of<std::string_view>({"/x", "/x", ":0", ".1", "_b", "a"});
    longest_name_first_ = choices.one_in(2);
  }
}

bool Builder::fits(const Operand& result) const {
  const int room = allows_large_ ? 3 * features.large_elements : features.elements_max;
  return result.rank() <= rank_max && result.magnitude <= magnitude_max(result.dtype) && has(result.dtype) &&
         elements_max(result.dims) <= room;
}

std::size_t Builder::largest_tensor() const {
  std::int64_t bits = 0;
  for (const Entry& entry : entries_)
    bits = std::max(bits, elements_max(entry.operand.dims) * bits_of(entry.operand.dtype));
  return static_cast<std::size_t>((bits + 7) / 8);
}

std::size_t Builder::position_among_last(std::size_t count) {
  return visible_.empty() ? 0 : visible_.size() - 1 - choices.below(std::min(count, visible_.size()));
}

std::size_t Builder::first_position() {
  const auto branches = static_cast<std::size_t>(features.branch_count);
  switch (features.form) {
    case Form::chain:
      return position_among_last(choices.one_in(8) ? 4 : 1);
    case Form::branches:
      if (choices.one_in(5)) return position_among_last(branches + 1);
      return visible_.size() - std::min(branches, visible_.size());
    case Form::local:
      return position_among_last(8);
    default:
      return position_among_last(visible_.size());
  }
}

std::size_t Builder::partner_position() {
  return position_among_last(features.form == Form::wide ? visible_.size() : features.form == Form::local ? 8 : 5);
}

std::optional<Operand> Builder::pick(const Want& want) {
  const auto accepts = [&](const Operand& operand) { return want.accepts(operand); };
  if (features.constant_operands && choices.one_in(6)) {
    if (choices.one_in(2)) constant(features.float_type, {choices.between(1, 3)});
    if (auto found = shared_constant(accepts)) return found;
  }
  return search(visible_, first_position(), accepts);
}

std::string_view Builder::producer_op(ValueId value) const {
  const NodeId producer = entries_[value].producer;
  return producer ? std::string_view(model_.nodes[producer].op) : std::string_view();
}

const Tensor* Builder::constant_of(ValueId value) const {
  const Tensor& tensor = model_.values[value].initializer;
  return tensor && !entries_[value].is_fed ? &tensor : nullptr;
}

void Builder::name(ValueId value, char role) {
  std::string& name = model_.values[value].name;
  if (!features.nested_names) return append_numbered(name, role, value.index());
  constexpr std::size_t family_size = 6;
  append_numbered(name, 'v', value.index() / family_size);
  const std::size_t rank = value.index() % family_size;
  for (std::size_t left = longest_name_first_ ? family_size - 1 - rank : rank; left > 0; --left) name += name_suffix_;
}

ValueId Builder::add_value(char role, const Operand& kind) {
  const ValueId id = model_.values.add_default();
  name(id, role);
  entries_.add({kind});
  entries_[id].operand.id = id;
  entries_[id].is_large = features.large_elements > 0 && elements_max(kind.dims) > 4 * features.elements_max;
  large_values_left_ -= entries_[id].is_large ? 1 : 0;
  return id;
}

ValueId Builder::add_input(const Operand& kind) {
  const ValueId id = add_value('x', kind);
  model_.values[id].dtype = kind.dtype;
  model_.values[id].dims = sizes.declare(kind.dims);
  model_.main().inputs.push_back(id);
  entries_[id].is_fed = true;
  return id;
}

void Builder::feed(int run, ValueId input, Tensor tensor, std::optional<std::uint64_t> seed) {
  scenario_.runs[run].inputs.push_back({model_.values[input].name, std::move(tensor), seed});
}

Operand Builder::input(const Want& want) {
  const DType dtype = draw_dtype(choices, features, want.types & features.types);
  const std::size_t rank =
      std::clamp<std::size_t>(choices.one_of({1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 4, 5, 0}) + (want.channels ? 1 : 0),
                              want.rank_from, want.rank_to);
  Extents dims = want.channels ? sizes.draw_batch(rank) : sizes.draw(rank, want.nonempty);
  if (want.features) dims.back() = Extent::fixed(choices.one_of({1, 2, 3, 4, 4}));
  if (allows_large_ && rank > (want.features ? 1 : 0) && !std::exchange(has_large_input_, true))
    sizes.enlarge(dims, want, features.large_elements);
  return input(dtype, dims, want.nonnegative ? Fill::positive : Fill::distinct);
}

Operand Builder::input(DType dtype, const Extents& dims, Fill fill) {
  const ValueId id =
      add_input({dtype, dims, filled_magnitude(dtype, features.whole_numbers, fill), fill == Fill::positive});
  for (int run = 0; run < features.runs; ++run) {
    const Shape shape = sizes.shape_in_run(dims, run);
    const std::uint64_t seed = choices.seed();
    const bool may_be_zero = features.zeros && fill == Fill::distinct;
    const Fill run_fill = may_be_zero ? choices.one_of({fill, Fill::half_zero, Fill::half_zero, Fill::zero}) : fill;
    // Seeded values lie too close together for the eighths that other kernels compute exactly.
    if (dtype == DType::float32 && run_fill == Fill::distinct && !features.own_kernels) {
      feed(run, id, seeded_tensor(dtype, shape, seed), seed);
    } else {
      feed(run, id, filled_tensor(dtype, shape, seed, run_fill, features.whole_numbers));
    }
  }
  return offer_input(id);
}

Operand Builder::input_within(DType dtype, const Extents& dims, double low, double high) {
  const ValueId id = add_input({dtype, dims, std::max(-low, high), low >= 0});
  for (int run = 0; run < features.runs; ++run)
    feed(run, id, ranged_tensor(dtype, sizes.shape_in_run(dims, run), choices.seed(), low, high));
  return offer_input(id);
}

Operand Builder::offer_input(ValueId id) {
  const Operand& input = entries_[id].operand;
  if (features.bounds && input.rank() > 0 && (features.point_bounds || !choices.one_in(8)))
    sizes.append_bounds(scenario_.options.bounds, model_.values[id].name, input.dims);
  visible_.push_back(id);
  return input;
}

ValueId Builder::varying_input(const Tensor& tensor, std::size_t at, int min, int max) {
  const ValueId id = add_input({tensor.dtype(), extents_of(tensor.shape())});
  for (int run = 0; run < features.runs; ++run) {
    Tensor fed = tensor.clone();
    fed.set_integer(at, choices.between(min, max));
    feed(run, id, std::move(fed));
  }
  return id;
}

ValueId Builder::add_initializer(const Operand& kind, Tensor tensor, bool overridable) {
  const ValueId id = overridable ? add_input(kind) : add_value('c', kind);
  model_.values[id].initializer = std::move(tensor);
  const bool in_body = !overridable && depth() > 0 && choices.one_in(2);
  (in_body ? open_graph() : model_.main()).initializers.push_back(id);
  return id;
}

Operand Builder::constant(DType dtype, const Shape& shape, Fill fill) {
  const auto draw = [&] { return filled_tensor(dtype, shape, choices.seed(), fill, features.whole_numbers); };
  const bool overridable = features.overridable && choices.one_in(2);
  const ValueId id = add_initializer(
      {dtype, extents_of(shape), filled_magnitude(dtype, features.whole_numbers, fill), fill == Fill::positive}, draw(),
      overridable);
  for (int run = 0; overridable && run < features.runs; ++run) {
    if (choices.one_in(2)) feed(run, id, draw());
  }
  constants_.push_back(id);
  return entries_[id].operand;
}

ValueId Builder::literal(Tensor tensor) {
  const Operand kind{tensor.dtype(), extents_of(tensor.shape())};
  return add_initializer(kind, std::move(tensor), /*overridable=*/false);
}

ValueId Builder::indices(const Indices& values) {
  Tensor tensor = index_tensor(values);
  if (!features.fed_indices || !choices.one_in(3)) return literal(std::move(tensor));
  const Operand kind{DType::int64, extents_of(tensor.shape())};
  const bool has_default = choices.one_in(2);
  const ValueId id = has_default ? add_initializer(kind, tensor, /*overridable=*/true) : add_input(kind);
  for (int run = 0; run < features.runs; ++run) {
    if (!has_default || choices.one_in(2)) feed(run, id, tensor);
  }
  return id;
}

std::int64_t Builder::spell_axis(std::size_t axis, std::size_t rank) {
  return static_cast<std::int64_t>(axis) - (choices.one_in(4) ? static_cast<std::int64_t>(rank) : 0);
}

Operand Builder::emit(std::string_view op, const ValueIds& inputs, const Operand& result) {
  open_graph().nodes.push_back(model_.nodes.add_default());
  Node& node = last_node();
  if (const std::size_t dot = op.rfind('.'); dot != std::string_view::npos) {
    node.domain = op.substr(0, dot);
    op.remove_prefix(dot + 1);
    if (model_.opset(node.domain) == 0) model_.opsets.push_back({node.domain, 1});
  }
  node.op.append(op);
  if (features.named_nodes && !choices.one_in(4)) append_numbered(node.name, 'n', model_.nodes.size());
  node.inputs = inputs;
  while (!node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
  return add_output(result);
}

Operand Builder::add_output(const Operand& result) {
  const ValueId id = add_value('t', result);
  Entry& entry = entries_[id];
  entry.producer = NodeId(model_.nodes.size() - 1);
  for (const ValueId input : last_node().inputs) {
    if (!input) continue;
    entries_[input].read = true;
    entry.operand.rounded |= entries_[input].operand.rounded;
    entry.operand.carried |= entries_[input].operand.carried;
  }
  last_node().outputs.push_back(id);
  visible_.push_back(id);
  raise_peak(result.magnitude);
  return entry.operand;
}

void Builder::rewire(NodeId id, const ValueIds& inputs) {
  model_.nodes[id].inputs = inputs;
  for (const ValueId input : inputs) {
    if (input) entries_[input].read = true;
  }
  std::rotate(model_.nodes.begin() + id.index(), model_.nodes.begin() + id.index() + 1, model_.nodes.end());
  for (std::size_t moved = id.index(); moved < model_.nodes.size(); ++moved) {
    for (const ValueId output : model_.nodes[NodeId(moved)].outputs) {
      if (output) entries_[output].producer = NodeId(moved);
    }
  }
}

void Builder::promote_literal() {
  std::vector<ValueId>& initializers = model_.main().initializers;
  if (initializers.empty() || depth() > 0) return;
  const auto place = initializers.end() - 1 -
                     static_cast<std::ptrdiff_t>(choices.below(std::min<std::size_t>(initializers.size(), 6)));
  const ValueId id = *place;
  if (entries_[id].is_fed || !entries_[id].read || bits_of(entries_[id].operand.dtype) < 8) return;
  initializers.erase(place);
  Node node{.op = "Constant",
            .outputs = {id},
            .attributes = {
                constant_attribute(std::exchange(model_.values[id].initializer, {}),
                                   features.opset >= 12 && features.traits.operators.empty() && choices.one_in(2))}};
  entries_[id].producer = model_.nodes.add(std::move(node));
  promoted_.push_back(entries_[id].producer);
}

void Builder::set(std::string_view attribute, Attribute::Data data) {
  last_node().attributes.push_back({std::string(attribute), std::move(data)});
}

// Sizes are declared only where they are the same in every run.
void Builder::declare(ValueId value, bool with_sizes) {
  Value& declared = model_.values[value];
  if (declared.dims || is_container(declared.dtype)) return;
  const Operand& operand = entries_[value].operand;
  declared.dtype = operand.dtype;
  declared.dims.emplace(operand.rank());
  for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
    const Extent& dim = operand.dims[axis];
    if (dim.is_fixed() && (with_sizes || declared.initializer)) (*declared.dims)[axis].size = dim.min;
  }
}

Operand Builder::contain_last(DType container) {
  const ValueId id = visible_.back();
  withdraw_last_output();
  declare(id, /*with_sizes=*/true);
  Value& declared = model_.values[id];
  declared.parts = {{.dtype = declared.dtype, .dims = std::exchange(declared.dims, {})}};
  declared.dtype = container;
  return entries_[id].operand;
}

void Builder::open_body() {
  const GraphId graph = model_.graphs.add_default();
  append_numbered(model_.graphs[graph].name, 'g', graph.index());
  scopes_.push_back({graph, visible_.size(), constants_.size()});
}

Operand Builder::body_input(const Operand& kind) {
  const ValueId id = add_value('b', kind);
  declare(id, /*with_sizes=*/true);
  open_graph().inputs.push_back(id);
  visible_.push_back(id);
  raise_peak(kind.magnitude);
  return entries_[id].operand;
}

GraphId Builder::close_body(std::span<const Operand> outputs) {
  for (const Operand& output : outputs) {
    declare(output.id, /*with_sizes=*/true);
    open_graph().outputs.push_back(output.id);
  }
  const Scope closed = scopes_.back();
  scopes_.pop_back();
  visible_.resize(closed.first_visible);
  constants_.resize(closed.first_constant);
  raise_peak(closed.peak);
  return closed.graph;
}

std::vector<Operand> Builder::unread() const {
  std::vector<Operand> found;
  for (std::size_t at = visible_.size(); at > scopes_.back().first_visible; --at) {
    const Entry& entry = entries_[visible_[at - 1]];
    if (entry.producer && !entry.read) found.push_back(entry.operand);
  }
  return found;
}

void Builder::add_odd_outputs(std::vector<ValueId>& outputs) {
  if (choices.one_in(4)) outputs.push_back(constant(DType::float32, {2}).id);  // that no node reads
  for (const std::vector<ValueId>* values : {&model_.main().inputs, &model_.main().initializers}) {
    if (values->empty() || choices.one_in(2)) continue;
    const ValueId value = choices.element(*values);
    if (std::ranges::find(outputs, value) == outputs.end()) outputs.push_back(value);
  }
  if (!features.own_kernels && choices.one_in(3)) outputs.push_back(ValueId(choices.element(outputs)));
}

std::vector<Operand> Builder::finish() {
  model_.main().nodes.insert_range(model_.main().nodes.begin(), promoted_);
  std::vector<ValueId>& outputs = model_.main().outputs;
  outputs.reserve(8);
  for (const ValueId value : visible_) {
    const Entry& entry = entries_[value];
    if (!entry.producer) continue;
    const bool wanted = entry.read ? features.inner_outputs && choices.one_in(entry.sealed ? 8 : 4)
                                   : !features.dead_nodes || choices.one_in(2);
    if (wanted) outputs.push_back(value);
  }
  if (outputs.empty()) outputs.push_back(choices.element(visible_));
  if (features.odd_outputs) add_odd_outputs(outputs);
  choices.shuffle(outputs);
  if (model_.graphs.size() > 1) link_captures(model_);

  std::vector<Operand> operands;
  operands.reserve(outputs.size());
  const bool with_sizes = !choices.one_in(4);
  for (const ValueId output : outputs) {
    declare(output, with_sizes);
    operands.push_back(entries_[output].operand);
  }
  return operands;
}

}  // namespace fakenpu::generation
