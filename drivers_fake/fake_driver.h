#pragma once

#include <memory>
#include <span>
#include <vector>

#include "drivers_fake/journal.h"
#include "drivers_fake/profile/profile.h"
#include "sim/ops/operators.h"
#include "sim/partition/options.h"

namespace fakenpu {

// What a plugin needs of a fake, beyond the driver interface.
class Fake : public Driver {
 public:
  // Adds to what the last query about this model claimed.
  virtual void keep_claims(const Model& model, std::span<const NodeId> nodes) = 0;
  // The nodes of the quantised groups that it takes as one operator, where that changes its results. Sorted.
  virtual std::vector<NodeId> fused_in(const Model& model) = 0;
  // A step that an earlier session compiled. This is no call: it meets no fault, and is not logged.
  virtual std::unique_ptr<Executable> load(const CompileRequest& request, std::vector<NodeId> fused, int step) = 0;
};

// A driver that behaves as the profile says and computes with `operators`. It may be called from several threads.
// It misbehaves only through the profile's faults, and notes in the journal what callers do wrong.
// The profile, the operators and the journal must outlive it.
std::unique_ptr<Driver> make_fake_driver(const Profile& profile, DeviceId id, const Operators& operators,
                                         const Options& options, Journal& journal);

// Notes the calls to any driver in the journal, as a fake does its own.
std::unique_ptr<Driver> make_recorded_driver(std::unique_ptr<Driver> driver, DeviceId id, Journal& journal);

// The fakes of some profiles, followed by a host CPU that takes everything and never fails.
class FakeDevices {
 public:
  FakeDevices(std::span<const Profile> profiles, const Operators& operators, const Options& options, Journal& journal);

  void replace(DeviceId id, std::unique_ptr<Driver> driver);
  const Drivers& drivers() const { return drivers_; }

 private:
  std::vector<std::unique_ptr<Driver>> owned_;
  Drivers drivers_;
};

}  // namespace fakenpu
