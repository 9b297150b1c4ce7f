#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/generate/choices.h"
#include "fuzz/generate/generator.h"
#include "fuzz/generate/operand.h"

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
  activation,
  layers,
  long_tail,  // foreign kernels compute these, and each takes longer to start than a whole case takes without
};

inline constexpr std::uint8_t any_rank = UINT8_MAX;

// One way to use a recipe.
struct Probe {
  std::uint16_t recipe = 0;      // its place among all
  DType dtype = DType::float32;  // of its first operand
  std::uint8_t rank = any_rank;
  bool quantised = false;
  std::uint32_t seed = 0;  // of its attributes; 0 for any
};

// The nodes that it needs room for.
int nodes_of(const Probe& probe);

// What a round of probes has shown of a target.
struct Steering {
  // Those of one operator that the target answered alike. Some it took, and the others break one rule.
  std::vector<std::vector<Probe>> favoured;
  std::vector<std::size_t> lacking;  // the recipes that it cannot even run, in order
};

// What one case may contain. Most features are off in most cases (swarm testing): a fault that needs three of them
// is often hidden by a fourth.
struct Features {
  const Traits& traits;
  std::span<const std::string> ops;  // if any, only these operators
  // The target does not compute as the reference does, so the case stays clear of what ONNX leaves open.
  bool own_kernels = false;
  bool whole_numbers = false;  // in inputs and weights, so that most kernels round nothing
  // Nothing but a DAG of one- and two-operand nodes with random support: the problem that a partitioner sees.
  bool plain_dag = false;
  int nodes = 0;
  int runs = 1;
  int opset = 21;

  Form form = Form::chain;
  int branch_count = 2;
  unsigned families = 0;      // a bit for each
  std::optional<Probe> lead;  // a use of a recipe that the case is sure to try
  const Steering* steering = nullptr;
  Types types = usual_types;
  DType float_type = DType::float32;  // of most inputs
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
  bool long_axes = false;
  int elements_max = 128;  // of a result
  int large_elements = 0;  // if not 0, the first input has so many, and a few results may too
  bool zeros = false;      // inputs that are partly or all zero
  bool misfits = false;    // inputs that contradict the model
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

// What all cases of a campaign have in common.
Features plain_features(const GeneratorOptions& options);
// The types that a case may have on this target.
Types types_of(const Traits& traits);
// Sets the lead, and lets the case have what that needs.
void lead_with(const Probe& probe, Features& features);

Features draw_features(Choices& choices, const GeneratorOptions& options);

}  // namespace fakenpu::generation
