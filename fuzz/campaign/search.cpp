#include "fuzz/campaign/search.h"

#include <algorithm>
#include <utility>

#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "fuzz/known_faults/steering.h"
#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// Each counter has one writer, so it needs no locked instruction.
void count(std::atomic<std::uint64_t>& counter) { counter.store(counter.load(relaxed) + 1, relaxed); }

class Searcher {
 public:
  Searcher(SearchTask& task, Target& target, process::Link& link)
      : task_(task), options_(task.options), progress_(task.progress), target_(target), link_(link) {
    if (!generator_.traits) generator_.traits = target.traits();
    const GeneratorOptions& generator = generator_;
    generator_limits_ = generator.around ? limits_for(*generator.around, WorkerOptions{})
                                         : limits_for(generator.nodes.value_or(CountRange{}).max, 0, WorkerOptions{});
  }

  void run() {
    if (task_.failure) report_failure(std::move(*task_.failure));
    while (const std::optional<std::uint64_t> index = take_case()) run_case(*index);
  }

 private:
  std::optional<std::uint64_t> take_case() {
    progress_.stage.store(SearchStage::between_cases, relaxed);
    began_ = seconds_now();
    // However short the time, one case is checked.
    if (began_ >= task_.deadline && task_.cases_taken.load(relaxed) > 0) return std::nullopt;
    const std::uint64_t index = options_.shard.index + task_.cases_taken.fetch_add(1, relaxed) * options_.shard.count;
    if (options_.cases && index >= *options_.cases) return std::nullopt;
    progress_.index.store(index, std::memory_order_release);
    return index;
  }

  Scenario generate_case(std::uint64_t index) {
    progress_.stage.store(SearchStage::generating, relaxed);
    link_.begin_case(generator_limits_);
    const Operators& operators = task_.harness.operators;
    return steer_round(options_.steered_round, fault_list_of(target_), index,
                       generate(options_.seed, index, generator_, operators), operators);
  }

  void run_case(std::uint64_t index) {
    Scenario scenario = generate_case(index);
    progress_.stage.store(SearchStage::checking, relaxed);
    Verdict verdict = check_guarded(scenario, target_, options_of_case(index), task_.harness, link_);
    std::atomic<double>& longest = std::exchange(is_warm_, true) ? progress_.slowest_seconds : progress_.start_seconds;
    longest.store(std::max(longest.load(relaxed), seconds_now() - began_), relaxed);
    for (std::size_t mark = 0; mark < mark_count_; ++mark) {
      if (verdict.coverage[mark]) count(progress_.marks[mark]);
    }
    if (verdict.passed()) return count(progress_.passed);
    report_verdict(index, verdict, std::move(scenario));
  }

  void report_verdict(std::uint64_t index, const Verdict& verdict, Scenario scenario) {
    if (!verdict.findings.empty()) {
      // One fault often breaks several properties, so a case counts for its most telling one.
      const auto unknown = std::ranges::find(verdict.findings, "", &Finding::known_fault);
      report(index, unknown != verdict.findings.end() ? *unknown : verdict.findings[0], std::move(scenario));
    } else if (verdict.skipped || options_.generator.around) {
      link_.send(encode(WorkerReply(Skip{verdict.skipped ? *verdict.skipped : verdict.bad_input->message})));
    } else {
      const std::string message = "fakenpu generated an invalid scenario: " + verdict.bad_input->message;
      report(index, {std::string(generator_property), message, std::string(name_of(verdict.bad_input->status))},
             std::move(scenario));
    }
  }

  void report_failure(Finding failure) {
    const std::uint64_t index = progress_.index;
    Scenario scenario = generate_case(index);
    const Verdict verdict =
        blame_worker_failure(std::move(failure), scenario, target_, options_of_case(index), task_.harness, link_);
    report_verdict(index, verdict, std::move(scenario));
  }

  void report(std::uint64_t index, const Finding& finding, Scenario scenario) {
    FailedCase failed{index, finding};
    if (std::ranges::none_of(task_.causes_known, [&](const Finding& known) { return same_cause(known, finding); })) {
      task_.causes_known.push_back(finding);
      failed.scenario = std::move(scenario);
    }
    link_.send(encode(WorkerReply(std::move(failed))));
  }

  SearchTask& task_;
  const CampaignOptions& options_;
  GeneratorOptions generator_ = options_.generator;
  SearchProgress& progress_;
  Target& target_;
  process::Link& link_;
  process::Limits generator_limits_;
  std::size_t mark_count_ = mark_names().size();
  double began_ = 0;
  bool is_warm_ = false;
};

}  // namespace

CheckOptions options_of_case(std::uint64_t index) { return {.deterministic = (index * 0x9e3779b97f4a7c15) >> 59 == 0}; }

void search(SearchTask task, process::Link& link) {
  const std::unique_ptr<Target> target = start_target(task.options.generator.target, task.harness, link);
  if (!target) return;
  Searcher(task, *target, link).run();
  link.begin_case(limits_for(0, 0, task.harness.workers));  // for the target's destructor
}

}  // namespace fakenpu
