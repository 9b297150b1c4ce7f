#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/format/scenario.h"

namespace fakenpu {

// The generator draws a feature, and the properties demand it, only after `yes`. A scenario that needs it is skipped
// only after `no`. So a target that says nothing is neither blamed for a feature nor kept from it.
enum class Support : std::uint8_t { unstated, no, yes };

enum class Rounding : std::uint8_t {
  exact,    // the reference's kernels, so results must match bit for bit
  float32,  // kernels of its own
  float16,  // kernels of its own, which may hold float32 values in half precision
};

// Who refuses an input outside a scenario's `bounds`.
enum class BoundsCheck : std::uint8_t { unstated, by_runtime, by_devices };

// What a target can do. The generator, the skips and the properties go by this, and never by which target it is.
struct Traits {
  std::vector<std::string> operators;  // spelled as in profiles; empty for all of ONNX's
  std::vector<DType> dtypes;           // empty for all
  bool control_flow = true;            // If and Loop
  Rounding rounding = Rounding::exact;
  BoundsCheck bounds = BoundsCheck::unstated;

  Support ssd_operators = Support::unstated;
  Support fake_devices = Support::unstated;    // it runs the scenario's devices, with their limits and faults
  Support cpu_switches = Support::unstated;    // `host_cpu` and `cpu_devices`
  Support falls_back = Support::unstated;      // a step that fails moves on, as in our own runtime
  Support caller_buffers = Support::unstated;  // `output_capacity`
  Support limits = Support::unstated;          // `max_tensor_bytes` and `max_loop_iterations`
  Support checks_inputs = Support::unstated;   // it refuses inputs that contradict the model

  bool exact_statuses = false;  // a failure has the status that our own runtime gives it; else any status will do
  bool device_memory = false;   // it heeds that key of a profile
  bool optimises = false;       // it heeds `optimize`, and then rewrites the graph and folds constants
  bool saves_models = false;    // it heeds `reload`
  bool binds_io = false;        // it heeds `io_binding`
  bool changes_layout = false;  // it heeds `layout` in a profile
  bool orders_steps = true;     // the order of `Observation::steps` is the one in which they run
  bool steers_on_cpu = false;   // an If or Loop needs the host CPU, even if its bodies do not
  // Its CPU lacks some valid models, so a failure that stays without devices and optimiser is a skip, not a finding.
  bool has_cpu_gaps = false;
  bool concurrent_runs = false;   // it overlaps the runs that are `concurrent`
  bool earlier_sessions = false;  // it heeds that option, and a fault that strikes `once` does so in each scenario anew
  Support step_rules = Support::unstated;    // it heeds a device's rules about whole steps, and `fuses`
  Support half_devices = Support::unstated;  // its log shows what each device with `precision: float16` executed

  bool contrib_operators = false;  // those of ONNX Runtime, as in `com.microsoft`

  std::vector<std::string> partitioners;  // its own, if it has several; each case draws one
};

// Those of our own runtime, which can do everything that a scenario can ask for.
const Traits& native_traits();

// What the scenario needs and the target lacks, as in "no ssd operators". Nothing if it can be run.
std::optional<std::string> lack_of(const Traits& traits, const Scenario& scenario);

}  // namespace fakenpu
