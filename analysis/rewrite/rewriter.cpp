#include "analysis/rewrite/rewriter.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <string_view>
#include <utility>

#include "analysis/rewrite/editor.h"
#include "drivers_fake/profile/support.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/expansions.h"
#include "sim/onnx/write/writer.h"
#include "sim/passes/fold.h"
#include "sim/passes/inputs.h"
#include "sim/passes/prune.h"

namespace fakenpu::rewrite {
namespace {

// What follows from a larger constant is left to the runtime's own folding, so that no weight is stored twice.
constexpr std::size_t folded_operand_bytes_max = 64;

const Expansions& known_expansions() {
  static constexpr std::pair<std::string_view, std::string_view> files[] = {
#include "rewrites.inc"
  };
  static const Expansions expansions = Expansions::parse(files[0].second).value();
  return expansions;
}

// A model of the node alone, with an input for each operand.
struct Call {
  Model model;
  std::vector<Facts> operands;
};

std::optional<Call> call_of(const Program& program, NodeId id) {
  Node node = program.model.nodes[id];
  const int opset = program.model.opset("");
  if (!known_expansions().cover(node, opset) || !bodies(node).empty()) return std::nullopt;
  Call call{.model = {.opsets = {{"", opset}}}};
  Graph& graph = call.model.main();
  for (ValueId& input : node.inputs) {
    if (!input) continue;
    Facts& facts = call.operands.emplace_back(program.facts[input]);
    if (facts.dtype == DType::undefined || is_host_only(facts.dtype)) return std::nullopt;
    // Symbols belong to the whole program.
    facts.elements.reset();
    for (std::size_t axis = 0; facts.dims && axis < facts.dims->size(); ++axis) (*facts.dims)[axis].product.reset();
    if (facts.value.bytes().size() > folded_operand_bytes_max) facts.value = {};
    Value value{.name = fmt::format("in{}", graph.inputs.size()), .dtype = facts.dtype};
    declare_fixed_sizes(value, facts);
    input = graph.inputs.emplace_back(call.model.values.add(std::move(value)));
  }
  for (ValueId& output : node.outputs) {
    if (!output) continue;
    output = call.model.values.add({.name = fmt::format("out{}", graph.outputs.size())});
    graph.outputs.push_back(output);
  }
  node.name.clear();
  graph.nodes.push_back(call.model.nodes.add(std::move(node)));
  return call;
}

std::vector<Model> flat_bodies(const Expansions& expansions, const std::optional<Call>& call) {
  std::vector<Model> models = call ? expansions.of(call->model) : std::vector<Model>();
  std::erase_if(models, [](const Model& model) { return model.graphs.size() > 1; });
  return models;
}

std::string key_of(const Call& call, const Profile& device, int depth) {
  std::string key = fmt::format("{} {} {}", depth, device.name, to_onnx_bytes(call.model));
  for (const Facts& facts : call.operands) {
    key += fmt::format("{} {} {}", to_string(facts), facts.constant, facts.value ? to_onnx_bytes(facts.value, "") : "");
  }
  return key;
}

std::optional<Program> fold_body(const Model& body, const Call& call, const Operators& operators) {
  Program program{.model = body};
  prune(program.model);
  Symbols symbols;
  if (!infer_and_fold(program, call.operands, symbols, /*fold=*/true, operators)) return std::nullopt;
  prune(program.model);
  return program;
}

// A rewrite may be for one rank only, and its results then show it.
bool has_results_of(const Program& folded, const Program& program, NodeId node) {
  auto result = folded.model.main().outputs.begin();
  return std::ranges::all_of(program.model.nodes[node].outputs, [&](ValueId output) {
    if (!output) return true;
    const Facts& wanted = program.facts[output];
    const Facts& got = folded.facts[*result++];
    const auto is_as_wanted = [](const Dim& a, const Dim& b) { return !a.is_fixed() || !b.is_fixed() || a == b; };
    const bool has_ranks = wanted.dims && got.dims;
    return got.dtype == wanted.dtype && (!has_ranks || std::ranges::equal(*wanted.dims, *got.dims, is_as_wanted));
  });
}

// The body with a Constant for each folded value that is known. The nodes behind any other one stay.
Model with_constants(const Model& body, const Program& folded) {
  Model model = body;
  IdVector<ValueId, bool> is_needed(body.values.size());
  for (const ValueId output : body.main().outputs) is_needed[output] = true;
  std::vector<NodeId> reversed;
  for (const NodeId id : body.main().nodes | std::views::reverse) {
    std::vector<ValueId> needed(std::from_range, body.nodes[id].outputs);
    std::erase_if(needed, [&](ValueId output) { return !output || !is_needed[output]; });
    if (std::ranges::all_of(needed, [&](ValueId output) { return bool(folded.facts[output].value); })) {
      for (const ValueId output : needed) {
        reversed.push_back(model.nodes.add(
            {.op = "Constant", .outputs = {output}, .attributes = {{"value", folded.facts[output].value}}}));
      }
    } else {
      reversed.push_back(id);
      for_each_read(body.nodes[id], [&](ValueId value) { is_needed[value] = true; });
    }
  }
  model.main().nodes.assign(reversed.rbegin(), reversed.rend());
  return model;
}

}  // namespace

const Piece* Rewriter::rewrite(const Program& program, NodeId node, const Profile& device, int depth) {
  const std::optional<Call> call = call_of(program, node);
  if (!call) return nullptr;
  const auto [entry, is_new] = pieces_.try_emplace(key_of(*call, device, depth));
  std::optional<Piece>& best = entry->second;
  if (!is_new) return best ? &*best : nullptr;
  for (const Model& body : flat_bodies(known_expansions(), call)) {
    const std::optional<Program> folded = fold_body(body, *call, operators_);
    if (!folded || !has_results_of(*folded, program, node)) continue;
    std::optional<Piece> piece = fit(body, *folded, device, depth);
    if (piece && (!best || piece->ops.size() < best->ops.size())) best = std::move(piece);
  }
  return best ? &*best : nullptr;
}

// Nothing if the device refuses a node of the body that cannot be rewritten in its turn.
std::optional<Piece> Rewriter::fit(const Model& body, const Program& folded, const Profile& device, int depth) {
  const std::vector<NodeId>& nodes = folded.model.main().nodes;
  const auto refusals = judge_nodes(device, {folded.model, folded.facts, nodes, {}});
  Editor editor(with_constants(body, folded));
  std::vector<std::string> ops;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!refusals[i]) {
      ops.push_back(folded.model.nodes[nodes[i]].op);
      continue;
    }
    const Piece* inner = depth > 0 ? rewrite(folded, nodes[i], device, depth - 1) : nullptr;
    if (inner == nullptr) return std::nullopt;
    editor.replace(nodes[i], inner->model);
    ops.append_range(inner->ops);
  }
  return Piece{std::move(editor).finish(), std::move(ops)};
}

std::optional<Model> function_body(const Program& program, NodeId node) {
  static const Expansions only_onnx = Expansions::parse("").value();
  std::vector<Model> models = flat_bodies(only_onnx, call_of(program, node));
  return models.empty() ? std::nullopt : std::optional(std::move(models[0]));
}

}  // namespace fakenpu::rewrite
