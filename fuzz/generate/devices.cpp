#include "fuzz/generate/devices.h"

#include <algorithm>

#include "fuzz/generate/faults.h"

namespace fakenpu::generation {
namespace {

class DeviceDrawer {
 public:
  DeviceDrawer(Choices& choices, const Features& features, const Scenario& scenario, bool users_model)
      : choices_(choices), features_(features), scenario_(scenario), model_(scenario.model), users_model_(users_model) {
    if (features.plain_dag || model_.nodes.empty()) return;
    const bool heeds_rules = features.traits.step_rules == Support::yes;
    step_rules_ = heeds_rules && choices.one_in(8);
    group_rules_ =
        heeds_rules && std::ranges::contains(model_.nodes, "DequantizeLinear", &Node::op) && choices.one_in(3);
    // Nobody can say which nodes of a rewritten graph were rounded, so its values would be held only loosely.
    half_precision_ = features.traits.half_devices == Support::yes && !scenario.optimize && choices.one_in(10);
  }

  // A device that `takes_all` refuses no node, so that a case without the host CPU can still run.
  Profile draw(int position, bool takes_all) {
    Profile device;
    device.kind = draw_kind(takes_all);
    device.name = (device.kind == DeviceKind::cpu   ? "ref"
                   : device.kind == DeviceKind::gpu ? "gpu"
                                                    : "npu") +
                  std::to_string(position);
    device.all_ops = true;
    if (!takes_all) {
      draw_support(device);
      draw_rules(device);
      if (step_rules_) draw_step_rules(device);
      if (group_rules_) draw_group_rules(device);
    }
    if (half_precision_ && !choices_.one_in(3)) device.precision = DType::float16;
    if (model_.graphs.size() > 1) {
      using enum ControlFlow;
      device.control_flow = choices_.one_of({bodies, bodies, whole, whole, takes_all ? bodies : none});
    }
    if (features_.costs || takes_all) device.cost = draw_cost();
    if (features_.device_limits) draw_limits(device);
    device.device_memory = features_.device_memory && choices_.percent(70);
    if (!features_.plain_dag) {
      device.shape_reports = choices_.one_of({ShapeReports::exact, ShapeReports::one_at_a_time, ShapeReports::none});
    }
    if (features_.faults) device.faults = draw_faults(choices_, features_, model_, users_model_);
    return device;
  }

 private:
  DeviceKind draw_kind(bool must_be_usable) {
    const CpuDevices mode = scenario_.options.cpu_devices;
    const bool is_cpu = must_be_usable && mode != CpuDevices::allowed ? mode == CpuDevices::only
                                                                      : choices_.percent(mode == CpuDevices::only ? 70
                                                                                         : features_.cpu_modes    ? 35
                                                                                                                  : 0);
    if (is_cpu) return DeviceKind::cpu;
    return choices_.one_in(6) ? DeviceKind::gpu : DeviceKind::npu;
  }

  const Node& any_node() { return model_.nodes[NodeId(choices_.below(model_.nodes.size()))]; }

  void draw_support(Profile& device) {
    if (model_.nodes.empty()) return;
    if (features_.plain_dag && !choices_.one_in(4)) return claim_nodes(device, 70, 1);
    const std::size_t percent = choices_.one_of({50, 70, 70, 85});
    // The first kinds split a graph most often. What is left over claims everything.
    const std::size_t kind = choices_.below(100);
    if (kind < 40) return claim_nodes(device, percent, 1);
    if (kind < 50) return claim_nodes(device, percent, std::max<std::size_t>(3, model_.nodes.size() / 16));
    if (kind < 80) return claim_operators(device, percent);
    if (kind < 93) device.except.push_back(qualified_op(any_node()));
  }

  // Decides anew after `stretch` nodes on average.
  void claim_nodes(Profile& device, std::size_t percent, std::size_t stretch) {
    device.nodes.emplace().reserve(model_.nodes.size());
    bool claims = choices_.percent(percent);
    for (const NodeId node : model_.nodes.ids()) {
      if (claims) device.nodes->emplace_back(label(model_, node));
      if (stretch == 1 || choices_.one_in(stretch)) claims = choices_.percent(percent);
    }
  }

  void claim_operators(Profile& device, std::size_t percent) {
    device.all_ops = !features_.operand_rules && choices_.one_in(2);
    for (const Node* node : distinct_operators()) {
      const bool claims = choices_.percent(percent);
      if (device.all_ops && !claims) device.except.push_back(qualified_op(*node));
      if (!device.all_ops && claims) device.ops.push_back({qualified_op(*node), draw_constraints(*node)});
    }
  }

  // The first node with each operator.
  const SmallVector<const Node*, 32>& distinct_operators() {
    if (!operators_.empty()) return operators_;
    for (const Node& node : model_.nodes) {
      const auto is_alike = [&](const Node* other) { return other->op == node.op && other->domain == node.domain; };
      if (std::ranges::none_of(operators_, is_alike)) operators_.push_back(&node);
    }
    return operators_;
  }

  // Rules that some nodes like `example` meet and others break.
  Constraints draw_constraints(const Node& example, bool nested = false) {
    Constraints constraints;
    if (!features_.operand_rules) return constraints;
    switch (choices_.below(nested ? 3 : 7)) {
      case 0:
        constraints.constant = {1};
        break;
      case 1:
        constraints.rank = {choices_.between(1, 2), choices_.between(3, 4)};
        break;
      case 2:
        if (const auto* axis = example.attribute<std::int64_t>("axis")) {
          constraints.attributes.emplace_back("axis").allowed.emplace_back(static_cast<double>(*axis));
        } else {
          constraints.rank = {choices_.between(1, 2)};
        }
        break;
      case 3:
        for (int left = 2; left > 0; --left) constraints.any_of.push_back(draw_constraints(example, /*nested=*/true));
        break;
      default:
        break;
    }
    return constraints;
  }

  void draw_rules(Profile& device) {
    if (features_.shape_rules) {
      const Shapes strict = scenario_.options.bounds.empty() ? Shapes::fixed : Shapes::bounded;
      device.shapes = choices_.one_of({Shapes::dynamic, Shapes::bounded, Shapes::fixed, strict});
    }
    if (!features_.operand_rules) return;
    if (choices_.one_in(3)) device.max_rank = choices_.between(1, 4);
    if (choices_.one_in(3)) device.dtypes = float32_and_others();
  }

  void draw_step_rules(Profile& device) {
    if (choices_.one_in(3)) device.max_partitions = choices_.mostly_low(1, 3);
    if (choices_.one_in(3)) device.min_partition_nodes = choices_.mostly_low(2, 5);
    if (choices_.one_in(3)) {
      for (const Node* node : distinct_operators()) {
        if (choices_.one_in(2)) device.not_alone.push_back(qualified_op(*node));
      }
    }
    device.constant_partitions = !choices_.one_in(3);
    if (choices_.one_in(4)) device.stops_at = {qualified_op(any_node())};
    if (choices_.one_in(4)) device.boundary_dtypes = float32_and_others();
  }

  // A device that computes in integers, or speaks only integers to the host, or fuses only some quantised groups.
  void draw_group_rules(Profile& device) {
    std::vector<DType> integers{DType::uint8, DType::int8, DType::int32};
    if (choices_.one_in(2)) integers.insert(integers.end(), {DType::int64, DType::boolean});
    if (choices_.one_in(3)) device.dtypes = integers;
    if (choices_.one_in(4)) device.boundary_dtypes = integers;
    if (choices_.one_in(3)) return;
    device.fuses.emplace();
    for (const Node* node : distinct_operators()) {
      if (choices_.one_in(3)) device.fuses->push_back({qualified_op(*node)});
    }
  }

  std::vector<DType> float32_and_others() {
    std::vector<DType> dtypes{DType::float32};
    for (const DType dtype : {DType::int64, DType::int32, DType::boolean, DType::uint8, DType::int8}) {
      if (choices_.one_in(2)) dtypes.push_back(dtype);
    }
    return dtypes;
  }

  // Near the sizes that occur: those of the inputs, and a little more for what operators make of them.
  void draw_limits(Profile& device) {
    device.empty_tensors = choices_.one_in(2);
    if (choices_.one_in(3)) return;
    std::int64_t size = 2;
    for (const Input& input : choices_.element(scenario_.runs).inputs) {
      for (const std::int64_t dim : input.tensor.shape()) size = std::max(size, dim);
    }
    device.max_dim = size + choices_.one_of<std::int64_t>({-1, 0, 0, 1, size, 3 * size});
  }

  // The host CPU computes at 1.
  Cost draw_cost() {
    return {choices_.one_of({0.05, 0.1, 0.1, 0.5, 0.5, 1.0, features_.costs ? 2.0 : 0.5}),
            choices_.one_of({0.0, 0.0, 1.0, 20.0}), choices_.one_of({0.0, 0.0, 0.0625, 1.0})};
  }

  Choices& choices_;
  const Features& features_;
  const Scenario& scenario_;
  const Model& model_;
  bool users_model_;
  bool step_rules_ = false;
  bool group_rules_ = false;
  bool half_precision_ = false;
  SmallVector<const Node*, 32> operators_;
};

void draw_switches(Choices& choices, const Features& features, const GeneratorOptions& given, Options& options) {
  options.host_cpu = given.host_cpu ? *given.host_cpu : !(features.cpu_modes && choices.one_in(2));
  options.cpu_devices = given.cpu_devices.value_or(CpuDevices::allowed);
  if (features.plain_dag) return;
  if (features.cpu_modes && !given.cpu_devices) {
    using enum CpuDevices;
    options.cpu_devices = choices.one_of({allowed, allowed, disabled, disabled, only});
  }
  if (features.traits.falls_back != Support::yes) return;
  options.fallback = !choices.one_in(6);
  options.fold = !choices.one_in(features.has(Family::ssd) ? 3 : 8);
  if (!options.bounds.empty()) options.out_of_bounds = choices.one_of({OutOfBounds::error, OutOfBounds::cpu});
}

std::string draw_heuristic(Choices& choices, const Features& features) {
  return choices.one_of({"fewest-steps", "fewest-steps", "greedy", features.costs ? "cost" : "greedy"});
}

}  // namespace

void draw_devices(Choices& choices, const Features& features, const GeneratorOptions& options, Scenario& scenario) {
  draw_switches(choices, features, options, scenario.options);
  scenario.heuristic = options.heuristic ? *options.heuristic : draw_heuristic(choices, features);
  scenario.devices = std::vector(options.fixed_devices);  // GCC 15 warns falsely about the copy assignment
  if (!scenario.devices.empty() || features.traits.fake_devices == Support::no) return;

  // Many partitioners know one accelerator only, and see all others as the CPU.
  const auto [least, most] = options.devices;
  const int count = features.plain_dag ? choices.mostly_low(least, most) : choices.between(least, most);
  const bool last_takes_all = !scenario.options.host_cpu && !choices.one_in(5);
  DeviceDrawer drawer(choices, features, scenario, options.around.has_value());
  scenario.devices.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) scenario.devices.push_back(drawer.draw(i, last_takes_all && i + 1 == count));
}

}  // namespace fakenpu::generation
