#pragma once

#include <string>
#include <vector>

#include "analysis/compare/comparison.h"
#include "analysis/compare/remote.h"

namespace fakenpu {

struct Contender {
  std::string name;           // for reports
  std::string scenario_name;  // as in `options.heuristic`
  Heuristic heuristic;
  std::function<void()> warm_up;  // if given, called in each new worker before the heuristic is timed
};

// Puts the same problems to several heuristics. Each has a worker process, and they take turns, so that none slows
// another down.
class Contest {
 public:
  Contest(const std::vector<Contender>& contenders, const std::vector<Metric>& metrics, const Operators& operators,
          const WorkerOptions& workers);

  // An error, which is counted as a skip, if no heuristic could plan the scenario. `name` is its name in reports.
  // Once `is_over(deadline)` the scenario does not count.
  Result<> play(const Scenario& scenario, const std::string& name, double deadline);

  // Adds up, and shrinks the losses for so many seconds at most.
  Comparison finish(double shrink_seconds);

 private:
  struct Player {
    std::string scenario_name;
    RemoteFunction<Measures> plan;
    int hangs = 0;
  };

  void note_failure(std::size_t player, const Error& error, const std::string& problem);
  void note_losses(const Scenario& scenario, const Round& round);
  void shrink_loss(Loss& loss, double deadline);

  const Operators& operators_;
  RemoteFunction<Optimum> referee_;
  std::vector<Player> players_;
  Comparison comparison_;
};

}  // namespace fakenpu
