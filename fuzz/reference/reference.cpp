#include "fuzz/reference/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/base/fail.h"
#include "sim/ops/traits.h"

// If and Loop are written out again here on purpose: the reference shares nothing but kernels with what it judges.
namespace fakenpu {
namespace {

class Evaluation {
 public:
  Evaluation(const Model& model, const Options& options, const Operators& operators, Reference& reference)
      : model_(model),
        options_(options),
        operators_(operators),
        reference_(reference),
        values_(reference.values),
        turns_(reference.half.size()),
        has_overflowed_(reference.half.size()) {}

  // A node that fails leaves its outputs absent, and so in turn do those that read them. The rest goes on, since
  // the runtime may rightly have pruned the failing node.
  void run_graph(GraphId id) {
    const Graph& graph = model_.graphs[id];
    for (const ValueId value : graph.initializers) {
      if (!values_[value]) values_[value] = model_.values[value].initializer;
    }
    for (const NodeId node : graph.nodes) run_node(node);
  }

 private:
  using Tensors = std::vector<Tensor>;

  void set(ValueId value, Tensor&& tensor, bool random) {
    if (!value) return;
    if (const Tensor& last = values_[value]) {
      // Keeping every element of every iteration would make a long loop a memory blow-up.
      constexpr std::size_t kept_elements_max = 64;
      reference_.earlier_values.emplace_back(
          value, last.size() <= kept_elements_max ? last : Tensor(last.dtype(), last.shape(), nullptr));
    }
    values_[value] = std::move(tensor);
    reference_.random[value] = random;
  }

  void run_node(NodeId id) {
    const Node& node = model_.nodes[id];
    bool random = is_random(node) && !is_inference_dropout(node);
    bool has_inputs = true;
    SmallVector<const Tensor*, 4> inputs;
    for (const ValueId input : node.inputs) {
      inputs.push_back(input ? &values_[input] : nullptr);
      has_inputs &= !input || values_[input];
      random |= input && reference_.random[input];
    }
    for (const ValueId captured : node.captures) {
      inputs.push_back(&values_[captured]);
      has_inputs &= node.is_control_flow() || values_[captured];
      random |= reference_.random[captured];
    }

    // Nearly every node has one output and runs once, and so can be computed in its place.
    const bool in_place = node.outputs.size() == 1 && node.outputs[0] && !values_[node.outputs[0]];
    Tensors apart(in_place ? 0 : node.outputs.size());
    const std::span<Tensor> outputs = in_place ? std::span(&values_[node.outputs[0]], 1) : apart;
    const bool is_half = begin_turn(id);
    Result<> done;
    if (has_inputs && node.is_control_flow()) {
      done = node.is("If") ? run_if(node, outputs, random) : run_loop(node, outputs, random);
    } else if (has_inputs) {
      done = is_half ? compute_in_half(id, inputs, outputs) : compute(node, inputs, outputs);
    }
    if (!done) {
      reference_.failures.push_back({id, std::move(done.error())});
      std::ranges::fill(outputs, Tensor());
    }
    if (in_place) reference_.random[node.outputs[0]] = random;
    for (std::size_t i = 0; i < apart.size(); ++i) set(node.outputs[i], std::move(apart[i]), random);
  }

  Result<> compute(const Node& node, std::span<const Tensor* const> inputs, std::span<Tensor> outputs) const {
    return operators_.compute(
        {model_, node, inputs, outputs, std::max(options_.max_tensor_bytes, limits::tensor_bytes)});
  }

  // Whether the node is in half precision this time.
  bool begin_turn(NodeId id) {
    if (turns_.empty()) return false;
    ++turns_[id];
    const auto& [counted, turns] = reference_.half[id];
    const Node& node = model_.nodes[id];
    const bool has_scales = node.op.contains("QLinear") || node.op.ends_with("uantizeLinear");
    return !turns.empty() && turns[std::min(turns_[counted], turns.size()) - 1] && !has_scales;
  }

  Result<> compute_in_half(NodeId id, SmallVector<const Tensor*, 4> inputs, std::span<Tensor> outputs) {
    const Node& node = model_.nodes[id];
    Tensors rounded(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] == nullptr || is_index_operand(node, i) || reads_only_shapes(node)) continue;
      rounded[i] = in_half(*inputs[i], id);
      inputs[i] = &rounded[i];
    }
    FAKENPU_TRY(compute(node, inputs, outputs));
    for (Tensor& output : outputs) output = in_half(output, id);
    return {};
  }

  Tensor in_half(const Tensor& tensor, NodeId node) {
    if (tensor.dtype() != DType::float32) return tensor;
    Tensor result = tensor.clone();
    int infinities = 0;
    for (float& x : result.writable<float>()) {
      // Eleven binary digits, and none below 2^-24: a sum with 2^13 times its leading power of two has just those.
      const int exponent = std::bit_cast<int>(x) >> 23 & 0xff;
      const int kept = exponent < 127 - 14 ? 127 - 14 : exponent > 127 + 16 ? 127 + 16 : exponent;
      const auto large = std::bit_cast<float>((kept + 13) << 23);
      // The product overflows just where float16 does.
      const float size = (std::abs(x) + large - large) * 0x1p112F * 0x1p-112F;
      infinities |= size == INFINITY ? 1 : 0;
      const int nan_bits = exponent == 0xff ? -1 : 0;  // which stay as they are
      x = std::bit_cast<float>((std::bit_cast<int>(x) & nan_bits) |
                               (std::bit_cast<int>(std::copysign(size, x)) & ~nan_bits));
    }
    for (std::size_t i = 0; infinities != 0 && !has_overflowed_[node] && i < tensor.size(); ++i) {
      const float x = tensor.as<float>()[i];
      if (!std::isfinite(x) || !std::isinf(result.as<float>()[i])) continue;
      has_overflowed_[node] = true;
      reference_.overflows.emplace_back(node, x);
    }
    return result;
  }

  bool is_inference_dropout(const Node& node) const {
    if (!node.is("Dropout") || !node.input(2)) return false;
    const Tensor& training = values_[node.input(2)];
    return training.size() == 1 && training.integer(0) == 0;
  }

  static Result<std::int64_t> scalar(const Tensor& tensor) {
    if (tensor.size() != 1) return fail(Status::invalid_input, "a condition or trip count is no scalar");
    return tensor.integer(0);
  }

  Result<const Graph*> body(const Node& node, const char* name, std::size_t inputs, std::size_t outputs) const {
    const GraphId id = node.attribute_or(name, GraphId());
    if (id && model_.graphs[id].inputs.size() == inputs && model_.graphs[id].outputs.size() == outputs)
      return &model_.graphs[id];
    return fail(Status::invalid_input, "{} does not match its node", name);
  }

  Result<> run_if(const Node& node, std::span<Tensor> outputs, bool& random) {
    if (!node.input(0)) return fail(Status::invalid_input, "no condition");
    FAKENPU_LET(condition, scalar(values_[node.input(0)]));
    const char* name = condition != 0 ? "then_branch" : "else_branch";
    FAKENPU_LET(branch, body(node, name, 0, outputs.size()));
    run_graph(*node.attribute<GraphId>(name));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = values_[branch->outputs[i]];
      random |= reference_.random[branch->outputs[i]];
    }
    return {};
  }

  Result<> run_loop(const Node& node, std::span<Tensor> outputs, bool& random) {
    const std::size_t carried = std::max<std::size_t>(node.inputs.size(), 2) - 2;
    FAKENPU_LET(graph, body(node, "body", 2 + carried, 1 + outputs.size()));
    if (outputs.size() < carried) return fail(Status::invalid_input, "a state has no output");
    FAKENPU_LET(trips, node.input(0) ? scalar(values_[node.input(0)]) : INT64_MAX);
    FAKENPU_LET(condition, node.input(1) ? scalar(values_[node.input(1)]) : 1);
    const bool heeds_condition = node.input(1) || !node.input(0);
    for (std::size_t i = 0; i < carried; ++i) outputs[i] = node.input(2 + i) ? values_[node.input(2 + i)] : Tensor();

    const auto as_declared = [&](ValueId input) {
      const auto& dims = model_.values[input].dims;
      return dims && dims->size() == 1 ? Shape{1} : Shape();
    };
    std::vector<Tensors> slices(outputs.size());
    for (std::int64_t trip = 0; trip < trips && (condition != 0 || !heeds_condition); ++trip) {
      if (++iterations_ > options_.max_loop_iterations) return fail(Status::timeout, "too many loop iterations");
      set(graph->inputs[0], Tensor::of_integers(DType::int64, as_declared(graph->inputs[0]), {trip}), false);
      set(graph->inputs[1], Tensor::of_integers(DType::boolean, as_declared(graph->inputs[1]), {condition}), random);
      for (std::size_t i = 0; i < carried; ++i) set(graph->inputs[2 + i], Tensor(outputs[i]), random);
      run_graph(*node.attribute<GraphId>("body"));

      if (!std::ranges::all_of(graph->outputs, [&](ValueId value) { return bool(values_[value]); })) {
        std::ranges::fill(outputs, Tensor());
        return {};
      }
      for (const ValueId value : graph->outputs) random |= reference_.random[value];
      FAKENPU_LET(again, scalar(values_[graph->outputs[0]]));
      condition = again;
      for (std::size_t i = 0; i < carried; ++i) {
        const Tensor& next = values_[graph->outputs[1 + i]];
        const bool fills_optional = outputs[i].dtype() == DType::optional && next.dtype() != DType::optional;
        outputs[i] = fills_optional ? Tensor::of_items(DType::optional, {next}) : next;
      }
      for (std::size_t i = carried; i < outputs.size(); ++i) slices[i].push_back(values_[graph->outputs[1 + i]]);
    }
    for (std::size_t i = 0; i < carried; ++i) {
      const DType due = model_.values[graph->outputs[1 + i]].dtype;
      if (outputs[i].dtype() != DType::optional || due == DType::optional || due == DType::undefined) continue;
      if (outputs[i].items().empty()) return fail(Status::invalid_input, "a state is an empty optional");
      outputs[i] = Tensor(outputs[i].items()[0]);
    }
    for (std::size_t i = carried; i < outputs.size(); ++i) {
      FAKENPU_LET(stacked, stack(slices[i], model_.values[graph->outputs[1 + i]]));
      outputs[i] = std::move(stacked);
    }
    return {};
  }

  static Result<Tensor> stack(const Tensors& slices, const Value& declared) {
    Shape shape{std::ssize(slices)};
    if (slices.empty()) {
      if (declared.dtype == DType::undefined) return fail(Status::invalid_input, "a stacked output has no type");
      for (const DeclaredDim& dim : declared.dims.value_or(std::vector<DeclaredDim>()))
        shape.push_back(dim.size.value_or(0));
      return Tensor::allocate(declared.dtype, shape);
    }
    for (const std::int64_t size : slices[0].shape()) shape.push_back(size);
    FAKENPU_LET(stacked, Tensor::allocate(slices[0].dtype(), shape));
    std::size_t next = 0;
    for (const Tensor& slice : slices) {
      if (slice.shape() != slices[0].shape() || slice.dtype() != slices[0].dtype()) {
        return fail(Status::invalid_input, "a stacked output changes shape");
      }
      if (bits_of(slice.dtype()) < 8) {
        for (std::size_t i = 0; i < slice.size(); ++i) stacked.set_integer(next++, slice.integer(i));
      } else {
        for (const std::byte byte : slice.bytes()) stacked.writable_bytes()[next++] = byte;
      }
    }
    if (stacked.dtype() != DType::string) return stacked;
    std::vector<std::string> strings;
    for (const Tensor& slice : slices) strings.append_range(slice.strings());
    return Tensor::of_strings(shape, std::move(strings));
  }

  const Model& model_;
  const Options& options_;
  const Operators& operators_;
  Reference& reference_;
  IdVector<ValueId, Tensor>& values_;
  IdVector<NodeId, std::size_t> turns_;  // begun so far; empty if no node is in half precision
  IdVector<NodeId, bool> has_overflowed_;
  std::int64_t iterations_ = 0;
};

std::optional<std::string> bind_inputs(const Model& model, const std::vector<Input>& inputs,
                                       IdVector<ValueId, Tensor>& values) {
  std::size_t bound = 0;
  std::vector<std::pair<std::string_view, std::int64_t>> symbols;
  for (const ValueId id : model.main().inputs) {
    const Value& declared = model.values[id];
    const auto given = std::ranges::find(inputs, declared.name, &Input::name);
    bound += given != inputs.end() ? 1 : 0;
    const Tensor& tensor = values[id] = given != inputs.end() ? given->tensor : declared.initializer;
    if (tensor.dtype() != declared.dtype) return fmt::format("\"{}\" is missing or of the wrong type", declared.name);
    if (!declared.dims) continue;
    if (tensor.rank() != declared.dims->size()) return fmt::format("\"{}\" has the wrong rank", declared.name);
    for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
      const DeclaredDim& dim = (*declared.dims)[axis];
      const std::int64_t size = tensor.shape()[axis];
      const auto clashes = [&](const auto& seen) { return seen.first == dim.symbol && seen.second != size; };
      if (dim.size ? *dim.size != size : std::ranges::any_of(symbols, clashes)) {
        return fmt::format("\"{}\" has the wrong size on axis {}", declared.name, axis);
      }
      if (!dim.size && !dim.symbol.empty()) symbols.emplace_back(dim.symbol, size);
    }
  }
  if (bound != inputs.size()) return "an input is unknown or repeated";
  return std::nullopt;
}

}  // namespace

Reference run_reference(const Model& model, const std::vector<Input>& inputs, const Options& options,
                        const Operators& operators, HalfNodes half) {
  Reference reference{.half = std::move(half)};
  reference.values.resize(model.values.size());
  reference.random.resize(model.values.size());
  reference.misfit = bind_inputs(model, inputs, reference.values);
  if (!reference.misfit) Evaluation(model, options, operators, reference).run_graph(main_graph);
  return reference;
}

}  // namespace fakenpu
