#include "analysis/shown/weights.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "sim/graph/walk.h"
#include "sim/passes/inputs.h"
#include "sim/passes/prune.h"

namespace fakenpu::shown {
namespace {

constexpr std::size_t shown_bytes_max = 4096;

using ValueFlags = IdVector<ValueId, bool>;

class WeightHider {
 public:
  WeightHider(Model& model, const Program& folded)
      : model_(model),
        facts_(folded.facts),
        has_batch_norm_(has("BatchNormalization")),
        is_quantised_(has("QuantizeLinear")),
        is_scaled_(model.values.size()) {
    for (const NodeId id : folded.model.main().nodes) running_.insert(id);
    for (const Node& node : model.nodes) {
      const auto is_constant = [&](ValueId value) { return value && facts_[value].constant; };
      const bool scales = (node.is("Add") || node.is("Mul")) && std::ranges::any_of(node.inputs, is_constant);
      const bool may_go = node.is("Identity") || node.is("Dropout") || node.is("Cast");
      if (scales || may_go) for_each_read(node, [&](ValueId value) { is_scaled_[value] = true; });
    }
  }

  // Computed constants come first, since their operands may then be left without a reader.
  std::vector<ValueId> run() && {
    Graph& graph = model_.main();
    const ValueFlags is_plain = plain_constants();
    ValueFlags is_needed = looked_at();
    std::erase_if(graph.nodes, [&](NodeId id) {
      const ValueIds& outputs = model_.nodes[id].outputs;
      return outputs.size() == 1 && outputs[0] && is_plain[outputs[0]] && !is_needed[outputs[0]] && hide(outputs[0]);
    });
    prune(model_);
    is_needed = looked_at();
    std::erase_if(graph.initializers, [&](ValueId id) { return is_plain[id] && !is_needed[id] && hide(id); });
    return std::move(hidden_);
  }

 private:
  bool has(std::string_view op) const { return std::ranges::contains(model_.nodes, op, &Node::op); }

  // Those that follow from initializers alone. ONNX Runtime may know fewer shapes than we do, and fold less from them.
  ValueFlags plain_constants() const {
    ValueFlags is_plain(model_.values.size());
    for (const ValueId id : model_.main().initializers) is_plain[id] = facts_[id].constant;
    for (const NodeId id : model_.main().nodes) {
      bool reads_plain = true;
      for_each_read(model_.nodes[id], [&](ValueId value) { reads_plain = reads_plain && is_plain[value]; });
      for (const ValueId output : model_.nodes[id].outputs) {
        if (output) is_plain[output] = reads_plain && facts_[output].constant;
      }
    }
    return is_plain;
  }

  // A normalisation or a scale is fused into the weights before it, and float weights before a QuantizeLinear are
  // quantised.
  bool keeps_its_weights(const Node& node) const {
    if (node.op == "Gather" || node.op == "MatMulNBits" || node.op == "Attention") return true;
    if (is_quantised_) return false;
    if (node.is("Gemm") || node.is("ConvTranspose") || node.is("LSTM") || node.is("GRU")) return true;
    return !has_batch_norm_ && (node.is("MatMul") || (node.is("Conv") && !is_scaled_[node.outputs[0]]));
  }

  ValueFlags looked_at() const {
    ValueFlags flags(model_.values.size());
    for (const ValueId output : model_.main().outputs) flags[output] = true;
    for (const NodeId id : model_.main().nodes) {
      const Node& node = model_.nodes[id];
      if (!running_.contains(id) || !keeps_its_weights(node))
        for_each_read(node, [&](ValueId value) { flags[value] = true; });
    }
    return flags;
  }

  bool hide(ValueId id) {
    const Facts& facts = facts_[id];
    if (is_host_only(facts.dtype) || byte_size(facts.dtype, *facts.fixed_shape()) <= shown_bytes_max) return false;
    Value& value = model_.values[id];
    value = {.name = value.name, .dtype = facts.dtype};
    declare_fixed_sizes(value, facts);
    model_.main().inputs.push_back(id);
    hidden_.push_back(id);
    return true;
  }

  Model& model_;
  const ValueFacts& facts_;
  bool has_batch_norm_;
  bool is_quantised_;
  ValueFlags is_scaled_;
  std::set<NodeId> running_;
  std::vector<ValueId> hidden_;
};

}  // namespace

std::vector<ValueId> hide_weights(Model& model, const Program& folded) { return WeightHider(model, folded).run(); }

}  // namespace fakenpu::shown
