#include "fuzz/targets/ort/triggers.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "fuzz/targets/ort/setup.h"
#include "fuzz/targets/ort/trigger_edits.h"
#include "sim/graph/walk.h"
#include "sim/passes/fold.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

using ValueFlags = IdVector<ValueId, bool>;
using Ops = std::initializer_list<std::string_view>;

const Ops reshapes{"Reshape", "Squeeze", "Unsqueeze"};

bool is_any(const Node& node, Ops ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return node.is(op); });
}

void set_outputs(const Node& node, ValueFlags& flags, bool flag) {
  for (const ValueId output : node.outputs) {
    if (output) flags[output] = flag;
  }
}

// The values that these operators make, and all that is computed from them.
ValueFlags behind(const Model& model, Ops ops) {
  ValueFlags flags(model.values.size());
  for (const NodeId id : nested_nodes(model)) {
    bool is_behind = is_any(model.nodes[id], ops);
    for_each_read(model.nodes[id], [&](ValueId value) { is_behind |= flags[value]; });
    set_outputs(model.nodes[id], flags, is_behind);
  }
  return flags;
}

// What the optimiser can fold: all that we can, and more, since it trusts the shapes that a model declares.
class Folding {
 public:
  explicit Folding(const Model& model)
      : model_(model),
        facts_(folded_facts(model)),
        has_fixed_operands_(model.values.size()),
        is_folded_(model.values.size()) {
    for (const NodeId id : nested_nodes(model)) {
      const Node& node = model.nodes[id];
      bool reads_fixed = true;
      bool reads_constants = true;
      for_each_read(node, [&](ValueId value) {
        reads_fixed &= may_be_fixed(value);
        reads_constants &= may_be_constant(value);
      });
      set_outputs(node, has_fixed_operands_, reads_fixed);
      set_outputs(node, is_folded_, reads_constants || (reads_fixed && is_any(node, {"Shape", "Size"})));
    }
  }

  bool may_be_constant(ValueId value) const {
    // We know no facts of a branch that is never taken, or that we have folded whole.
    return is_folded_[value] || facts_[value].constant ||
           (model_.values[value].initializer && !std::ranges::contains(model_.main().inputs, value));
  }
  bool is_constant_if(const Node& node) const { return node.is("If") && may_be_constant(node.inputs[0]); }

  // ONNX Runtime keeps the elements of such a constant outside the graph.
  bool may_be_large_constant(ValueId value) const {
    constexpr std::size_t large_bytes = 128;
    if (!value || !may_be_constant(value)) return false;
    const Tensor& elements = model_.values[value].initializer ? model_.values[value].initializer : facts_[value].value;
    return !elements || elements.bytes().size() >= large_bytes;  // we leave large constants uncomputed
  }

  bool may_be_fixed(ValueId value) const {
    const auto& dims = model_.values[value].dims;
    const auto has_size = [](const DeclaredDim& dim) { return dim.size.has_value(); };
    return has_fixed_operands_[value] || facts_[value].is_fixed() || (dims && std::ranges::all_of(*dims, has_size));
  }

  bool may_be_empty(ValueId value) const {
    return !facts_[value].dims || std::ranges::contains(*facts_[value].dims, 0, &Dim::min);
  }

  bool may_be_vector(ValueId value) const { return !facts_[value].dims || facts_[value].dims->size() == 1; }

 private:
  static ValueFacts folded_facts(const Model& model) {
    Symbols symbols;
    Program program{.model = model};
    const auto inputs = input_facts(model, "", symbols);
    if (inputs && infer_and_fold(program, *inputs, symbols, true, BuiltinOperators())) return std::move(program.facts);
    return ValueFacts(model.values.size());
  }

  const Model& model_;
  ValueFacts facts_;
  ValueFlags has_fixed_operands_;
  ValueFlags is_folded_;
};

std::ptrdiff_t device_memories(const Scenario& scenario) {
  return std::ranges::count(devices_in_order(scenario), true, &Profile::device_memory);
}

bool has_type(const Model& model, DType dtype) {
  return std::ranges::contains(model.values, dtype, &Value::dtype) ||
         std::ranges::any_of(model.nodes, [&](const Node& node) {
           return node.attribute_or<std::int64_t>("to", 0) == static_cast<int>(dtype);
         });
}

bool has_control_flow(const Model& model) { return model.graphs.size() > 1; }

bool has_capturing_node(const Model& model) {
  return std::ranges::any_of(model.nodes, [](const Node& node) { return !node.captures.empty(); });
}

// Whether the input has two readers or, `through_nodes` that the optimiser may remove, reaches a value that has.
bool reaches_shared_value(const Model& model, ValueId input, bool through_nodes) {
  ValueFlags is_reached(model.values.size());
  IdVector<ValueId, int> readers(model.values.size());
  is_reached[input] = true;
  for (const NodeId id : nested_nodes(model)) {
    const Node& node = model.nodes[id];
    bool reads_it = false;
    for_each_read(node, [&](ValueId value) {
      // ONNX Runtime copies a DequantizeLinear for each node that reads it.
      if (is_reached[value]) readers[value] += node.is("DequantizeLinear") ? 2 : 1;
      reads_it |= is_reached[value];
    });
    set_outputs(node, is_reached, reads_it && through_nodes);
  }
  return std::ranges::any_of(readers, [](int count) { return count >= 2; });
}

bool is_overridden(const Scenario& scenario, ValueId input) {
  const Value& value = scenario.model.values[input];
  const auto gives_it = [&](const Run& run) { return std::ranges::contains(run.inputs, value.name, &Input::name); };
  return value.initializer && std::ranges::any_of(scenario.runs, gives_it);
}

bool overrides_shared_initializer(const Scenario& scenario) {
  return device_memories(scenario) > 0 && std::ranges::any_of(scenario.model.main().inputs, [&](ValueId input) {
           return is_overridden(scenario, input) && reaches_shared_value(scenario.model, input, scenario.optimize);
         });
}

bool overrides_after_reload(const Scenario& scenario) {
  return scenario.reload != Reload::never && std::ranges::any_of(scenario.model.main().inputs, [&](ValueId input) {
           return is_overridden(scenario, input);
         });
}

bool reloads_body(const Scenario& scenario) {
  return scenario.reload != Reload::never && has_control_flow(scenario.model);
}

bool reloads_capturing_node(const Scenario& scenario) {
  return scenario.reload != Reload::never && has_capturing_node(scenario.model);
}

bool later_device_wants_channels_last(const Scenario& scenario) {
  return std::ranges::contains(devices_in_order(scenario) | std::views::drop(1), Layout::nhwc, &Profile::layout);
}

bool reloads_after_later_layout(const Scenario& scenario) {
  return scenario.reload != Reload::never && later_device_wants_channels_last(scenario);
}

bool has_body_and_later_layout(const Scenario& scenario) {
  return has_control_flow(scenario.model) && later_device_wants_channels_last(scenario);
}

bool wants_channels_last(const Scenario& scenario) {
  return std::ranges::contains(devices_in_order(scenario), Layout::nhwc, &Profile::layout);
}

template <NodeTest is_it>
bool has_node_and_layout(const Scenario& scenario) {
  return wants_channels_last(scenario) && std::ranges::any_of(scenario.model.nodes, is_it);
}

bool is_resize_with_axes(const Node& node) {
  return node.is("Resize") && node.attribute<std::vector<std::int64_t>>("axes") != nullptr;
}

bool has_empty_constant_operand(const Model& model) {
  const Folding folding(model);
  const auto may_be_empty_constant = [&](ValueId value) {
    return (folding.may_be_constant(value) || model.values[value].initializer) && folding.may_be_empty(value);
  };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return is_any(node, {"Add", "Sub", "Mul", "Div"}) && std::ranges::any_of(node.inputs, may_be_empty_constant);
  });
}

bool reloads_empty_default(const Scenario& scenario) {
  const Model& model = scenario.model;
  const auto has_empty_default = [&](ValueId input) {
    return model.values[input].initializer && model.values[input].initializer.size() == 0;
  };
  return scenario.reload != Reload::never && std::ranges::any_of(model.main().inputs, has_empty_default);
}

bool has_large_constant_in_constant_if(const Model& model) {
  const Folding folding(model);
  const auto is_large = [&](ValueId value) { return folding.may_be_large_constant(value); };
  const auto makes_one = [&](NodeId id) { return std::ranges::any_of(model.nodes[id].outputs, is_large); };
  const auto holds_one = [&](GraphId body) {
    return std::ranges::any_of(model.graphs[body].initializers, is_large) ||
           std::ranges::any_of(nested_nodes(model, body), makes_one);
  };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return folding.is_constant_if(node) && std::ranges::any_of(bodies(node), holds_one);
  });
}

bool has_outer_weights(const Model& model) {
  const Folding folding(model);
  const auto is_large = [&](ValueId value) { return folding.may_be_large_constant(value); };
  const auto is_layer = [&](NodeId id) { return is_any(model.nodes[id], {"BatchNormalization", "Conv"}); };
  const auto holds_layer = [&](GraphId body) { return std::ranges::any_of(nested_nodes(model, body), is_layer); };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.captures, is_large) && std::ranges::any_of(bodies(node), holds_layer);
  });
}

bool has_capturing_constant_if(const Model& model) {
  const Folding folding(model);
  return std::ranges::any_of(model.nodes,
                             [&](const Node& node) { return folding.is_constant_if(node) && !node.captures.empty(); });
}

bool has_nested_constant_if(const Model& model) {
  const Folding folding(model);
  return std::ranges::any_of(nested_nodes(model), [&](NodeId id) {
    return folding.is_constant_if(model.nodes[id]) && !std::ranges::contains(model.main().nodes, id);
  });
}

bool has_constant_optional(const Model& model) {
  const Folding folding(model);
  return std::ranges::any_of(
      model.nodes, [&](const Node& node) { return node.is("Optional") && folding.may_be_constant(node.outputs[0]); });
}

bool has_omitted_output(const Model& model) {
  return std::ranges::any_of(model.nodes,
                             [](const Node& node) { return std::ranges::contains(node.outputs, ValueId()); });
}

// An inlined branch may end in a Transpose.
ValueFlags behind_transposes(const Model& model) { return behind(model, {"Transpose", "If"}); }

template <NodeTest is_it>
bool has_transposed(const Model& model) {
  const ValueFlags transposed = behind_transposes(model);
  return std::ranges::any_of(model.nodes, [&](const Node& node) { return is_it(node) && transposed[node.inputs[0]]; });
}

bool has_transposed_matrix_by_vector(const Model& model) {
  const Folding folding(model);
  const ValueFlags transposed = behind_transposes(model);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return node.is("MatMul") && transposed[node.inputs[0]] && folding.may_be_vector(node.inputs[1]);
  });
}

bool has_behind(const Model& model, std::string_view op, std::string_view earlier_op) {
  const ValueFlags flags = behind(model, {earlier_op});
  return std::ranges::any_of(model.nodes, [&](const Node& node) { return node.is(op) && flags[node.inputs[0]]; });
}

bool has_computed_reshape(const Model& model) {
  const IdVector<ValueId, NodeId> producer = producers(model);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return is_any(node, reshapes) && node.input(1) && producer[node.inputs[1]];
  });
}

bool has_empty_reshapes(const Model& model) {
  const Folding folding(model);
  const ValueFlags reshaped = behind(model, reshapes);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return is_any(node, reshapes) && reshaped[node.inputs[0]] && folding.may_be_fixed(node.outputs[0]) &&
           folding.may_be_empty(node.outputs[0]);
  });
}

bool has_empty_reshape_and_layout(const Scenario& scenario) {
  const Folding folding(scenario.model);
  return wants_channels_last(scenario) && std::ranges::any_of(scenario.model.nodes, [&](const Node& node) {
           return is_any(node, reshapes) && folding.may_be_empty(node.outputs[0]);
         });
}

bool has_gemm_and_identity_transpose(const Model& model) {
  const auto is_identity = [](const Node& node) {
    const auto* perm = node.attribute<std::vector<std::int64_t>>("perm");
    return node.is("Transpose") && perm != nullptr && *perm == std::vector<std::int64_t>{0, 1};
  };
  const auto is_product = [](const Node& node) { return is_any(node, {"Gemm", "MatMul"}); };
  return std::ranges::any_of(model.nodes, is_identity) && std::ranges::any_of(model.nodes, is_product);
}

bool has_dequantize_without_zero_point(const Model& model) {
  return std::ranges::any_of(model.nodes,
                             [](const Node& node) { return node.is("DequantizeLinear") && !node.input(2); });
}

bool has_default_perm_and_channel_scales(const Scenario& scenario) {
  const Model& model = scenario.model;
  const auto may_have_several_scales = [&](const Node& node) {
    return node.op.ends_with("uantizeLinear") && node.input(1) && model.values[node.inputs[1]].initializer.size() != 1;
  };
  return (scenario.optimize || wants_channels_last(scenario)) && std::ranges::any_of(model.nodes, has_default_perm) &&
         std::ranges::any_of(model.nodes, may_have_several_scales);
}

bool has_cast_before_bool(const Model& model) {
  const ValueFlags cast = behind(model, {"Cast", "CastLike"});
  return std::ranges::any_of(model.nodes,
                             [&](const Node& node) { return may_cast_to_bool(node) && cast[node.inputs[0]]; });
}

bool has_attention_scores(const Model& model) {
  return std::ranges::any_of(
      model.nodes, [](const Node& node) { return node.is("Attention") && node.outputs.size() > 3 && node.outputs[3]; });
}

bool has_op(const Model& model, std::string_view op) { return std::ranges::contains(model.nodes, op, &Node::op); }

bool has_half_default_or_cast(const Model& model) {
  const auto is_half = [](const Value& value) { return value.initializer.dtype() == DType::float16; };
  return std::ranges::any_of(model.main().inputs, [&](ValueId input) { return is_half(model.values[input]); }) ||
         (has_op(model, "CastLike") && (has_type(model, DType::float16) || std::ranges::any_of(model.values, is_half)));
}

bool has_where_and_dequantize(const Model& model) {
  return has_op(model, "Where") && has_op(model, "DequantizeLinear");
}

bool is_cubic_resize(const Node& node) {
  return node.is("Resize") && node.attribute_or<std::string>("mode", "") == "cubic";
}

bool has_gelu_of_empty_sum(const Model& model) {
  const Folding folding(model);
  const ValueFlags summed = behind(model, {"Add"});
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    return node.op.ends_with("Gelu") && summed[node.inputs[0]] && folding.may_be_empty(node.inputs[0]);
  });
}

bool has_pool_indices_and_quantize(const Model& model) {
  const auto gives_indices = [](const Node& node) { return node.is("MaxPool") && node.outputs.size() > 1; };
  return has_op(model, "QuantizeLinear") && std::ranges::any_of(model.nodes, gives_indices);
}

bool has_half_quantize(const Model& model) {
  return std::ranges::any_of(model.nodes, [&](const Node& node) { return is_half_quantize(model, node); });
}

bool has_counted_padding(const Model& model) {
  return model.opset("") >= 19 && std::ranges::any_of(model.nodes, counts_padding);
}

bool has_counted_overhang(const Model& model) {
  return std::ranges::any_of(model.nodes, [](const Node& node) {
    return counts_padding(node) && node.attribute_or<std::int64_t>("ceil_mode", 0) != 0;
  });
}

// ONNX defines it as a function, and the CPU lacks a kernel for some type besides float16.
bool may_be_inlined(const Node& node) {
  return node.op.ends_with("Gelu") || is_any(node, {"AffineGrid", "Bernoulli", "CastLike", "CenterCropPad",
                                                    "GroupNormalization", "HardSwish", "Mish", "Swish"});
}

bool may_be_inlined_in_half(const Node& node) {
  return may_be_inlined(node) ||
         is_any(node, {"Elu", "HardSigmoid", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp",
                       "ReduceSumSquare", "Selu", "Softplus", "Softsign", "ThresholdedRelu"});
}

bool has_function(const Model& model) { return std::ranges::any_of(model.nodes, inlining_test(model)); }

bool holds_nibbles(const Value& value) {
  return bits_of(value.initializer ? value.initializer.dtype() : value.dtype) == 4;
}

bool has_nibbles_and_device_memory(const Scenario& scenario) {
  return device_memories(scenario) > 0 && std::ranges::any_of(scenario.model.values, holds_nibbles);
}

bool quantizes_to_nibbles(const Model& model) {
  const IdVector<ValueId, NodeId> producer = producers(model);
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    if (!node.is("QuantizeLinear")) return false;
    const ValueId zero_point = node.input(2);
    if (!zero_point) return bits_of(dtype_numbered(node.attribute_or<std::int64_t>("output_dtype", 0))) == 4;
    const Tensor* constant =
        producer[zero_point] ? model.nodes[producer[zero_point]].attribute<Tensor>("value") : nullptr;
    return constant != nullptr ? bits_of(constant->dtype()) == 4 : holds_nibbles(model.values[zero_point]);
  });
}

bool has_shared_resize_target_and_layout(const Scenario& scenario) {
  return wants_channels_last(scenario) && !shared_resize_targets(scenario.model).empty();
}

bool stacks_strings(const Model& model) {
  const auto is_text = [&](ValueId value) { return model.values[value].dtype == DType::string; };
  return std::ranges::any_of(model.nodes, [&](const Node& node) {
    if (!node.is("Loop") || bodies(node).empty()) return false;
    const Graph& body = model.graphs[bodies(node).front()];
    return !body.inputs.empty() &&
           std::ranges::any_of(body.outputs | std::views::drop(body.inputs.size() - 1), is_text);
  });
}

template <bool (*Has)(const Model&)>
bool in_model(const Scenario& scenario) {
  return Has(scenario.model);
}

constexpr Trigger triggers[] = {
    {"two_device_memories", [](const Scenario& scenario) { return device_memories(scenario) >= 2; },
     with_one_device_memory},
    {"control_flow", in_model<has_control_flow>, without_control_flow, keep_devices_to_one_graph},
    {"captured_value", in_model<has_capturing_node>, without_control_flow, leave_capturing_nodes},
    {"overridden_initializer", overrides_shared_initializer, without_overridden_defaults},
    {"overridden_after_reload", overrides_after_reload, without_overridden_defaults},
    {"reload", [](const Scenario& scenario) { return scenario.reload != Reload::never; }, without_reload},
    {"reloaded_body", reloads_body, without_reload},
    {"reloaded_capture", reloads_capturing_node, without_reload},
    {"reloaded_after_later_layout", reloads_after_later_layout, without_reload},
    {"body_and_later_layout", has_body_and_later_layout, without_control_flow},
    {"pad_with_axes_and_layout", has_node_and_layout<is_pad_with_axes>, with_shielded_pads},
    {"blocks_and_layout", has_node_and_layout<has_blocked_scales>, with_shielded_blocks},
    {"size_of_shape", [](const Scenario& scenario) { return !sizes_of_shapes(scenario.model).empty(); },
     with_opaque_shapes},
    {"attention_scores", in_model<has_attention_scores>, with_fixed_sizes},
    {"returned_iteration_number",
     [](const Scenario& scenario) { return !bodies_returning_iteration_number(scenario.model).empty(); },
     with_copied_iteration_numbers},
    {"empty_constant_operand", in_model<has_empty_constant_operand>},
    {"reloaded_empty_default", reloads_empty_default},
    // If constants are not folded the If stays, and a device may not take the nodes in its branches.
    {"large_constant_in_constant_if", in_model<has_large_constant_in_constant_if>, without_control_flow},
    {"capturing_constant_if", in_model<has_capturing_constant_if>, without_control_flow},
    {"nested_constant_if", in_model<has_nested_constant_if>, without_control_flow},
    {"shape_of_cast", [](const Scenario& scenario) { return has_behind(scenario.model, "Shape", "Cast"); }},
    {"omitted_output", in_model<has_omitted_output>, without_omitted_outputs},
    {"constant_optional", in_model<has_constant_optional>},
    {"transposed_pad_with_axes", in_model<has_transposed<is_pad_with_axes>>},
    {"transposed_resize_with_axes", in_model<has_transposed<is_resize_with_axes>>},
    {"resize_with_axes_and_layout", has_node_and_layout<is_resize_with_axes>},
    {"transposed_blocks", in_model<has_transposed<has_blocked_scales>>},
    {"transposed_matrix_by_vector", in_model<has_transposed_matrix_by_vector>},
    {"outer_weights", in_model<has_outer_weights>},
    {"computed_reshape", in_model<has_computed_reshape>},
    {"empty_reshapes", in_model<has_empty_reshapes>},
    {"empty_reshape_and_layout", has_empty_reshape_and_layout},
    {"padded_max_pool", [](const Scenario& scenario) { return has_behind(scenario.model, "MaxPool", "Pad"); }},
    {"padded_average_pool", [](const Scenario& scenario) { return has_behind(scenario.model, "AveragePool", "Pad"); }},
    {"default_perm_and_channel_scales", has_default_perm_and_channel_scales, with_stated_perms},
    {"gemm_and_identity_transpose", in_model<has_gemm_and_identity_transpose>},
    {"cast_before_bool", in_model<has_cast_before_bool>, with_shielded_bool_casts},
    {"half_default_or_cast", in_model<has_half_default_or_cast>},
    {"where_and_dequantize", in_model<has_where_and_dequantize>},
    {"transposed_cubic_resize", in_model<has_transposed<is_cubic_resize>>},
    {"cubic_resize_and_layout", has_node_and_layout<is_cubic_resize>},
    {"gelu_of_empty_sum", in_model<has_gelu_of_empty_sum>},
    {"pool_indices_and_quantize", in_model<has_pool_indices_and_quantize>},
    {"sequence_map", [](const Scenario& scenario) { return has_op(scenario.model, "SequenceMap"); },
     without_control_flow},
    {"half_quantize", in_model<has_half_quantize>, with_float32_quantizers},
    {"counted_padding", in_model<has_counted_padding>, without_counted_padding},
    {"counted_overhang", in_model<has_counted_overhang>, without_counted_padding},
    {"float64", [](const Scenario& scenario) { return has_type(scenario.model, DType::float64); }},
    {"function", in_model<has_function>, without_functions},
    {"nibbles_and_device_memory", has_nibbles_and_device_memory, without_device_memory},
    {"computed_nibbles", in_model<quantizes_to_nibbles>, with_kept_nibbles},
    {"stacked_strings", in_model<stacks_strings>, without_control_flow},
    {"shared_resize_target_and_layout", has_shared_resize_target_and_layout, with_own_resize_targets},
    {"dequantize_without_zero_point", in_model<has_dequantize_without_zero_point>},
};

}  // namespace

std::span<const Trigger> ort_triggers() { return triggers; }

bool is_pad_with_axes(const Node& node) { return node.is("Pad") && node.input(3); }

bool may_cast_to_bool(const Node& node) {
  return node.is("CastLike") ||
         (node.is("Cast") && node.attribute_or<std::int64_t>("to", 0) == static_cast<int>(DType::boolean));
}

bool has_default_perm(const Node& node) {
  return node.is("Transpose") && node.attribute<std::vector<std::int64_t>>("perm") == nullptr;
}

bool has_blocked_scales(const Node& node) {
  return is_any(node, {"QuantizeLinear", "DequantizeLinear"}) && node.attribute_or<std::int64_t>("block_size", 0) != 0;
}

bool is_half_quantize(const Model& model, const Node& node) {
  if (!node.is("QuantizeLinear")) return false;
  const Value& scale = model.values[node.inputs[1]];
  const bool is_computed = !scale.initializer && scale.dtype == DType::undefined;
  return scale.dtype == DType::float16 || scale.initializer.dtype() == DType::float16 ||
         (is_computed && has_type(model, DType::float16));
}

NodeTest inlining_test(const Model& model) {
  return has_type(model, DType::float16) ? may_be_inlined_in_half : may_be_inlined;
}

bool counts_padding(const Node& node) {
  return node.is("AveragePool") && node.attribute_or<std::int64_t>("count_include_pad", 0) != 0;
}

std::vector<NodeOperand> shared_resize_targets(const Model& model) {
  ValueFlags is_shared(model.values.size());
  for (const Graph& graph : model.graphs) {
    for (const ValueId output : graph.outputs) is_shared[output] = true;
  }
  for (const Node& node : model.nodes) {
    for (const ValueId captured : node.captures) is_shared[captured] = true;
  }
  const Folding folding(model);
  std::vector<NodeOperand> targets;
  for (const NodeId id : nested_nodes(model)) {
    for (const std::size_t operand : {2, 3}) {
      const ValueId target = model.nodes[id].is("Resize") ? model.nodes[id].input(operand) : ValueId();
      if (target && is_shared[target] && folding.may_be_constant(target)) targets.push_back({id, operand});
    }
  }
  return targets;
}

std::vector<NodeId> sizes_of_shapes(const Model& model) {
  const ValueFlags from_shape = behind(model, {"Shape"});
  const IdVector<ValueId, NodeId> producer = producers(model);
  std::vector<NodeId> sizes = nested_nodes(model);
  std::erase_if(sizes, [&](NodeId id) {
    const Node& node = model.nodes[id];
    if (!node.is("Size") || !from_shape[node.inputs[0]]) return true;
    // The operators through which ONNX follows the elements of a shape.
    return !is_any(model.nodes[producer[node.inputs[0]]],
                   {"Shape", "Add", "Cast", "Concat", "Gather", "Mul", "Size", "Slice", "Squeeze", "Sub", "Unsqueeze"});
  });
  return sizes;
}

std::vector<GraphId> bodies_returning_iteration_number(const Model& model) {
  std::vector<GraphId> found;
  for (const Node& node : model.nodes) {
    const GraphId id = node.is("Loop") ? node.attribute_or("body", GraphId()) : GraphId();
    if (!id || model.graphs[id].inputs.empty()) continue;
    if (std::ranges::contains(model.graphs[id].outputs, model.graphs[id].inputs[0])) found.push_back(id);
  }
  return found;
}

}  // namespace fakenpu
