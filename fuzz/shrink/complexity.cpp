#include "fuzz/shrink/complexity.h"

#include <algorithm>
#include <cmath>
#include <compare>

#include "fuzz/shrink/draft.h"
#include "fuzz/shrink/plain.h"
#include "sim/graph/walk.h"

namespace fakenpu::shrinker {
namespace {

struct Complexity {
  std::uint64_t expectations = 0;
  std::uint64_t nodes = 0;
  std::uint64_t special_ops = 0;  // all but the plain ones
  std::uint64_t devices = 0;
  std::uint64_t faults = 0;
  std::uint64_t runs = 0;
  std::uint64_t operands = 0;
  std::uint64_t operand_depth = 0;  // how late in the model the nodes are that write them
  std::uint64_t outputs = 0;
  std::uint64_t sources = 0;  // inputs, and twice the initializers
  std::uint64_t options = 0;
  std::uint64_t profile_rules = 0;
  std::uint64_t node_lists = 0;
  std::uint64_t list_entries = 0;
  std::uint64_t fault_details = 0;
  std::uint64_t op_ranks = 0;
  std::uint64_t odd_floats = 0;  // values of another float type than float32
  std::uint64_t attributes = 0;
  std::uint64_t dynamic_dims = 0;
  std::uint64_t sizes = 0;  // of tensors, bounds and buffers
  std::uint64_t odd_names = 0;

  auto operator<=>(const Complexity&) const = default;
};

// Keeps sums of sizes from wrapping round.
std::uint64_t capped(std::uint64_t size) { return std::min(size, std::uint64_t{1} << 32U); }

std::uint64_t oddity(const Tensor& tensor, bool seeded) {
  if (tensor == counting_tensor(tensor.dtype(), tensor.shape())) return 0;
  if (seeded) return 1;
  for (std::size_t i = 0; is_float(tensor.dtype()) && i < tensor.size(); ++i) {
    if (tensor.number(i) != std::round(tensor.number(i))) return 3;
  }
  return 2;
}

// The last count. It reads every weight, so it is only worked out to break a tie.
std::uint64_t odd_values(const Scenario& scenario) {
  std::uint64_t count = 0;
  for (const Value& value : scenario.model.values) {
    if (value.initializer) count += oddity(value.initializer, is_stand_in(value.initializer));
  }
  for (const Run& run : scenario.runs) {
    for (const Input& input : run.inputs) count += oddity(input.tensor, input.seed.has_value());
  }
  return count;
}

void count_tensor(const Tensor& tensor, Complexity& counts) {
  // An empty tensor is a special case, and so less simple than one element.
  for (const std::int64_t size : tensor.shape()) counts.sizes += size == 0 ? 2 : capped(size);
}

void count_nodes(const Model& model, Complexity& counts) {
  const std::vector<NodeId> nodes = nested_nodes(model);
  IdVector<ValueId, std::uint64_t> depth(model.values.size());
  for (const NodeId id : nodes) {
    const Node& node = model.nodes[id];
    ++counts.nodes;
    const auto rank = plain_rank(node);
    counts.special_ops += rank ? 0 : 1;
    counts.op_ranks += rank.value_or(0);
    counts.odd_names += node.name.empty() ? 0 : 1;
    counts.attributes += node.attributes.size();
    counts.operands += node.inputs.size() + node.outputs.size();
    for (const ValueId output : node.outputs) {
      if (output) depth[output] = counts.nodes;
    }
    for (const ValueId input : node.inputs) counts.operand_depth += input ? depth[input] : 0;
  }
}

bool is_dynamic(const DeclaredDim& dim) { return !dim.size; }

void count_values(const Model& model, Complexity& counts) {
  const auto names = plain_names(model);
  for (const ValueId id : model.values.ids()) {
    const Value& value = model.values[id];
    counts.odd_names += value.name == names[id] ? 0 : 1;
    const DType dtype = value.initializer ? value.initializer.dtype() : value.dtype;
    counts.odd_floats += is_float(dtype) && dtype != DType::float32 ? 1 : 0;
    if (!value.initializer) continue;
    counts.sources += 2;
    count_tensor(value.initializer, counts);
  }
  counts.outputs = model.main().outputs.size();
  counts.sources += model.main().inputs.size();
  counts.odd_names += model.opsets.size() + (model.main().name == "g" ? 0 : 1);
  for (const ValueId input : model.main().inputs) {
    const auto& dims = model.values[input].dims;
    counts.dynamic_dims += dims ? std::ranges::count_if(*dims, is_dynamic) : limits::rank;
  }
}

void count_device(const Profile& device, Complexity& counts) {
  for (const auto reset : profile_resets()) {
    Profile plain = device;
    reset(plain);
    counts.profile_rules += plain == device ? 0 : 1;
  }
  for (const OpRule& rule : device.ops) counts.profile_rules += rule.constraints == Constraints() ? 0 : 1;
  counts.node_lists += device.nodes ? 1 : 0;
  counts.list_entries += (device.all_ops ? 0 : 1 + device.ops.size()) + 2 * device.except.size();
  counts.list_entries += device.nodes ? device.nodes->size() : 0;
  counts.sizes += capped(device.max_dim.value_or(0));
  counts.faults += device.faults.size();
  for (const Fault& fault : device.faults) {
    counts.fault_details += capped(fault.call.value_or(0)) + (fault.op.empty() ? 0 : 1);
    counts.fault_details += fault.kind == FaultKind::error ? 0 : 1;
    counts.fault_details += (fault.form ? 1 : 0) + (fault.once ? 1 : 0) + (fault.seconds > 0 ? 1 : 0);
  }
}

void count_run(const Run& run, Complexity& counts) {
  const RunExpectation& expect = run.expect;
  counts.expectations += (expect.status ? 1 : 0) + (expect.fallbacks ? 1 : 0);
  counts.expectations += expect.message.size() + expect.outputs.size();
  counts.options += run.output_capacity.size() + (run.concurrent ? 1 : 0);
  for (const auto& [name, bytes] : run.output_capacity) counts.sizes += capped(bytes);
  for (const Input& input : run.inputs) count_tensor(input.tensor, counts);
}

void count_options(const Scenario& scenario, Complexity& counts) {
  Scenario plain{.options = scenario.options,
                 .heuristic = scenario.heuristic,
                 .optimize = scenario.optimize,
                 .reload = scenario.reload,
                 .io_binding = scenario.io_binding};
  for (const auto reset : option_resets()) {
    const Scenario before = plain;
    reset(plain);
    counts.options += plain == before ? 0 : 1;
  }
  counts.options += static_cast<std::uint64_t>(scenario.earlier_sessions);
  counts.options += scenario.options.bounds.empty() ? 0 : 1;
  for (const InputBounds& bounds : bounds_of(scenario)) {
    ++counts.options;
    for (const Range& range : bounds.dims) counts.sizes += capped(range.min) + capped(range.max);
  }
}

Complexity complexity_of(const Scenario& scenario) {
  Complexity counts{.devices = scenario.devices.size(), .runs = scenario.runs.size()};
  const PrepareExpectation& expect = scenario.expect;
  counts.expectations = (expect.status ? 1 : 0) + expect.message.size() + expect.placement.size() +
                        expect.steps.size() + expect.folded.size();
  count_nodes(scenario.model, counts);
  count_values(scenario.model, counts);
  count_options(scenario, counts);
  for (std::size_t i = 0; i < scenario.devices.size(); ++i) {
    count_device(scenario.devices[i], counts);
    counts.odd_names += scenario.devices[i].name == plain_device_name(i) ? 0 : 1;
  }
  for (const Run& run : scenario.runs) count_run(run, counts);
  return counts;
}

}  // namespace

bool is_simpler(const Scenario& candidate, const Scenario& original) {
  const auto order = complexity_of(candidate) <=> complexity_of(original);
  return order == 0 ? odd_values(candidate) < odd_values(original) : order < 0;
}

}  // namespace fakenpu::shrinker
