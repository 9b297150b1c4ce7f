#include "fuzz/shrink/plain.h"

#include <algorithm>
#include <cmath>

#include "scenarios/format/seeded.h"
#include "sim/graph/walk.h"
#include "sim/ops/traits.h"

namespace fakenpu::shrinker {
namespace {

// A few seeds, so that weights of one shape can differ and a stand-in can still be told by its values alone.
constexpr std::uint64_t stand_in_seeds = 3;

template <auto Key>
void reset_key(Profile& profile) {
  profile.*Key = Profile().*Key;
}

template <auto Key>
void reset_option(Scenario& scenario) {
  scenario.options.*Key = Options().*Key;
}

void reset_layout(Profile& profile) {
  reset_key<&Profile::layout>(profile);
  reset_key<&Profile::except_nhwc>(profile);
}

void reset_heuristic(Scenario& scenario) {
  if (scenario.heuristic == "greedy" || scenario.heuristic == "cost") scenario.heuristic = Scenario().heuristic;
}

// A device that never has enough would otherwise be offered gigabytes at every attempt.
void reset_tensor_limit(Scenario& scenario) {
  for (const Profile& device : scenario.devices) {
    if (std::ranges::contains(device.faults, FaultKind::never_enough, &Fault::kind)) return;
  }
  reset_option<&Options::max_tensor_bytes>(scenario);
}

bool is_signed_number(DType dtype) { return is_float(dtype) || is_signed_integer(dtype); }

bool has_negative(const Tensor& tensor) {
  for (std::size_t i = 0; is_signed_number(tensor.dtype()) && i < tensor.size(); ++i) {
    if (tensor.number(i) < 0) return true;
  }
  return false;
}

std::string numbered(std::string_view stem, std::size_t position) {
  return std::string(stem) + (position == 0 ? "" : std::to_string(position + 1));
}

}  // namespace

std::optional<std::size_t> plain_rank(const Node& node) {
  for (std::size_t rank = 0; rank < plain_unary_ops.size(); ++rank) {
    if (node.is(plain_unary_ops[rank]) || node.is(plain_binary_ops[rank])) return rank;
  }
  return std::nullopt;
}

const std::vector<void (*)(Profile&)>& profile_resets() {
  static const std::vector<void (*)(Profile&)> resets{reset_key<&Profile::concurrent_runs>,
                                                      reset_key<&Profile::kind>,
                                                      reset_key<&Profile::cost>,
                                                      reset_key<&Profile::dtypes>,
                                                      reset_key<&Profile::shapes>,
                                                      reset_key<&Profile::max_rank>,
                                                      reset_key<&Profile::max_dim>,
                                                      reset_key<&Profile::control_flow>,
                                                      reset_key<&Profile::empty_tensors>,
                                                      reset_key<&Profile::shape_reports>,
                                                      reset_key<&Profile::device_memory>,
                                                      reset_key<&Profile::description>,
                                                      reset_key<&Profile::fuses>,
                                                      reset_key<&Profile::precision>,
                                                      reset_key<&Profile::stops_at>,
                                                      reset_key<&Profile::not_alone>,
                                                      reset_key<&Profile::boundary_dtypes>,
                                                      reset_key<&Profile::max_partitions>,
                                                      reset_key<&Profile::min_partition_nodes>,
                                                      reset_key<&Profile::constant_partitions>,
                                                      reset_key<&Profile::ignored_options>,
                                                      reset_key<&Profile::runtime>,
                                                      reset_key<&Profile::except_nhwc>,
                                                      reset_layout};
  return resets;
}

const std::vector<void (*)(Scenario&)>& option_resets() {
  static const std::vector<void (*)(Scenario&)> resets{
      reset_heuristic,
      [](Scenario& scenario) { scenario.optimize = false; },
      [](Scenario& scenario) { scenario.reload = Reload::never; },
      [](Scenario& scenario) { scenario.io_binding = std::min(scenario.io_binding, IoBinding::host); },
      [](Scenario& scenario) { scenario.io_binding = IoBinding::none; },
      reset_option<&Options::host_cpu>,
      reset_option<&Options::cpu_devices>,
      reset_option<&Options::fallback>,
      reset_option<&Options::fold>,
      reset_option<&Options::out_of_bounds>,
      reset_option<&Options::max_loop_iterations>,
      reset_tensor_limit};
  return resets;
}

Tensor counting_tensor(DType dtype, const Shape& shape) {
  constexpr std::size_t elements_max = 12;
  const std::size_t size = byte_size(DType::uint8, shape).value_or(SIZE_MAX);
  const bool counts = is_float(dtype) || (is_integer(dtype) && bits_of(dtype) >= 8) || dtype == DType::boolean;
  if (size > elements_max || !counts) return {};
  std::vector<std::int64_t> numbers;
  for (std::size_t i = 1; i <= size; ++i) numbers.push_back(dtype == DType::boolean ? 1 : static_cast<std::int64_t>(i));
  return Tensor::of_integers(dtype, shape, numbers);
}

Tensor stand_in_for(const Tensor& original, std::size_t variety) {
  Tensor seeded = seeded_tensor(original.dtype(), original.shape(), 1 + variety % stand_in_seeds);
  // Variances and scales must stay positive.
  if (is_float(original.dtype()) && !has_negative(original)) {
    for (std::size_t i = 0; i < seeded.size(); ++i) seeded.set_number(i, std::abs(seeded.number(i)));
  }
  return seeded;
}

bool is_stand_in(const Tensor& tensor) {
  if (tensor == counting_tensor(tensor.dtype(), tensor.shape())) return true;
  for (std::size_t variety = 0; variety < stand_in_seeds; ++variety) {
    if (tensor == stand_in_for(tensor, variety)) return true;
    if (tensor == seeded_tensor(tensor.dtype(), tensor.shape(), 1 + variety)) return true;
  }
  return false;
}

std::vector<ValueId> weights_of(const Model& model) {
  IdVector<ValueId, bool> is_index(model.values.size());
  for (const Node& node : model.nodes) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] && is_index_operand(node, i)) is_index[node.inputs[i]] = true;
    }
  }
  std::vector<ValueId> weights;
  for (const ValueId id : model.values.ids()) {
    const Tensor& tensor = model.values[id].initializer;
    if (tensor && !is_index[id] && tensor.dtype() != DType::int64 && tensor.dtype() != DType::boolean) {
      weights.push_back(id);
    }
  }
  return weights;
}

IdVector<ValueId, std::string> plain_names(const Model& model) {
  IdVector<ValueId, std::string> names(model.values.size());
  const auto name = [&](ValueId value, std::string_view stem, std::size_t& count) {
    if (names[value].empty()) names[value] = numbered(stem, count++);
  };
  std::size_t inputs = 0;
  std::size_t constants = 0;
  std::size_t outputs = 0;
  std::size_t others = 0;
  for (const ValueId value : model.main().inputs) name(value, "x", inputs);
  for (const ValueId value : model.main().outputs) name(value, "y", outputs);
  for (const ValueId value : model.values.ids()) {
    model.values[value].initializer ? name(value, "c", constants) : name(value, "t", others);
  }
  return names;
}

std::string plain_device_name(std::size_t position) { return numbered("npu", position); }

}  // namespace fakenpu::shrinker
