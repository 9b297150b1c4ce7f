#include "analysis/explain/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/base/enum_names.h"
#include "sim/passes/bounds.h"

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

// A batch of one with an image or a sequence of the usual size; then the sizes of the scenario's own run; then 1.
std::int64_t guess_size(const Scenario& scenario, const std::string& input, std::size_t axis, std::size_t rank,
                        int guess) {
  if (guess == 0 && (axis > 0 || rank == 1)) return rank == 4 ? 224 : 128;
  if (guess == 1 && !scenario.runs.empty()) {
    const auto given = std::ranges::find(scenario.runs[0].inputs, input, &Input::name);
    if (given != scenario.runs[0].inputs.end() && given->tensor.rank() == rank) return given->tensor.shape()[axis];
  }
  return 1;
}

}  // namespace

std::optional<std::string> relax(const RootCause& cause, Profile& profile) {
  const auto words = cause.op.empty() ? relax_device(cause, profile) : relax_operator(cause, profile);
  if (!words) return std::nullopt;
  return fmt::format("{} on {}", *words, profile.name);
}

std::string narrowed_bounds(const Scenario& scenario, const Program& program, std::span<const ValueId> inputs,
                            Shapes wanted, int guess) {
  Bounds bounds = parse_bounds(scenario.options.bounds).value_or(Bounds());
  std::map<SymbolId, std::int64_t> chosen;  // dimensions with one name must agree
  for (const ValueId input : inputs) {
    const std::optional<Dims>& dims = program.facts[input].dims;
    if (!dims) continue;
    InputBounds entry{program.model.values[input].name};
    for (const Dim& dim : *dims) {
      std::int64_t size = dim.max;
      if (!dim.is_bounded()) {
        size = std::max(dim.min, guess_size(scenario, entry.name, entry.dims.size(), dims->size(), guess));
        if (wanted == Shapes::bounded) size = std::max<std::int64_t>(size, 8);
        if (dim.product) size = chosen.try_emplace(dim.product->symbols[0], size).first->second;
      }
      entry.dims.push_back({wanted == Shapes::fixed ? size : dim.is_bounded() ? dim.min : 1, size});
    }
    std::erase_if(bounds, [&](const InputBounds& old) { return old.name == entry.name; });
    bounds.push_back(std::move(entry));
  }
  return to_string(bounds);
}

}  // namespace fakenpu::explainer
