#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "fuzz/campaign/harness.h"
#include "support/process/worker.h"

namespace fakenpu {

// One Relu on one device: the smallest scenario that makes the target ask its heuristic and use a device.
Scenario one_node_scenario(const Scenario& like);

enum class StartMode : std::uint8_t {
  assume_quick,  // until a case times out in a worker that has not started
  warm_up,       // check `one_node_scenario` first; if that does not start the worker, cases get the extra time
  warm_up_only,  // likewise, but cases get no extra time
  extra_time,    // the warm-up crashes, so only cases get the extra time
  strict,        // no warm-up and no extra time
};

// Tells a slow start from a hang. A provider or heuristic may start at its first use, so a worker counts as started
// only once a device has executed a step in it. A case that times out before then gets a second try, with time to
// start. This lives in shared memory, for one worker and each that replaces it.
class Startup {
 public:
  void set_mode(StartMode mode) { mode_ = mode; }
  bool has_started() const { return phase_ == Phase::started; }

  // In the worker, for each new target.
  void begin() { phase_ = Phase::not_started; }
  // In the worker: `check_guarded` within the limits for the scenario.
  Verdict check(const Scenario& scenario, Target& target, const CheckOptions& options, const Harness& harness,
                process::Link& link);

  // In the parent, after the worker failed in `check`. Nothing if a new worker has to check the scenario again.
  std::optional<Finding> finding_for(process::Failure failure, const WorkerOptions& options);

 private:
  enum class Phase : std::uint8_t { not_started, warming_up, started };

  bool gets_extra_time() const;
  void note(const Verdict& verdict);

  std::atomic<StartMode> mode_ = StartMode::assume_quick;
  std::atomic<Phase> phase_ = Phase::not_started;
};

}  // namespace fakenpu
