#include "fuzz/campaign/campaign.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "fuzz/campaign/early_shrink.h"
#include "fuzz/campaign/faults_gone.h"
#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/campaign/search.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "support/process/shared_memory.h"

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
      if (pending_.empty() || pending_.front().index >= finished_below) continue;
      if (options_.fail_fast) break;
      // Shrink for half of the remaining time at most, since more findings may come. The workers go on meanwhile.
      if (!is_over(deadline_)) shrink_first(deadline_ + grace_seconds, pending_.size() + 1);
    }

    for (Slot& slot : slots_) slot.worker.reset();
    update_tally();
    if (options_.fail_fast && !pending_.empty()) pending_.resize(1);
    const double end = std::max(deadline_, seconds_now()) + grace_seconds;
    while (!pending_.empty()) shrink_first(end, pending_.size());
    update_tally();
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
    early_.emplace(options_, index, shrinking_harness(), std::max(deadline_ + grace_seconds, proven_at),
                   longest(&SearchProgress::slowest_seconds));
  }

  std::uint64_t lowest_running_index() const {
    std::uint64_t lowest = UINT64_MAX;
    for (const Slot& slot : slots_) {
      if (slot.worker) lowest = std::min<std::uint64_t>(lowest, slot.progress->index);
    }
    return lowest;
  }

  // Calls `visit` on each discovery, shrunk or not.
  template <class Visit>
  void for_each_discovery(Visit visit) {
    std::ranges::for_each(tally_.discoveries, visit);
    std::ranges::for_each(pending_, visit);
  }

  void start_worker(Slot& slot, std::optional<Finding> failure = {}) {
    SearchTask task{options_, harness_, deadline_, *cases_taken_, *slot.progress, std::move(failure)};
    for_each_discovery([&](const Discovery& known) {
      if (known.index < slot.progress->index) task.causes_known.push_back(known.finding);
    });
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
    std::optional<Finding> failure = slot.worker->failure().transform(finding_of);
    slot.worker.reset();
    if (!failure) return {};
    const SearchStage stage = slot.progress->stage;
    if (stage == SearchStage::starting) return std::unexpected(start_error(*failure));
    if (stage == SearchStage::checking) {
      if (failure->property == hang_property) first_hang_ = std::min<std::uint64_t>(first_hang_, slot.progress->index);
      start_worker(slot, std::move(failure));
      return {};
    }
    // The generator or the target's destructor failed, so the finding has no scenario.
    const bool in_generator = stage == SearchStage::generating;
    failure->rule = in_generator ? "generator" : "shutdown";
    failure->message.insert(0, in_generator ? "while the case was generated, " : "while the target shut down, ");
    add_discovery({slot.progress->index, std::move(*failure)});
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
    const std::string& known_fault = failed.finding.known_fault;
    if (!known_fault.empty()) ++tally_.known_faults[known_fault];
    if (known_fault.empty() || options_.known_faults) add_discovery(std::move(failed));
  }

  void add_discovery(FailedCase failed) {
    Discovery* discovery = nullptr;
    for_each_discovery([&](Discovery& known) {
      if (same_cause(known.finding, failed.finding)) discovery = &known;
    });
    if (discovery == nullptr)
      discovery = &pending_.emplace_back(Discovery{.index = UINT64_MAX, .cpu_seconds = cpu_seconds()});
    ++discovery->cases;
    if (failed.index >= discovery->index) return;
    discovery->index = failed.index;
    discovery->finding = std::move(failed.finding);
    discovery->scenario = std::move(failed.scenario);
    std::ranges::sort(pending_, {}, &Discovery::index);
  }

  // Shrinks and reports the pending discovery with the lowest index, in its share of the time until `end`.
  void shrink_first(double end, std::size_t shares) {
    Discovery& discovery = tally_.discoveries.emplace_back(std::move(pending_.front()));
    pending_.erase(pending_.begin());
    if (discovery.scenario) {
      const double now = seconds_now();
      // The shrinker has to wait for an external heuristic to start again.
      shrink_discovery(discovery,
                       now + (end - now) / static_cast<double>(shares) + longest(&SearchProgress::start_seconds));
      discovery.scenario->description =
          fmt::format("Case {} of seed {}, on {}.", discovery.index, options_.seed, tally_.target);
    }
    listener_.on_discovery(tally_, discovery);
  }

  void shrink_discovery(Discovery& discovery, double deadline) {
    discovery.nodes_before = nested_nodes(discovery.scenario->model).size();
    if (discovery.finding.property == generator_property) return;  // only valid scenarios can be shrunk
    std::optional<ShrunkFinding> result;
    if (early_ && early_->index() == discovery.index) {
      result = early_->take(discovery.finding);
      early_.reset();
    }
    if (!result) {
      result = shrink_isolated(*discovery.scenario, discovery.finding, shrinking_harness(),
                               options_of_case(discovery.index), deadline, longest(&SearchProgress::slowest_seconds));
    }
    discovery.scenario = std::move(result->shrunk.scenario);
    discovery.finding = std::move(result->finding);
    discovery.recurs = result->recurs;
    discovery.is_fully_shrunk = !result->shrunk.stopped_early;
  }

  Harness shrinking_harness() const {
    Harness alone = harness_;
    alone.workers.jobs = 1;  // each further worker would start an external heuristic anew
    return alone;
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

  void update_tally() {
    tally_.cases = not_passed_;
    tally_.marks.assign(mark_names().size(), 0);
    for (const Slot& slot : slots_) {
      tally_.cases += slot.progress->passed;
      for (std::size_t mark = 0; mark < tally_.marks.size(); ++mark) tally_.marks[mark] += slot.progress->marks[mark];
    }
    tally_.seconds = seconds_now() - began_;
    tally_.cpu_seconds = cpu_seconds();
  }

  CampaignOptions options_;
  const Harness& harness_;
  const CampaignListener& listener_;
  const double began_ = seconds_now();
  const double deadline_;
  const double cpu_seconds_before_ = read_clock(CLOCK_PROCESS_CPUTIME_ID) + cpu_seconds_of_ended_children();
  const std::shared_ptr<std::atomic<std::uint64_t>> cases_taken_ = make_process_shared<std::atomic<std::uint64_t>>();
  std::vector<Slot> slots_;
  Tally tally_;
  std::vector<Discovery> pending_;  // not yet shrunk, since a lower index may still take their place; by index
  std::uint64_t not_passed_ = 0;
  std::uint64_t first_hang_ = UINT64_MAX;
  std::optional<EarlyShrink> early_;
};

}  // namespace

Result<Tally> run_campaign(const CampaignOptions& options, const Harness& harness, const CampaignListener& listener) {
  CampaignOptions steered = options;
  if (!options.known_faults) steered.steered_round = confirmed_common_faults(options.generator.target, harness);
  return Campaign(steered, harness, listener).run();
}

}  // namespace fakenpu
