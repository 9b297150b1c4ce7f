#pragma once

#include <cstdint>
#include <vector>

#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

// The edits that take the triggers of ONNX Runtime's known faults away. `Trigger` says what they must keep.
namespace fakenpu {

// Leaves `device_memory` only to the first provider that has it.
std::vector<Scenario> with_one_device_memory(const Scenario& scenario, const Operators& operators);

// An input that some run gives loses its default, and the other runs give the default's value.
std::vector<Scenario> without_overridden_defaults(const Scenario& scenario, const Operators& operators);

// The runs go to the session that compiles.
std::vector<Scenario> without_reload(const Scenario& scenario, const Operators& operators);

// Puts an Abs before each Size of a list of integers that comes from a Shape. Inference does not follow it.
std::vector<Scenario> with_opaque_shapes(const Scenario& scenario, const Operators& operators);

// A scenario for each run, whose model declares the sizes of that run's inputs.
std::vector<Scenario> with_fixed_sizes(const Scenario& scenario, const Operators& operators);

// These put an Expand that changes nothing before each Pad with `axes`, each node with blocked scales, and each cast to
// bool. ONNX Runtime neither moves a Transpose through it, nor joins the nodes on its two sides.
std::vector<Scenario> with_shielded_pads(const Scenario& scenario, const Operators& operators);
std::vector<Scenario> with_shielded_blocks(const Scenario& scenario, const Operators& operators);
std::vector<Scenario> with_shielded_bool_casts(const Scenario& scenario, const Operators& operators);

// Each Transpose that a run reaches states its `perm`.
std::vector<Scenario> with_stated_perms(const Scenario& scenario, const Operators& operators);

// Casts the operand and the scale of each QuantizeLinear of float16.
std::vector<Scenario> with_float32_quantizers(const Scenario& scenario, const Operators& operators);

// No AveragePool counts its padding.
std::vector<Scenario> without_counted_padding(const Scenario& scenario, const Operators& operators);

// A Loop's body returns an Identity of its iteration number.
std::vector<Scenario> with_copied_iteration_numbers(const Scenario& scenario, const Operators& operators);

// Each omitted output gets a value that nothing reads.
std::vector<Scenario> without_omitted_outputs(const Scenario& scenario, const Operators& operators);

// A scenario for each way that the runs take through the If and Loop nodes, with the nodes on that way in one graph.
// What a body or such a node gives to others becomes an input, with the value that it last had in the reference.
std::vector<Scenario> without_control_flow(const Scenario& scenario, const Operators& operators);

// Likewise, and also without the nodes that ONNX Runtime may inline.
std::vector<Scenario> without_functions(const Scenario& scenario, const Operators& operators);

std::vector<Scenario> without_device_memory(const Scenario& scenario, const Operators& operators);

// Each computed 4-bit value with as many elements as a computed value of bytes becomes an output, so that its buffer is
// never free. Its QuantizeLinear gets an Expand before it, or a Transpose that moves through would make another such
// value.
std::vector<Scenario> with_kept_nibbles(const Scenario& scenario, const Operators& operators);

// Each Resize gets a copy of the scales or sizes that it shares, in its own graph. Of computed ones that is their Abs.
std::vector<Scenario> with_own_resize_targets(const Scenario& scenario, const Operators& operators);

// Each device keeps to the nodes of one graph.
void keep_devices_to_one_graph(Scenario& scenario, std::uint64_t choice);

// No device takes an If or Loop whole that captures a value.
void leave_capturing_nodes(Scenario& scenario, std::uint64_t choice);

}  // namespace fakenpu
