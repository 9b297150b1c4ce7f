#include "analysis/explain/model_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string_view>

#include "analysis/explain/wording.h"
#include "analysis/rewrite/editor.h"
#include "analysis/rewrite/narrowing.h"
#include "drivers_fake/profile/support.h"
#include "sim/graph/walk.h"

namespace fakenpu::explainer {
namespace {

// ONNX Runtime may have fused a refused node away, and then it needs no change.
std::set<std::string_view> kept_off(std::size_t device, const Explanation& explanation) {
  std::set<std::string_view> names;
  for (const Explanation::Cause& cause : explanation.causes) {
    if (cause.device != device) continue;
    for (const std::size_t node : cause.nodes) names.insert(explanation.nodes[node].name);
  }
  for (const Explanation::Node& node : explanation.expanded) names.insert(node.name);
  return names;
}

// In order: those that the device refuses, and each DequantizeLinear of a constant that one of them reads.
std::vector<NodeId> nodes_in_the_way(const Scenario& scenario, const Program& written, const Profile& device,
                                     const std::set<std::string_view>& names) {
  const Model& model = written.model;
  std::vector<NodeId> nodes = model.main().nodes;
  const auto refusals =
      judge_nodes(device, {model, written.facts, nodes, written.quantised_groups}, scenario.options.host_cpu);
  const IdVector<ValueId, NodeId> writers = producers(model);
  IdVector<NodeId, bool> is_in_the_way(model.nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    // Nothing in the place of a node gets past `stops_at`.
    if (!refusals[i] || refusals[i]->rule == "stops_at" || !names.contains(label(model, nodes[i]))) continue;
    is_in_the_way[nodes[i]] = true;
    for_each_read(model.nodes[nodes[i]], [&](ValueId value) {
      const NodeId writer = writers[value];
      if (writer && model.nodes[writer].is("DequantizeLinear") && written.facts[model.nodes[writer].inputs[0]].constant)
        is_in_the_way[writer] = true;
    });
  }
  // The passes make copies of some nodes.
  std::erase_if(nodes, [&](NodeId id) { return !is_in_the_way[id] || id.index() >= scenario.model.nodes.size(); });
  return nodes;
}

std::string rewrite_words(const Model& model, const ModelChange& change) {
  std::vector<std::string> ops;
  for (const auto& [node, piece] : change.rewritten) {
    for (const std::string& part : piece->ops) {
      if (!std::ranges::contains(ops, part)) ops.push_back(part);
    }
  }
  const std::size_t count = change.rewritten.size();
  return fmt::format("rewrite {}{} {}", model.nodes[change.rewritten[0].first].op,
                     count > 1 ? fmt::format(" ({} nodes)", count) : "",
                     ops.empty() ? "so that it folds into a constant" : "with " + listed(ops));
}

}  // namespace

std::vector<ModelChange> find_model_changes(const Scenario& scenario, const Program& written,
                                            const Explanation& explanation, rewrite::Rewriter& rewriter) {
  std::map<std::pair<std::string, bool>, ModelChange> by_op;  // and by whether it becomes a constant
  std::set<NodeId> narrowed;
  std::set<NodeId> rewritten;
  for (const DeviceId device : explanation.planning->claims.ranking) {
    if (!explanation.devices[device.index()].accelerates) continue;
    const Profile& profile = scenario.devices[device.index()];
    for (const NodeId id : nodes_in_the_way(scenario, written, profile, kept_off(device.index(), explanation))) {
      if (rewritten.contains(id)) continue;
      if (rewrite::has_wide_indices(written, id)) {
        narrowed.insert(id);
      } else if (const rewrite::Piece* piece = rewriter.rewrite(written, id, profile)) {
        by_op[{written.model.nodes[id].op, piece->ops.empty()}].rewritten.emplace_back(id, piece);
        rewritten.insert(id);
      }
    }
  }

  std::vector<ModelChange> changes;
  for (auto& [op, change] : by_op) {
    change.words = rewrite_words(written.model, change);
    changes.push_back(std::move(change));
  }
  std::ranges::stable_sort(changes, std::greater(), [](const ModelChange& change) { return change.rewritten.size(); });
  if (narrowed.empty()) return changes;
  ModelChange narrowing{.words =
                            fmt::format("narrow the int64 indices of {} to int32", counted(narrowed.size(), "node"))};
  std::ranges::copy_if(written.model.main().nodes, std::back_inserter(narrowing.narrowed),
                       [&](NodeId id) { return narrowed.contains(id); });
  changes.insert(changes.begin(), std::move(narrowing));
  return changes;
}

std::optional<ModelChange> with_retyped_inputs(ModelChange narrowing, const Model& model, const Program& written) {
  narrowing.retyped = rewrite::index_inputs(written, model, narrowing.narrowed);
  if (narrowing.retyped.empty()) return std::nullopt;
  std::vector<std::string> names;
  for (const ValueId input : narrowing.retyped) names.push_back('"' + model.values[input].name + '"');
  narrowing.words += fmt::format(", and feed {} as int32", listed(names));
  return narrowing;
}

Model changed_model(const Model& model, const Program& written, std::span<const ModelChange* const> changes) {
  rewrite::Editor editor(model);
  for (const ModelChange* change : changes) {
    for (const auto& [node, piece] : change->rewritten) editor.replace(node, piece->model);
    if (!change->narrowed.empty()) rewrite::narrow_indices(editor, written, change->narrowed, change->retyped);
  }
  return std::move(editor).finish();
}

}  // namespace fakenpu::explainer
