#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/comparison.h"
#include "analysis/compare/remote.h"
#include "fuzz/generate/generator.h"

namespace fakenpu::compare {

struct Subject {
  std::string name;           // for reports
  std::string scenario_name;  // as in `options.heuristic`
  Heuristic heuristic;
  bool is_external = false;  // a program, which has to start before it is timed
};

struct GeneratedProblems {
  std::uint64_t seed = 0;
  const GeneratorOptions& options;
  std::uint64_t count = 0;
  std::string label;  // reports call each "LABEL INDEX"
};

// Puts the same problems to several heuristics. Each has a worker process, and they take turns, so that none slows
// another down.
class Comparator {
 public:
  Comparator(const std::vector<Subject>& subjects, const std::vector<Metric>& metrics, const Operators& operators,
             const WorkerOptions& workers);

  // An error, which is counted as a skip, if no heuristic could plan the scenario. `name` is its name in reports.
  // Once `is_over(deadline)` the scenario does not count.
  Result<> add(const Scenario& scenario, const std::string& name, double deadline);

  // `on_problem` gets the name of each before it is planned.
  void add_generated(const GeneratedProblems& problems, double deadline,
                     const std::function<void(const std::string&)>& on_problem);

  // Adds up, and shrinks the losses for so many seconds at most.
  Comparison finish(double shrink_seconds);

 private:
  struct RemoteHeuristic {
    std::string scenario_name;
    RemoteFunction<Measures> plan;
    int hangs = 0;
  };

  void note_failure(std::size_t position, const Error& error, const std::string& problem);
  void note_losses(const Scenario& scenario, const ProblemResult& result);
  void shrink_loss(Loss& loss, double deadline);

  const Operators& operators_;
  RemoteFunction<Optimum> find_optimum_;
  std::vector<RemoteHeuristic> heuristics_;
  Comparison comparison_;
};

// A line for each heuristic and metric whose total is more than `percent` above that of the first heuristic.
std::vector<std::string> find_regressions(const Comparison& comparison, const std::vector<Metric>& metrics,
                                          double percent);

// Why the figures say nothing about the heuristics, if so.
std::optional<std::string> why_nothing_was_compared(const Comparison& comparison);

// Writes each loss to FOLDER/LOSER_loses_to_WINNER_on_METRIC.yaml, and notes its path.
Result<> save_losses(Comparison& comparison, const std::string& folder);

}  // namespace fakenpu::compare
