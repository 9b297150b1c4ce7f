#pragma once

#include <bitset>
#include <span>
#include <vector>

#include "fuzz/properties/evidence.h"

namespace fakenpu {

using StatusSet = std::bitset<16>;  // indexed by Status

// Why a step could not run on a device, going by the fakes' records and the reference alone.
class Excuses {
 public:
  explicit Excuses(const Evidence& evidence);          // during prepare
  Excuses(const Evidence& evidence, std::size_t run);  // during one run

  std::span<const Call> calls() const { return calls_; }
  // The device that the step is tried on first.
  DeviceId own_device(StepId step) const;
  // The statuses with which the step may have failed there; none if it had no cause to.
  StatusSet of(StepId step, DeviceId device) const;
  // The statuses that may end it all: those of each step that had cause to fail wherever it could go.
  StatusSet unrecoverable() const;

 private:
  void gather() const;
  StatusSet of_call(const Call& call) const;
  bool has_input_past_limits(StepId step, DeviceId device) const;
  bool has_output_past_buffer_limit(StepId step) const;

  const Evidence& evidence_;
  const Records& records_;
  const Reference* reference_ = nullptr;
  std::span<const Call> calls_;
  mutable std::vector<StatusSet> table_;  // by device and step
};

}  // namespace fakenpu
