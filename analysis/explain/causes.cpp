#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analysis/explain/analysis.h"
#include "analysis/explain/wording.h"
#include "drivers_fake/profile/support.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu::explainer {
namespace {

using Origins = IdVector<ValueId, ValueId>;

// Fixing the inputs of these would not fix their outputs.
bool is_sized_by_data(const Node& node) {
  return node.is("NonZero") || node.is("Unique") || node.is("Compress") || node.is("NonMaxSuppression");
}

bool is_shape_arithmetic(const Facts& facts) { return facts.elements || (facts.is_fixed() && facts.dims->size() <= 1); }

// For each value whose shape is not as `wanted`, where that starts. The trail also leads through Shape and the
// arithmetic on its result.
Origins trace_origins(const Program& program, Shapes wanted) {
  const Model& model = program.model;
  const auto is_dynamic = [&](ValueId value) {
    return !(wanted == Shapes::fixed ? program.facts[value].is_fixed() : program.facts[value].is_bounded());
  };
  Origins origins(model.values.size());
  std::vector<bool> holds_sizes(model.values.size());
  for (const ValueId value : model.values.ids()) {
    if (is_dynamic(value)) origins[value] = value;
  }
  for (const NodeId id : nested_nodes(model)) {
    const Node& node = model.nodes[id];
    ValueId origin;
    bool sizes = reads_only_shapes(node);
    for_each_read(node, [&](ValueId value) {
      if (!origin) origin = origins[value];
      sizes = sizes || holds_sizes[value.index()];
    });
    if (!origin || is_sized_by_data(node)) continue;
    for (const ValueId output : node.outputs) {
      if (!output) continue;
      holds_sizes[output.index()] = sizes && is_shape_arithmetic(program.facts[output]);
      if (is_dynamic(output) || holds_sizes[output.index()]) origins[output] = origin;
    }
  }
  return origins;
}

bool holds_for_every_operator(std::string_view rule) {
  constexpr std::string_view rules[] = {"query",
                                        "nodes",
                                        "control_flow",
                                        "max_rank",
                                        "max_dim",
                                        "empty_tensors",
                                        "stops_at",
                                        "boundary_dtypes",
                                        "max_partitions",
                                        "min_partition_nodes",
                                        "constant_partitions",
                                        "parted_group"};
  return std::ranges::contains(rules, rule);
}

class CauseFinder {
 public:
  CauseFinder(const Program& program, const Claims& claims, std::span<const Profile> devices)
      : program_(program),
        model_(program.model),
        claims_(claims),
        devices_(devices),
        names_(program),
        producers_(producers(model_)),
        group_of_(model_.nodes.size()) {
    for (const std::vector<NodeId>& group : program.quantised_groups) {
      for (const NodeId node : group) group_of_[node] = &group;
    }
  }

  std::vector<RootCause> run() && {
    add_graph(main_graph, {});
    std::ranges::stable_sort(causes_, std::greater(), [](const RootCause& cause) { return cause.nodes.size(); });
    return std::move(causes_);
  }

 private:
  // A device that takes an If or Loop only whole refuses all that is inside for the one cause in `inherited`.
  void add_graph(GraphId graph, const std::map<DeviceId, std::size_t>& inherited) {
    for (const NodeId node : model_.graphs[graph].nodes) {
      const bool in_runtime = runs_in_runtime(program_, claims_, node);
      std::map<DeviceId, std::size_t> passed_on;
      for (const DeviceId device : claims_.ranking) {
        if (!claims_.refusal(device, node)) break;
        if (in_runtime && devices_[device.index()].control_flow != ControlFlow::whole) continue;
        const std::size_t cause = inherited.contains(device) ? inherited.at(device) : cause_of(device, node);
        if (in_runtime) {
          passed_on[device] = cause;
        } else {
          causes_[cause].nodes.push_back(node);
        }
      }
      if (!in_runtime) continue;
      for (const GraphId body : bodies(model_.nodes[node])) add_graph(body, passed_on);
    }
  }

  // The node that is refused for what it is itself: another of its quantised group, or one inside its bodies.
  NodeId culprit(DeviceId device, NodeId node) const {
    if (group_of_[node] != nullptr && claims_.refusal(device, node)->rule == "quantised_group") {
      for (const NodeId member : *group_of_[node]) {
        if (claims_.refusal(device, member)->rule != "quantised_group") return member;
      }
    }
    if (!model_.nodes[node].is_control_flow()) return node;
    Profile node_by_node = devices_[device.index()];
    node_by_node.control_flow = ControlFlow::bodies;
    node_by_node.nodes.reset();
    for (const GraphId body : bodies(model_.nodes[node])) {
      const std::vector<NodeId> inside = nested_nodes(model_, body);
      const auto verdicts = judge_nodes(node_by_node, {model_, program_.facts, inside, program_.quantised_groups});
      for (std::size_t i = 0; i < inside.size(); ++i) {
        if (verdicts[i] && claims_.refusal(device, node)->reason.ends_with(verdicts[i]->reason)) return inside[i];
      }
    }
    return node;
  }

  std::size_t cause_of(DeviceId device, NodeId refused) {
    const NodeId node = culprit(device, refused);
    const Refusal& refusal = *claims_.refusal(device, model_.nodes[refused].is_control_flow() ? refused : node);
    RootCause cause{.device = device, .rule = refusal.rule};
    if (refusal.rule == "shapes" && refusal.value) {
      cause.origin = origins(devices_[device.index()].shapes)[refusal.value];
    } else if (refusal.rule == "dtypes" && refusal.value) {
      cause.dtype = program_.facts[refusal.value].dtype;
    } else if (!holds_for_every_operator(refusal.rule)) {
      cause.op = qualified_op(model_.nodes[node]);
    }
    const auto [entry, is_new] =
        positions_.try_emplace({device, cause.rule, cause.op, cause.dtype, cause.origin}, causes_.size());
    if (is_new) {
      cause.summary = summary(cause, refusal);
      causes_.push_back(std::move(cause));
    }
    return entry->second;
  }

  const Origins& origins(Shapes wanted) {
    Origins& traced = wanted == Shapes::fixed ? not_fixed_ : not_bounded_;
    if (traced.empty()) traced = trace_origins(program_, wanted);
    return traced;
  }

  std::string summary(const RootCause& cause, const Refusal& refusal) const {
    if (cause.origin) {
      const std::string_view state = devices_[cause.device.index()].shapes == Shapes::fixed ? "dynamic" : "unbounded";
      const std::string facts = names_.of(cause.origin);
      const NodeId producer = producers_[cause.origin];
      if (!producer) return fmt::format("input \"{}\" is {}: {}", model_.values[cause.origin].name, state, facts);
      return fmt::format("the output of {} is {}: {}", describe(model_, producer), state, facts);
    }
    if (cause.dtype != DType::undefined) return fmt::format("{} is not supported", name_of(cause.dtype));
    if (cause.op.empty() || cause.rule == "ops" || cause.rule == "except" || cause.rule == "not_alone")
      return names_.in(refusal);
    return fmt::format("{}: {}", cause.op, names_.in(refusal));
  }

  const Program& program_;
  const Model& model_;
  const Claims& claims_;
  std::span<const Profile> devices_;
  DimensionNames names_;
  IdVector<ValueId, NodeId> producers_;
  IdVector<NodeId, const std::vector<NodeId>*> group_of_;
  Origins not_fixed_;
  Origins not_bounded_;
  std::map<std::tuple<DeviceId, std::string, std::string, DType, ValueId>, std::size_t> positions_;
  std::vector<RootCause> causes_;
};

}  // namespace

std::vector<RootCause> find_causes(const Program& program, const Claims& claims, std::span<const Profile> devices) {
  return CauseFinder(program, claims, devices).run();
}

std::vector<RootCause> find_causes(const View& view, const std::optional<Expansion>& expansion, const Program& program,
                                   const Claims& claims, std::span<const Profile> devices) {
  std::vector<RootCause> causes = find_causes(program, claims, devices);
  if (!expansion) return causes;
  std::set<NodeId> all_parts;
  for (const auto& [node, parts] : expansion->parts) all_parts.insert_range(parts);
  for (RootCause& cause : causes) std::erase_if(cause.nodes, [&](NodeId node) { return all_parts.contains(node); });
  std::erase_if(causes, [](const RootCause& cause) { return cause.nodes.empty(); });
  for (RootCause& first : find_causes(view.planning->program, expansion->first_claims, devices)) {
    std::vector<NodeId> parts;
    for (const NodeId node : std::exchange(first.nodes, {})) {
      if (expansion->parts.contains(node)) parts.append_range(expansion->parts.at(node));
    }
    if (parts.empty()) continue;
    const auto same = std::ranges::find_if(
        causes, [&](const RootCause& cause) { return cause.device == first.device && cause.summary == first.summary; });
    (same != causes.end() ? *same : causes.emplace_back(std::move(first))).nodes.append_range(parts);
  }
  std::ranges::stable_sort(causes, std::greater(), [](const RootCause& cause) { return cause.nodes.size(); });
  return causes;
}

}  // namespace fakenpu::explainer
