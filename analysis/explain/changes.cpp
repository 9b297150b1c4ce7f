#include "analysis/explain/changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/enum_names.h"

namespace fakenpu::explainer {
namespace {

bool relax_constraint(std::string_view rule, Constraints& constraints) {
  const Constraints before = constraints;
  if (rule == "constant") constraints.constant.clear();
  if (rule == "rank") constraints.rank.clear();
  if (rule == "attributes") constraints.attributes.clear();
  if (rule == "any_of") constraints.any_of.clear();
  if (rule == "inputs") constraints.inputs.clear();
  if (rule == "keeps_axes") constraints.keeps_axes.clear();
  if (rule == "min_opset") constraints.min_opset = 0;
  if (rule == "require") constraints.require.clear();
  if (rule == "quantised") constraints.quantised.reset();
  return constraints != before;
}

std::optional<std::string> relax_operator(const RootCause& cause, Profile& profile) {
  const auto entry = std::ranges::find(profile.ops, cause.op, &OpRule::op);
  if (cause.rule == "ops" || cause.rule == "except") {
    std::erase(profile.except, cause.op);
    if (entry == profile.ops.end()) profile.ops.push_back({cause.op});
    return "support " + cause.op;
  }
  if (cause.rule == "not_alone" && std::erase(profile.not_alone, cause.op) > 0) return "take a lone " + cause.op;
  if (entry == profile.ops.end() || !relax_constraint(cause.rule, entry->constraints)) return std::nullopt;
  return fmt::format("relax the rule \"{}\" of {}", cause.rule, cause.op);
}

std::optional<std::string> relax_device(const RootCause& cause, Profile& profile) {
  if (cause.rule == "shapes") {
    profile.shapes = Shapes::dynamic;
    return "allow dynamic shapes";
  }
  if (cause.rule == "dtypes" && profile.dtypes && cause.dtype != DType::undefined) {
    profile.dtypes->push_back(cause.dtype);
    return fmt::format("support {}", name_of(cause.dtype));
  }
  const Profile before = profile;
  if (cause.rule == "max_rank") profile.max_rank.reset();
  if (cause.rule == "max_dim") profile.max_dim.reset();
  if (cause.rule == "empty_tensors") profile.empty_tensors = true;
  if (cause.rule == "nodes") profile.nodes.reset();
  if (cause.rule == "control_flow") profile.control_flow = ControlFlow::bodies;
  if (cause.rule == "stops_at") profile.stops_at.clear();
  if (cause.rule == "boundary_dtypes") profile.boundary_dtypes.reset();
  if (cause.rule == "max_partitions") profile.max_partitions.reset();
  if (cause.rule == "min_partition_nodes") profile.min_partition_nodes = 1;
  if (cause.rule == "constant_partitions") profile.constant_partitions = true;
  if (profile == before) return std::nullopt;
  return fmt::format("relax the rule \"{}\"", cause.rule);
}

}  // namespace

std::optional<std::string> relax(const RootCause& cause, Profile& profile) {
  const auto words = cause.op.empty() ? relax_device(cause, profile) : relax_operator(cause, profile);
  if (!words) return std::nullopt;
  return fmt::format("{} on {}", *words, profile.name);
}

}  // namespace fakenpu::explainer
