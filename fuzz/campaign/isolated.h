#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/harness.h"
#include "fuzz/campaign/limits.h"
#include "fuzz/campaign/startup.h"
#include "support/process/clock.h"

namespace fakenpu {

struct Checked {
  Verdict verdict;
  std::string target;  // its name and version
};

struct Job {
  Scenario scenario;
  CheckOptions options;
};

// `check` in worker processes, where a crash, a hang or too much memory is a finding like any other. Workers start
// when needed. They and their targets live on from one scenario to the next, and start again after such an end.
class IsolatedChecker {
 public:
  explicit IsolatedChecker(Harness harness, StartMode mode = StartMode::assume_quick);
  ~IsolatedChecker();

  // An error if the target cannot be made, and `timeout` once `is_over(deadline)`.
  Result<Checked> check(const Scenario& scenario, const CheckOptions& options = {}, double deadline = never);

  // Checks `count` jobs side by side. `job(i)` is called in order, when a worker is free, and may give nothing.
  // `done` is called as each ends. After `is_over(deadline)` the rest are left out.
  void check_each(std::size_t count, const std::function<std::optional<Job>(std::size_t)>& job,
                  const std::function<void(std::size_t, Result<Checked>)>& done, double deadline = never);

 private:
  class Slot;
  Harness harness_;
  std::vector<std::unique_ptr<Slot>> slots_;
};

// What `work` returns in a worker of its own, or how that worker failed. `timeout` once `is_over(deadline)`.
Result<std::string> call_in_worker(const std::function<Result<std::string>()>& work, const process::Limits& limits,
                                   double deadline = never);

}  // namespace fakenpu
