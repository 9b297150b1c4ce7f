#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "drivers_fake/fake_driver.h"
#include "sim/execute/step_runner.h"
#include "sim/partition/claims.h"
#include "sim/partition/plan.h"
#include "sim/passes/program.h"

namespace fakenpu {

// The fake driver inside another runtime, with our own step runner around it. It logs each call as it returns, and
// each failure that it gives back. After a reset its steps fail for good, but it compiles new ones. Callers make one
// call at a time.
class HostedFake {
 public:
  static constexpr DeviceId id{0};  // to the planner, the CPU and every later plugin are its host

  using WriteEntry = std::function<void(const LogEntry&, const Model&)>;

  struct Compiled {
    int number = 0;  // in the log
    std::unique_ptr<Executable> executable;
    std::vector<std::atomic<std::size_t>> learned_bytes;
  };

  // The profile, the operators and the journal must outlive it.
  HostedFake(const Profile& profile, const Operators& operators, Journal& journal, WriteEntry write,
             const Options& options = {});

  const Drivers& drivers() const { return devices_.drivers(); }
  Fake& driver() const { return static_cast<Fake&>(*drivers()[id]); }
  bool is_dead() const { return dead_; }

  // `log_query` must follow, once the claims are final. It lists the nodes `on_offer`, and the steps asked for.
  Claims ask(const Program& program);
  void log_query(const Model& model, const Claims& claims, std::span<const NodeId> on_offer,
                 std::span<const Step> steps, bool after_layout = false);

  // The program must outlive the result.
  StepResult<Compiled> compile(const Program& program, const Step& step);
  // A step that an earlier session compiled under this number.
  StepResult<Compiled> load(const Program& program, const Step& step, std::vector<NodeId> fused, int number);
  StepResult<std::vector<Tensor>> execute(const Program& program, const Step& step, Compiled& compiled,
                                          std::span<const Tensor* const> inputs);

  // Logs a failure that the plugin is about to report.
  std::unexpected<StepFailure> give_up(const StepFailure& failure, std::optional<int> step = {});

 private:
  StepResult<> check_alive(int step);
  void write_log(const Trace& trace, const Model& model);

  const Profile& profile_;
  Journal& journal_;
  WriteEntry write_;
  FakeDevices devices_;
  bool dead_ = false;
  int steps_compiled_ = 0;
  int steps_lost_ = 0;  // those before the last reset
};

}  // namespace fakenpu
