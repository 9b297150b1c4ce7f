#include "fuzz/campaign/search.h"

#include <algorithm>
#include <utility>

#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "fuzz/known_faults/steering.h"
#include "fuzz/properties/untested.h"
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
  }

  void run() {
    if (task_.failure) report_failure(std::move(*task_.failure));
    if (task_.repeats_case) run_case(progress_.index);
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
    std::atomic<double>& longest =
        progress_.startup.has_started() ? progress_.slowest_seconds : progress_.start_seconds;
    CheckOptions checks = options_of_case(index);
    checks.generated_model = !generator_.around;
    checks.users_model = generator_.around.has_value();
    checks.given_devices = !generator_.fixed_devices.empty();
    Verdict verdict = progress_.startup.check(scenario, target_, checks, task_.harness, link_);
    longest.store(std::max(longest.load(relaxed), seconds_now() - began_), relaxed);
    count_work(verdict);
    if (verdict.passed()) return count(progress_.passed);
    report_verdict(index, verdict, std::move(scenario));
  }

  void report_verdict(std::uint64_t index, const Verdict& verdict, Scenario scenario) {
    if (!verdict.findings.empty()) {
      report(index, verdict.findings, std::move(scenario));
    } else if (verdict.skipped || options_.generator.around) {
      link_.send(encode(WorkerReply(Skip{verdict.skipped ? *verdict.skipped : verdict.bad_input->message})));
    } else {
      const std::string message = "fakenpu generated an invalid scenario: " + verdict.bad_input->message;
      report(index,
             {Finding{std::string(generator_property), message, std::string(name_of(verdict.bad_input->status))}},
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

  void count_work(const Verdict& verdict) {
    for (std::size_t mark = 0; mark < mark_count_; ++mark) {
      if (verdict.coverage[mark]) count(progress_.marks[mark]);
    }
    const CheckedWork& work = verdict.checked;
    if (verdict.skipped || verdict.bad_input || (!work.shows_offload && work.unjudged.empty())) return;
    count(progress_.observed);
    if (work.offloaded) count(progress_.offloaded);
    if (work.compared) count(progress_.compared);
    if (verdict.passed() && work.compared && work.offloaded) count(progress_.tested);
    if (verdict.passed() && work.corrupted) count(progress_.hid_corruption);
    if (work.shows_offload) progress_.shows_offload.store(true, relaxed);
    for (const auto& [op, nodes] : work.operators) progress_.operators.add(op, nodes);
    for (const std::string& property : work.unjudged) progress_.unjudged.add(property, 1);
    if (generator_.around) {
      for (const std::string& part : untested_parts(generator_.around->model, work.reach))
        progress_.untested.add(part, 1);
    }
    for (const std::string& fault : verdict.unfired_faults) progress_.unfired_faults.add(fault, 1);
  }

  // One fault often breaks several properties, so a case counts for its most telling one that is no known fault.
  void report(std::uint64_t index, const std::vector<Finding>& findings, Scenario scenario) {
    link_.end_case();
    const auto unknown = std::ranges::find(findings, "", &Finding::known_fault);
    const Finding& finding = unknown != findings.end() ? *unknown : findings.front();
    FailedCase failed{.index = index, .finding = finding, .has = footprint_of(scenario)};
    for (const Finding& one : findings) {
      if (!one.known_fault.empty() && !std::ranges::contains(failed.known_faults, one.known_fault))
        failed.known_faults.push_back(one.known_fault);
    }
    if (std::ranges::none_of(task_.rules_known, [&](const Finding& known) { return same_rule(known, finding); })) {
      task_.rules_known.push_back(finding);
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
  process::Limits generator_limits_ = generator_limits(generator_, task_.harness);
  std::size_t mark_count_ = mark_names().size();
  double began_ = seconds_now();
};

}  // namespace

CheckOptions options_of_case(std::uint64_t index) { return {.deterministic = (index * 0x9e3779b97f4a7c15) >> 59 == 0}; }

process::Limits generator_limits(const GeneratorOptions& generator, const Harness& harness) {
  const WorkerOptions options = without_time_limit(harness.workers);
  return generator.around ? limits_for(*generator.around, options)
                          : limits_for(generator.nodes.value_or(CountRange{}).max, 0, options);
}

Scenario Regenerator::scenario_of(std::uint64_t index) {
  Scenario scenario = generate(options_.seed, index, options_.generator, harness_.operators);
  if (options_.steered_round.empty()) return scenario;
  if (!target_) target_ = harness_.make_target(scenario.target).value();
  return steer_round(options_.steered_round, fault_list_of(*target_), index, std::move(scenario), harness_.operators);
}

void search(SearchTask task, process::Link& link) {
  task.progress.startup.begin();
  const std::unique_ptr<Target> target = start_target(task.options.generator.target, task.harness, link);
  if (!target) return;
  Searcher(task, *target, link).run();
  link.begin_case(limits_for(0, 0, without_time_limit(task.harness.workers)));  // for the target's destructor
}

}  // namespace fakenpu
