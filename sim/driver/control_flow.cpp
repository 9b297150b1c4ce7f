#include "sim/driver/control_flow.h"

#include <algorithm>

#include "sim/base/fail.h"
#include "sim/graph/declared.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

bool if_is_well_formed(const Model& model, const Node& node) {
  const auto fits = [&](GraphId branch) {
    return branch && model.graphs[branch].inputs.empty() && model.graphs[branch].outputs.size() == node.outputs.size();
  };
  return node.inputs.size() == 1 && node.input(0) && fits(branch_of(node, true)) && fits(branch_of(node, false));
}

bool loop_is_well_formed(const Model& model, const Node& node) {
  if (!body_of(node)) return false;
  const Graph& body = model.graphs[body_of(node)];
  for (std::size_t i = 2; i < node.inputs.size(); ++i) {
    if (!node.inputs[i]) return false;
  }
  return body.inputs.size() == std::max<std::size_t>(node.inputs.size(), 2) &&
         body.outputs.size() == node.outputs.size() + 1 && body.outputs.size() + 1 >= body.inputs.size();
}

Result<Tensor> stack(const std::vector<Tensor>& slices, const Value& declared) {
  if (slices.empty()) {
    if (declared.dtype == DType::undefined)
      return fail(Status::invalid_input, "\"{}\" has no declared type", declared.name);
    return Tensor::allocate(declared.dtype, empty_stack_shape(declared));
  }
  Shape shape = slices[0].shape();
  shape.insert(shape.begin(), std::ssize(slices));
  FAKENPU_LET(stacked, Tensor::allocate(slices[0].dtype(), shape));
  for (std::size_t i = 0; i < slices.size(); ++i) {
    const Tensor& slice = slices[i];
    if (slice.shape() != slices[0].shape() || slice.dtype() != stacked.dtype()) {
      return fail(Status::invalid_input, "\"{}\" is {} in iteration {}, but {} in the first", declared.name,
                  to_string(slice.shape()), i, to_string(slices[0].shape()));
    }
    if (bits_of(slice.dtype()) >= 8) {
      std::ranges::copy(slice.bytes(), stacked.writable_bytes().data() + i * slice.bytes().size());
    } else {
      for (std::size_t j = 0; j < slice.size(); ++j) stacked.set_integer(i * slice.size() + j, slice.integer(j));
    }
  }
  if (stacked.dtype() != DType::string) return stacked;
  std::vector<std::string> strings;
  for (const Tensor& slice : slices) strings.append_range(slice.strings());
  return Tensor::of_strings(shape, std::move(strings));
}

// A state that starts as an optional stays one inside the loop, though the body may give just the item.
void keep_optional(const Tensor& before, Tensor& state) {
  if (before.dtype() == DType::optional && state.dtype() != DType::optional)
    state = Tensor::of_items(DType::optional, {state.clone()});
}

}  // namespace

Result<> check_control_flow(const Model& model, NodeId node) {
  const Node& checked = model.nodes[node];
  if (checked.is("If") ? if_is_well_formed(model, checked) : loop_is_well_formed(model, checked)) return {};
  return fail(Status::invalid_model, "{}: its inputs and outputs do not match those of its body",
              describe(model, node));
}

GraphId branch_of(const Node& if_node, bool condition) {
  return if_node.attribute_or(condition ? "then_branch" : "else_branch", GraphId());
}

GraphId body_of(const Node& loop) { return loop.attribute_or("body", GraphId()); }

Shape loop_input_shape(const Value& body_input) {
  return body_input.dims && body_input.dims->size() == 1 ? Shape{1} : Shape();
}

Shape empty_stack_shape(const Value& body_output) {
  Shape shape{0};
  if (!body_output.dims) return shape;
  for (const DeclaredDim& dim : *body_output.dims) shape.push_back(dim.size.value_or(0));
  return shape;
}

Result<> Steering::steer(NodeId node) {
  const ValueIds& outputs = model_.nodes[node].outputs;
  FAKENPU_LET(results, model_.nodes[node].is("If") ? run_if(node) : run_loop(node));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) write(outputs[i], std::move(results[i]));
  }
  return {};
}

Result<std::int64_t> Steering::scalar(NodeId node, const Tensor& tensor, const char* role) const {
  if (tensor.size() == 1) return tensor.integer(0);
  return fail(Status::invalid_input, "{}: its {} has {} elements, expected 1", describe(model_, node), role,
              tensor.size());
}

Result<std::vector<Tensor>> Steering::run_body(const Node& node, GraphId body, std::vector<Tensor> inputs) {
  const Graph& graph = model_.graphs[body];
  for (std::size_t i = 0; i < inputs.size(); ++i) write(graph.inputs[i], std::move(inputs[i]));
  FAKENPU_TRY(run_graph(body));
  std::vector<Tensor> results;
  results.reserve(graph.outputs.size());
  for (const ValueId output : graph.outputs) results.push_back(read(output));

  for (const ValueId input : graph.inputs) write(input, {});
  for (const ValueId output : graph.outputs) {
    if (!std::ranges::binary_search(node.captures, output)) write(output, {});
  }
  return results;
}

Result<std::vector<Tensor>> Steering::run_if(NodeId id) {
  const Node& node = model_.nodes[id];
  FAKENPU_LET(condition, scalar(id, read(node.input(0)), "condition"));
  return run_body(node, branch_of(node, condition != 0), {});
}

Result<std::vector<Tensor>> Steering::run_loop(NodeId id) {
  const Node& node = model_.nodes[id];
  const GraphId body = body_of(node);
  FAKENPU_LET(trips, node.input(0) ? scalar(id, read(node.input(0)), "trip count") : INT64_MAX);
  FAKENPU_LET(condition, node.input(1) ? scalar(id, read(node.input(1)), "condition") : 1);
  std::vector<Tensor> state;
  for (std::size_t i = 2; i < node.inputs.size(); ++i) state.push_back(read(node.inputs[i]));
  const std::size_t state_size = state.size();
  std::vector<std::vector<Tensor>> slices(node.outputs.size() - state_size);

  const Shape counter_shape = loop_input_shape(model_.values[model_.graphs[body].inputs[0]]);
  const Shape condition_shape = loop_input_shape(model_.values[model_.graphs[body].inputs[1]]);

  // Given a trip count and no condition, ONNX ignores the body's condition.
  const bool counts_only = node.input(0) && !node.input(1);
  for (std::int64_t trip = 0; trip < trips && (counts_only || condition != 0); ++trip) {
    if (++iterations_ > iterations_max_) {
      return fail(Status::timeout, "{}: past the limit of {} loop iterations", describe(model_, id), iterations_max_);
    }
    state.insert(state.begin(), {Tensor::of_integers(DType::int64, counter_shape, {trip}),
                                 Tensor::of_integers(DType::boolean, condition_shape, {condition})});
    FAKENPU_LET(results, run_body(node, body, std::move(state)));
    FAKENPU_LET(goes_on, scalar(id, results[0], "body's condition"));
    condition = goes_on;
    for (std::size_t i = 0; i < slices.size(); ++i) slices[i].push_back(std::move(results[1 + state_size + i]));
    results.erase(results.begin());
    results.resize(state_size);
    state = std::move(results);
    for (std::size_t i = 0; i < state_size; ++i) keep_optional(read(node.inputs[2 + i]), state[i]);
  }

  for (std::size_t i = 0; i < state_size; ++i) {
    const Value& declared = model_.values[model_.graphs[body].outputs[1 + i]];
    if (state[i].dtype() != DType::optional || !declares_no_optional(declared)) continue;
    if (state[i].size() == 0)
      return fail(Status::invalid_input, "{}: state {} is an empty optional", describe(model_, id), i);
    state[i] = Tensor(state[i].items()[0]);
  }
  for (std::size_t i = 0; i < slices.size(); ++i) {
    auto stacked = stack(slices[i], model_.values[model_.graphs[body].outputs[1 + state_size + i]]);
    if (!stacked) return fail(stacked.error().status, "{}: {}", describe(model_, id), stacked.error().message);
    state.push_back(std::move(*stacked));
  }
  return state;
}

}  // namespace fakenpu
