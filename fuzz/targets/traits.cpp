#include "fuzz/targets/traits.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

std::optional<std::string> lack_for_model(const Traits& traits, const Model& model) {
  const auto lacks = [&](DType dtype) {
    return dtype != DType::undefined && !traits.dtypes.empty() && !std::ranges::contains(traits.dtypes, dtype);
  };
  for (const Node& node : model.nodes) {
    if (traits.ssd_operators == Support::no && node.domain == "ssd") return "no ssd operators";
    if (!traits.control_flow && node.is_control_flow()) return "no If or Loop";
    if (!traits.operators.empty() && !std::ranges::contains(traits.operators, qualified_op(node)))
      return "no " + qualified_op(node);
    if (const auto to = static_cast<DType>(node.attribute_or<std::int64_t>("to", 0)); node.is("Cast") && lacks(to))
      return fmt::format("no {}", name_of(to));
  }
  for (const Value& value : model.values) {
    const DType dtype = value.initializer ? value.initializer.dtype() : value.dtype;
    if (lacks(dtype)) return fmt::format("no {}", name_of(dtype));
  }
  return std::nullopt;
}

}  // namespace

const Traits& native_traits() {
  using enum Support;
  static const Traits traits{.bounds = BoundsCheck::by_runtime,
                             .ssd_operators = yes,
                             .fake_devices = yes,
                             .cpu_switches = yes,
                             .falls_back = yes,
                             .caller_buffers = yes,
                             .limits = yes,
                             .checks_inputs = yes,
                             .exact_statuses = true,
                             .concurrent_runs = true,
                             .earlier_sessions = true,
                             .step_rules = yes,
                             .half_devices = yes,
                             .contrib_operators = true};
  return traits;
}

std::optional<std::string> lack_of(const Traits& traits, const Scenario& scenario) {
  if (auto lack = lack_for_model(traits, scenario.model)) return lack;
  if (!scenario.partitioner.empty() && !std::ranges::contains(traits.partitioners, scenario.partitioner))
    return fmt::format("no partitioner \"{}\"", scenario.partitioner);
  const Options& options = scenario.options;
  if (traits.falls_back == Support::no && options.out_of_bounds == OutOfBounds::cpu && !options.bounds.empty())
    return "no way to send a run to the CPU, as `out_of_bounds: cpu` asks";
  if (traits.cpu_switches == Support::no && (!options.host_cpu || options.cpu_devices != CpuDevices::allowed))
    return "no way to switch a CPU off";
  if (!traits.earlier_sessions && scenario.earlier_sessions > 0) return "no earlier sessions";
  if (!traits.saves_models && scenario.reload != Reload::never) return "no compiled model to `reload`";
  if (!traits.binds_io && scenario.io_binding != IoBinding::none) return "no `io_binding`";
  if (traits.step_rules == Support::no && std::ranges::any_of(scenario.devices, &Profile::has_step_rules))
    return "no rules about whole steps, such as max_partitions";
  if (traits.half_devices == Support::no &&
      std::ranges::contains(scenario.devices, DType::float16, &Profile::precision))
    return "no devices with `precision: float16`";
  for (const Run& run : scenario.runs) {
    if (!traits.concurrent_runs && run.concurrent) return "no concurrent runs";
    if (traits.caller_buffers == Support::no && !run.output_capacity.empty())
      return "no output buffers of the caller's (output_capacity)";
    if (traits.limits != Support::no) continue;
    const bool ends_loops =
        options.max_loop_iterations != limits::loop_iterations || run.expect.status == Status::timeout;
    if (ends_loops && std::ranges::contains(scenario.model.nodes, "Loop", &Node::op))
      return "no limit on the iterations of a Loop";
    if (run.expect.status == Status::limit_exceeded) return "no limit on the size of a tensor";
  }
  return std::nullopt;
}

}  // namespace fakenpu
