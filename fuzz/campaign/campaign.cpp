#include "fuzz/campaign/campaign.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <deque>
#include <ranges>

#include "fuzz/campaign/early_shrink.h"
#include "fuzz/campaign/faults_gone.h"
#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/probing.h"
#include "fuzz/campaign/root_causes.h"
#include "fuzz/campaign/search.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "fuzz/properties/names.h"
#include "fuzz/properties/undefined.h"
#include "fuzz/targets/unheeded.h"
#include "sim/base/fail.h"
#include "support/process/shared_memory.h"
#include "support/text/words.h"

namespace fakenpu {
namespace {

// How long a timed campaign may go on after its time, to shrink what it found last.
constexpr double grace_seconds = 2;
// A case this slow may be a hang.
constexpr double suspect_seconds = 2;
constexpr std::size_t skip_reasons_max = 200;

// One worker, and then each that replaces it.
struct Slot {
  std::shared_ptr<SearchProgress> progress = make_process_shared<SearchProgress>();
  std::unique_ptr<process::Worker> worker;  // null once its work is done
};

// The cases that break one rule of one property.
struct BrokenRule {
  Finding finding;
  double cpu_seconds = 0;  // until it was first seen
  std::unique_ptr<RootCauses> causes;
  std::vector<std::size_t> discoveries;  // the position of each cause in the tally
  std::uint64_t first_index = UINT64_MAX;
};

// For shrinking, where each further worker would start an external heuristic anew.
Harness with_one_job(Harness harness) {
  harness.workers.jobs = 1;
  return harness;
}

double cpu_seconds_of_ended_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
}

class Campaign {
 public:
  Campaign(const CampaignOptions& options, const Harness& harness, const CampaignListener& listener)
      : options_(options),
        harness_(harness),
        listener_(listener),
        deadline_(began_ + options.seconds.value_or(never)) {}

  Result<Tally> run() {
    const std::uint64_t share = options_.cases.value_or(UINT64_MAX) / options_.shard.count;
    slots_.resize(std::clamp<std::uint64_t>(share, 1, harness_.workers.jobs));
    for (Slot& slot : slots_) start_worker(slot);
    while (!workers().empty() && !must_stop()) {
      // Read before the messages: a worker reports a case before it takes the next.
      const std::uint64_t finished_below = lowest_running_index();
      wait_for_any(workers());
      for (Slot& slot : slots_) FAKENPU_TRY(read_replies(slot));
      look_for_a_hang();
      update_tally();
      listener_.on_progress(tally_);
      const auto is_ready = [&] { return !pending_.empty() && pending_.begin()->first < finished_below; };
      if (options_.fail_fast && is_ready()) break;
      // Shrink for half of the remaining time at most, since more findings may come. The workers go on meanwhile.
      while (is_ready() && !is_over(deadline_)) examine_first(deadline_ + grace_seconds, 2);
    }

    for (Slot& slot : slots_) slot.worker.reset();
    update_tally();
    const double end = std::max(deadline_, seconds_now()) + grace_seconds;
    while (!pending_.empty()) examine_first(end, 1);
    for (BrokenRule& rule : rules_) rule.causes.reset();
    update_tally();
    add_up_names();
    return std::move(tally_);
  }

 private:
  std::vector<process::Worker*> workers() const {
    std::vector<process::Worker*> all;
    for (const Slot& slot : slots_) {
      if (slot.worker) all.push_back(slot.worker.get());
    }
    return all;
  }

  // A case that is under way when the time is up may be a hang, so it runs to its end. One on a large model is
  // dropped instead, since it may rightly take minutes.
  bool must_stop() const {
    return interrupted() || (is_over(deadline_ + grace_seconds) && tally_.cases > 0 && has_large_model());
  }

  bool has_large_model() const {
    const std::optional<Scenario>& around = options_.generator.around;
    return around && limits_for(*around, harness_.workers).free_seconds > 0;
  }

  // Starts to shrink a suspected hang early, if there would be no time left once it is proven.
  void look_for_a_hang() {
    if (first_hang_ != UINT64_MAX && (!early_ || first_hang_ <= early_->index())) return;
    const std::uint64_t index = lowest_running_index();
    if (early_ && early_->index() < index) early_.reset();  // it was only slow
    const auto is_suspect = [&](const Slot& slot) {
      return slot.worker && slot.progress->index == index && slot.progress->stage == SearchStage::checking &&
             slot.worker->case_seconds() > suspect_seconds;
    };
    if (early_ || std::ranges::none_of(slots_, is_suspect) || has_large_model()) return;
    const double limit = limits_for(0, 0, harness_.workers).seconds;
    const double proven_at = seconds_now() + limit - suspect_seconds;
    if (deadline_ > proven_at + 2 * limit) return;
    early_.emplace(options_, index, one_job_, std::max(deadline_ + grace_seconds, proven_at),
                   longest(&SearchProgress::slowest_seconds));
  }

  std::uint64_t lowest_running_index() const {
    std::uint64_t lowest = UINT64_MAX;
    for (const Slot& slot : slots_) {
      if (slot.worker) lowest = std::min<std::uint64_t>(lowest, slot.progress->index);
    }
    return lowest;
  }

  void start_worker(Slot& slot, std::optional<Finding> failure = {}, bool repeats_case = false) {
    SearchTask task{options_, harness_, deadline_, *cases_taken_, *slot.progress, std::move(failure), {}, repeats_case};
    for (const BrokenRule& rule : rules_) {
      if (rule.first_index < slot.progress->index) task.rules_known.push_back(rule.finding);
    }
    slot.progress->stage = SearchStage::starting;
    slot.worker =
        std::make_unique<process::Worker>([&](process::Link& link) { search(task, link); }, harness_.workers.echo);
  }

  Result<> read_replies(Slot& slot) {
    if (!slot.worker) return {};
    while (const auto message = slot.worker->next_message()) {
      WorkerReply reply = decode<WorkerReply>(*message);
      if (auto* error = std::get_if<Error>(&reply)) return std::unexpected(std::move(*error));
      if (auto* started = std::get_if<TargetStarted>(&reply)) {
        tally_.target = started->name;
        tally_.unchecked = unheeded_keys(started->traits, options_.generator.fixed_devices);
        if (!options_.generator.traits) options_.generator.traits = started->traits;
      }
      if (auto* failed = std::get_if<FailedCase>(&reply)) record(std::move(*failed));
      if (auto* skip = std::get_if<Skip>(&reply)) record(*skip);
    }
    if (slot.worker->has_ended()) return replace_worker(slot);
    // Later hangs only add to the count of the first, so they get no long wait.
    if (slot.progress->stage == SearchStage::checking && slot.progress->index > first_hang_) {
      slot.worker->cap_seconds(
          brief_wait(std::max(longest(&SearchProgress::start_seconds), longest(&SearchProgress::slowest_seconds))));
    } else {
      slot.worker->cap_seconds(never);
    }
    return {};
  }

  Result<> replace_worker(Slot& slot) {
    const std::optional<process::Failure> ending = slot.worker->failure();
    slot.worker.reset();
    if (!ending) return {};
    std::optional<Finding> failure = finding_of(*ending);
    const SearchStage stage = slot.progress->stage;
    if (stage == SearchStage::starting) return std::unexpected(start_error(*failure));
    if (stage == SearchStage::checking) {
      const std::uint64_t index = slot.progress->index;
      const bool is_later_hang = failure->property == hang_property && index > first_hang_;
      if (!is_later_hang) failure = slot.progress->startup.finding_for(*ending, harness_.workers);
      if (failure && failure->property == hang_property) first_hang_ = std::min(first_hang_, index);
      start_worker(slot, failure, !failure);
      return {};
    }
    // The generator or the target's destructor failed, so the finding has no scenario.
    const bool in_generator = stage == SearchStage::generating;
    failure->rule = in_generator ? "generator" : "shutdown";
    failure->message.insert(0, in_generator ? "while the case was generated, " : "while the target shut down, ");
    add_pending({slot.progress->index, std::move(*failure)});
    if (!in_generator) return {};
    ++not_passed_;
    start_worker(slot);
    return {};
  }

  void record(const Skip& skip) {
    ++not_passed_;
    ++tally_.skipped;
    auto& reasons = tally_.skip_reasons;
    ++reasons[reasons.size() < skip_reasons_max || reasons.contains(skip.reason) ? skip.reason : "other reasons"];
  }

  void record(FailedCase failed) {
    ++not_passed_;
    for (const std::string& id : failed.known_faults) ++tally_.known_faults[id];
    if (failed.finding.known_fault.empty() || options_.known_faults) add_pending(std::move(failed));
  }

  BrokenRule& rule_of(const Finding& finding) {
    for (BrokenRule& rule : rules_) {
      if (same_rule(rule.finding, finding)) return rule;
    }
    return rules_.emplace_back(finding, cpu_seconds(), std::make_unique<RootCauses>(options_, one_job_));
  }

  void add_pending(FailedCase failed) {
    const std::uint64_t index = failed.index;
    BrokenRule& rule = rule_of(failed.finding);
    rule.first_index = std::min(rule.first_index, index);
    pending_.emplace(index, std::move(failed));
  }

  // Counts the pending case with the lowest index for its root cause, and reports each new cause that it shows.
  // The time until `end` is shared with `shares - 1` further findings, and with the rules that have no finding yet.
  void examine_first(double end, std::size_t shares) {
    FailedCase failed = std::move(pending_.extract(pending_.begin()).mapped());
    BrokenRule& rule = rule_of(failed.finding);
    const auto deadline = [&] {
      const auto is_waiting = [&](const BrokenRule& other) { return &other != &rule && other.discoveries.empty(); };
      const std::size_t waiting = options_.fail_fast ? 0 : std::ranges::count_if(rules_, is_waiting);
      const double now = seconds_now();
      return now + (end - now) / static_cast<double>(shares + waiting);
    };
    if (!rule.discoveries.empty()) {
      const std::optional<std::size_t> cause = rule.causes->explaining(failed.has);
      const std::size_t known = rule.discoveries.size();
      find_other_causes(failed, rule, deadline);
      if (cause || rule.discoveries.size() == known) ++tally_.discoveries[rule.discoveries[cause.value_or(0)]].cases;
    } else if (!options_.fail_fast || tally_.discoveries.empty()) {
      report(failed, std::move(failed.scenario), rule, deadline());
      find_other_causes(failed, rule, deadline);
    }
  }

  void find_other_causes(const FailedCase& failed, BrokenRule& rule, const std::function<double()>& deadline) {
    while (!options_.fail_fast) {
      std::optional<Scenario> rest = rule.causes->find_another(failed, deadline());
      if (!rest) return;
      report(failed, std::move(rest), rule, deadline());
    }
  }

  void report(const FailedCase& failed, std::optional<Scenario> scenario, BrokenRule& rule, double deadline) {
    const bool is_first = rule.discoveries.empty();
    Discovery discovery{.finding = failed.finding,
                        .scenario = std::move(scenario),
                        .index = failed.index,
                        .cases = 1,
                        .cpu_seconds = is_first ? rule.cpu_seconds : cpu_seconds(),
                        .nodes_before = failed.has.nodes};
    // Only valid scenarios can be shrunk.
    if (discovery.scenario && failed.finding.property != generator_property) {
      // The shrinker has to wait for an external heuristic to start again.
      ShrunkFinding result = shrink_case(discovery, rule, deadline + longest(&SearchProgress::start_seconds));
      if (result.upstream) return count_as_consequence(failed, std::move(*result.upstream), rule, deadline);
      rule.causes->add(result);
      if (!is_first && !result.recurs) return;
      discovery.scenario = std::move(result.shrunk.scenario);
      discovery.finding = std::move(result.finding);
      discovery.recurs = result.recurs;
      discovery.is_fully_shrunk = !result.shrunk.stopped_early;
      discovery.needs = std::move(result.needs.operators);
    } else {
      rule.causes->add({});
    }
    if (discovery.scenario) {
      discovery.scenario->description =
          fmt::format("Case {} of seed {}, on {}.", discovery.index, options_.seed, tally_.target);
    }
    rule.discoveries.push_back(tally_.discoveries.size());
    listener_.on_discovery(tally_, tally_.discoveries.emplace_back(std::move(discovery)));
  }

  // The case breaks its rule only through wrong values, so it shares their root cause.
  void count_as_consequence(const FailedCase& failed, WrongValues upstream, BrokenRule& rule, double deadline) {
    BrokenRule& origin = rule_of(upstream.finding);
    const std::size_t known = origin.discoveries.size();
    std::optional<std::size_t> cause = origin.causes->explaining(footprint_of(upstream.scenario));
    if (!cause && !origin.causes->is_full()) {
      report({.index = failed.index, .finding = upstream.finding, .has = failed.has}, std::move(upstream.scenario),
             origin, deadline);
    }
    if (origin.discoveries.size() > known) {
      cause = known;
    } else {
      ++tally_.discoveries[origin.discoveries[cause.value_or(0)]].cases;
    }
    rule.causes->add_shared(origin.causes->known()[cause.value_or(0)]);
    rule.discoveries.push_back(origin.discoveries[cause.value_or(0)]);
  }

  ShrunkFinding shrink_case(const Discovery& discovery, const BrokenRule& rule, double deadline) {
    if (early_ && early_->index() == discovery.index) {
      std::optional<ShrunkFinding> result = early_->take(discovery.finding);
      early_.reset();
      if (result) return std::move(*result);
    }
    return shrink_isolated(*discovery.scenario, discovery.finding, one_job_, options_of_case(discovery.index), deadline,
                           longest(&SearchProgress::slowest_seconds), &rule.causes->known());
  }

  double longest(std::atomic<double> SearchProgress::* seconds) const {
    double most = 0;
    for (const Slot& slot : slots_) most = std::max<double>(most, (*slot.progress).*seconds);
    return most;
  }

  double cpu_seconds() const {
    double total = read_clock(CLOCK_PROCESS_CPUTIME_ID) + cpu_seconds_of_ended_children() - cpu_seconds_before_;
    for (const process::Worker* worker : workers()) total += worker->cpu_seconds();
    return total;
  }

  std::uint64_t total(std::atomic<std::uint64_t> SearchProgress::* counter) const {
    std::uint64_t sum = 0;
    for (const Slot& slot : slots_) sum += (*slot.progress).*counter;
    return sum;
  }

  // The names that each observed case has counted.
  std::vector<std::string> in_every_case(SharedCounts SearchProgress::* counter) const {
    std::map<std::string, std::uint64_t> counts;
    for (const Slot& slot : slots_) ((*slot.progress).*counter).add_to(counts);
    std::erase_if(counts, [&](const auto& row) { return row.second < total(&SearchProgress::observed); });
    return {std::from_range, std::views::keys(counts)};
  }

  void add_up_names() {
    for (const Slot& slot : slots_) slot.progress->operators.add_to(tally_.operators);
    tally_.unfired_faults = in_every_case(&SearchProgress::unfired_faults);
    tally_.unjudged =
        total(&SearchProgress::observed) > 0 ? in_every_case(&SearchProgress::unjudged) : property_names();
    for (const BrokenRule& rule : rules_) std::erase(tally_.unjudged, rule.finding.property);
    tally_.untested = in_every_case(&SearchProgress::untested);
    const GeneratorOptions& generator = options_.generator;
    for (const Profile& device : generator.fixed_devices) {
      for (const OpRule& rule : device.ops) {
        const bool is_wanted =
            !generator.around && (generator.ops.empty() || std::ranges::contains(generator.ops, rule.op));
        if (is_wanted && !tally_.operators.contains(rule.op) && !std::ranges::contains(tally_.untested, rule.op))
          tally_.untested.push_back(rule.op);
      }
    }
  }

  void update_tally() {
    tally_.passed = total(&SearchProgress::passed);
    tally_.cases = not_passed_ + tally_.passed;
    tally_.offloaded = total(&SearchProgress::offloaded);
    tally_.compared = total(&SearchProgress::compared);
    tally_.marks.assign(mark_names().size(), 0);
    for (const Slot& slot : slots_) {
      tally_.shows_offload |= slot.progress->shows_offload;
      for (std::size_t mark = 0; mark < tally_.marks.size(); ++mark) tally_.marks[mark] += slot.progress->marks[mark];
    }
    tally_.tested = total(&SearchProgress::tested);
    tally_.hid_corruption = total(&SearchProgress::hid_corruption);
    tally_.seconds = seconds_now() - began_;
    tally_.cpu_seconds = cpu_seconds();
  }

  CampaignOptions options_;
  const Harness& harness_;
  const Harness one_job_ = with_one_job(harness_);
  const CampaignListener& listener_;
  const double began_ = seconds_now();
  const double deadline_;
  const double cpu_seconds_before_ = read_clock(CLOCK_PROCESS_CPUTIME_ID) + cpu_seconds_of_ended_children();
  const std::shared_ptr<std::atomic<std::uint64_t>> cases_taken_ = make_process_shared<std::atomic<std::uint64_t>>();
  std::vector<Slot> slots_;
  Tally tally_;
  std::deque<BrokenRule> rules_;
  // By index. A case waits here until all cases with a lower index have ended.
  std::multimap<std::uint64_t, FailedCase> pending_;
  std::uint64_t not_passed_ = 0;
  std::uint64_t first_hang_ = UINT64_MAX;
  std::optional<EarlyShrink> early_;
};

}  // namespace

Result<Tally> run_campaign(const CampaignOptions& options, const Harness& harness, const CampaignListener& listener) {
  CampaignOptions steered = options;
  if (!options.known_faults) steered.steered_round = confirmed_common_faults(options.generator.target, harness);
  if (!options.generator.steering) steered.generator.steering = probe_target(options.generator, harness);
  return Campaign(steered, harness, listener).run();
}

std::optional<std::string> why_nothing_was_tested(const CampaignOptions& options, const Tally& tally) {
  if (!tally.discoveries.empty()) return std::nullopt;
  if (tally.tested > 0) {
    // Such a difference could as well be a fault that strikes only at times.
    for (const auto& [reason, cases] : tally.skip_reasons) {
      if (reason.starts_with(undefined_reason)) return fmt::format("in {}, {}", counted(cases, "case"), reason);
    }
    if (tally.hid_corruption > 0) {
      return fmt::format("a corrupt fault fired in {}, but no output showed its wrong value",
                         counted(tally.hid_corruption, "case"));
    }
    std::size_t faults = 0;
    for (const Profile& device : options.generator.fixed_devices) faults += device.faults.size();
    if (faults == 0 || tally.unfired_faults.size() < faults) return std::nullopt;
    return fmt::format("no fault of the given devices fired: {}", fmt::join(tally.unfired_faults, ", "));
  }
  if (options.cases && options.shard.index >= *options.cases) {
    return fmt::format("no case was checked: of {} in all, shard {}/{} gets none", *options.cases, options.shard.index,
                       options.shard.count);
  }
  const auto commonest = std::ranges::max_element(tally.skip_reasons, {}, [](const auto& row) { return row.second; });
  if (tally.cases == tally.skipped) return "no case was checked" + (tally.skipped > 0 ? ": " + commonest->first : "");
  if (tally.passed == 0) return "every case that was checked ended in a known fault of the target";

  std::string why = "no case passed in which a device under test executed and values were compared";
  if (tally.shows_offload && tally.offloaded == 0) {
    why = "nothing was offloaded: in no case did a device under test execute a step";
    if (tally.compared == 0) why += ", and no values were compared";
  } else if (tally.compared == 0) {
    why = "no values were compared: in no case did a run give outputs that could be checked";
  } else if (!tally.shows_offload) {
    why = tally.target + " reports no steps, so nothing shows that a device ran";
  }
  if (!tally.known_faults.empty()) why += "; some cases ended in known faults of the target";
  return tally.skipped > 0 ? why + "; some cases were skipped: " + commonest->first : why;
}

}  // namespace fakenpu
