#include "fuzz/campaign/search.h"

#include <algorithm>
#include <utility>

#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

// Each counter has one writer, so it needs no locked instruction.
void count(std::atomic<std::uint64_t>& counter) { counter.store(counter.load(relaxed) + 1, relaxed); }

class Searcher {
 public:
  Searcher(SearchOrder& order, Target& target, Link& link)
      : order_(order), options_(order.options), desk_(order.desk), target_(target), link_(link) {
    const GeneratorOptions& generator = options_.generator;
    generator_limits_ = generator.around ? limits_for(*generator.around, WorkerOptions{})
                                         : limits_for(generator.nodes.value_or(CountRange{}).max, 0, WorkerOptions{});
  }

  void run() {
    if (order_.failure) report_failure(std::move(*order_.failure));
    while (const std::optional<std::uint64_t> index = take_case()) run_case(*index);
  }

 private:
  std::optional<std::uint64_t> take_case() {
    desk_.stage.store(DeskStage::between_cases, relaxed);
    began_ = seconds_now();
    // However short the time, one case is checked.
    if (began_ >= order_.deadline && order_.cases_taken.load(relaxed) > 0) return std::nullopt;
    const std::uint64_t index = options_.shard.index + order_.cases_taken.fetch_add(1, relaxed) * options_.shard.count;
    if (options_.cases && index >= *options_.cases) return std::nullopt;
    desk_.index.store(index, std::memory_order_release);
    return index;
  }

  Scenario generate_case(std::uint64_t index) {
    desk_.stage.store(DeskStage::generating, relaxed);
    link_.begin_case(generator_limits_);
    return generate(options_.seed, index, options_.generator, order_.harness.operators);
  }

  void run_case(std::uint64_t index) {
    Scenario scenario = generate_case(index);
    desk_.stage.store(DeskStage::checking, relaxed);
    Verdict verdict = check_guarded(scenario, target_, options_of_case(index), order_.harness, link_);
    std::atomic<double>& longest = std::exchange(is_warm_, true) ? desk_.slowest_seconds : desk_.start_seconds;
    longest.store(std::max(longest.load(relaxed), seconds_now() - began_), relaxed);
    for (std::size_t mark = 0; mark < mark_count_; ++mark) {
      if (verdict.coverage[mark]) count(desk_.marks[mark]);
    }
    if (verdict.passed()) return count(desk_.passed);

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
    const std::uint64_t index = desk_.index;
    Scenario scenario = generate_case(index);
    failure.known_fault = target_.known_fault(scenario, failure);
    report(index, failure, std::move(scenario));
  }

  void report(std::uint64_t index, const Finding& finding, Scenario scenario) {
    Sighting sighting{index, finding};
    if (std::ranges::none_of(order_.causes_known, [&](const Finding& known) { return same_cause(known, finding); })) {
      order_.causes_known.push_back(finding);
      sighting.scenario = std::move(scenario);
    }
    link_.send(encode(WorkerReply(std::move(sighting))));
  }

  SearchOrder& order_;
  const CampaignOptions& options_;
  Desk& desk_;
  Target& target_;
  Link& link_;
  CaseLimits generator_limits_;
  std::size_t mark_count_ = mark_names().size();
  double began_ = 0;
  bool is_warm_ = false;
};

}  // namespace

CheckOptions options_of_case(std::uint64_t index) { return {.deterministic = (index * 0x9e3779b97f4a7c15) >> 59 == 0}; }

void search(SearchOrder order, Link& link) {
  const std::unique_ptr<Target> target = start_target(order.options.generator.target, order.harness, link);
  if (!target) return;
  Searcher(order, *target, link).run();
  link.begin_case(limits_for(0, 0, order.harness.workers));  // for the target's destructor
}

}  // namespace fakenpu
