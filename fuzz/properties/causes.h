#pragma once

#include <bitset>
#include <vector>

#include "fuzz/properties/evidence.h"

namespace fakenpu {

// Why prepare or one run could fail, going by the scenario, the reference and the log alone.
class Causes {
 public:
  using Statuses = std::bitset<16>;  // indexed by Status

  explicit Causes(const Evidence& evidence);          // during prepare
  Causes(const Evidence& evidence, std::size_t run);  // during one run

  // Whether something in this very case gives the target cause to end with this status.
  bool explain(Status status) const;

  // The rest needs a log.
  LogIndex::Entries entries() const;
  // The device that the step is tried on first.
  DeviceId own_device(StepId step) const;
  // The statuses with which the step may have failed there; none if it had no cause to.
  Statuses of(StepId step, DeviceId device) const;

 private:
  Statuses of_model() const;
  Statuses of_profiles() const;
  Statuses of_logged_steps() const;
  Statuses of_call(const LogEntry& call) const;
  void gather() const;
  bool has_unclaimed_node() const;
  template <class Predicate>
  bool may_have(std::span<const ValueId> values, Predicate holds) const;

  const Evidence& evidence_;
  std::size_t run_ = 0;
  const Truth* truth_ = nullptr;         // null during prepare
  mutable std::vector<Statuses> table_;  // by device and step
};

// The name of an output whose buffer in this run is too small for it, or null.
const std::string* short_buffer(const Evidence& evidence, std::size_t run);

}  // namespace fakenpu
