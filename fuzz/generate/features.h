#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "fuzz/generate/choices.h"
#include "fuzz/generate/generator.h"

namespace fakenpu::generation {

// Where a node looks for its operands.
enum class Form : std::uint8_t {
  chain,     // the newest value, with skip connections for second operands
  branches,  // a few parallel chains, which second operands cross and join
  local,     // any of the last eight values
  wide,      // any value
};

// Operators that are switched on and off together.
enum class Family : std::uint8_t {
  arithmetic,  // one or two operands, and a result of their shape
  logic,
  constants,
  layout,
  reduction,
  data_dependent,
  shape_arithmetic,
  control_flow,
  quantised,
  ssd,
  network,
};

inline constexpr int family_count = static_cast<int>(Family::network) + 1;

// What one case may contain. Most features are off in most cases (swarm testing): a fault that needs three of them
// is often hidden by a fourth.
struct Features {
  const Traits& traits;
  std::span<const std::string> ops;  // if any, only these operators
  // The target does not compute as the reference does. So values are whole numbers, which no kernel rounds, and the
  // case stays clear of what ONNX leaves open.
  bool own_kernels = false;
  // Nothing but a DAG of one- and two-operand nodes with random support: the problem that a partitioner sees.
  bool plain_dag = false;
  int nodes = 0;
  int runs = 1;
  int opset = 21;

  Form form = Form::chain;
  int branch_count = 2;
  unsigned families = 0;  // a bit for each
  bool constant_operands = false;
  bool overridable = false;
  bool fed_indices = false;  // axes, pads and shapes that are no constants
  bool dead_nodes = false;
  bool inner_outputs = false;  // values that nodes read are outputs too
  bool odd_outputs = false;    // inputs, constants and repeats among the outputs
  bool nested_names = false;   // names that are prefixes of each other
  bool named_nodes = false;
  int iterations_max = 0;  // if not 0, the runtime's limit, and loops may be endless

  bool dynamic_inputs = false;
  bool preprocessing = false;  // the first node tends to make a dynamic shape fixed
  bool bounds = false;
  bool point_bounds = false;  // every bound is one size
  bool strays = false;        // sizes just past a bound
  bool empty_tensors = false;
  bool large_tensors = false;
  bool zeros = false;    // inputs that are partly or all zero
  bool misfits = false;  // inputs that contradict the model
  bool caller_buffers = false;

  bool faults = false;
  bool costs = false;
  bool device_memory = false;
  bool cpu_modes = false;
  bool shape_rules = false;    // static and bounded devices
  bool device_limits = false;  // max_dim and empty_tensors
  bool operand_rules = false;  // types, ranks, constants and attributes

  bool has(Family family) const { return (families >> static_cast<int>(family) & 1) != 0; }
};

Features draw_features(Choices& choices, const GeneratorOptions& options);

}  // namespace fakenpu::generation
