#include "fuzz/campaign/root_causes.h"

#include <algorithm>
#include <array>

#include "fuzz/campaign/search.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "fuzz/shrink/shrinker.h"

namespace fakenpu {
namespace {

// One bug can show with many operators, so a rule gets a few causes at most. Fewer if some need several nodes, since a
// bug in the handling of graphs often shrinks to different operators.
constexpr std::size_t one_node_causes_max = 5;
constexpr std::size_t causes_max = 3;

constexpr int experiments_per_operator = 4;

}  // namespace

void RootCauses::add(const ShrunkFinding& shrunk) {
  // What a case needs is known only if it fails reliably and is fully shrunk.
  is_closed_ = !shrunk.recurs || shrunk.shrunk.stopped_early;
  // A bad plan of several nodes comes from the shape of the graph, whichever operators give it that shape.
  const std::string& property = shrunk.finding.property;
  const bool may_be_a_kernel =
      property == "same-results" || property == "expected-status" || property == crash_property;
  is_closed_ |= !may_be_a_kernel && shrunk.needs.nodes > 1;
  if (shrunk.recurs || known_.empty()) known_.push_back(shrunk.needs);
  experiments_.clear();
}

void RootCauses::add_shared(const Footprint& cause) {
  known_.push_back(cause);
  experiments_.clear();
}

std::optional<std::size_t> RootCauses::explaining(const Footprint& scenario) const {
  const auto cause = std::ranges::find_if(known_, [&](const Footprint& one) { return can_explain(one, scenario); });
  return cause == known_.end() ? std::nullopt : std::optional<std::size_t>(cause - known_.begin());
}

bool RootCauses::is_full() const {
  const bool all_one_node = std::ranges::all_of(known_, [](const Footprint& cause) { return cause.nodes == 1; });
  return is_closed_ || known_.size() >= (all_one_node ? one_node_causes_max : causes_max);
}

// Thousands of cases may fail, so those that a known cause can explain are only sampled: a few for each operator.
bool RootCauses::is_worth_an_experiment(const FailedCase& failed) {
  if (!explaining(failed.has)) return true;
  const auto leaves_nothing_to_cut = [&](const Footprint& cause) {
    return can_explain(cause, failed.has) && (cause.operators.empty() || cause.operators == failed.has.operators);
  };
  if (std::ranges::any_of(known_, leaves_nothing_to_cut)) return false;
  const auto is_new = [&](const std::string& op) { return experiments_[op] < experiments_per_operator; };
  if (std::ranges::none_of(failed.has.operators, is_new)) return false;
  for (const std::string& op : failed.has.operators) ++experiments_[op];
  return true;
}

// In a worker, since this runs kernels. It lives on, since those may take long to load.
std::optional<Scenario> RootCauses::cut(const CutRequest& request, double deadline) {
  const auto serve = [this](process::Link& link) {
    Regenerator cases(options_, harness_);
    while (true) {
      const CutRequest next = decode<CutRequest>(link.receive());
      link.begin_case(generator_limits(options_.generator, harness_));
      std::optional<Scenario> scenario = cases.scenario_of(next.index);
      if (!next.operators.empty()) scenario = without_operators(*scenario, next.operators, harness_.operators);
      link.end_case();
      link.send(encode(scenario));
    }
  };
  if (!cutter_) cutter_ = std::make_unique<process::Worker>(serve, false);
  cutter_->send(encode(request));
  while (!cutter_->has_ended() && !is_over(deadline)) {
    wait_for_any(std::array{cutter_.get()});
    if (const auto message = cutter_->next_message()) return decode<std::optional<Scenario>>(*message);
  }
  cutter_.reset();
  return std::nullopt;
}

std::optional<Scenario> RootCauses::find_another(const FailedCase& failed, double deadline) {
  if (is_full() || is_over(deadline) || !is_worth_an_experiment(failed)) return std::nullopt;
  std::vector<std::string> suspects;
  for (const Footprint& cause : known_) {
    if (can_explain(cause, failed.has)) suspects.append_range(cause.operators);
  }
  std::optional<Scenario> scenario = cut({failed.index, suspects}, deadline);
  if (!scenario || !keeps_its_cause(*scenario, *scenario, known_)) return std::nullopt;

  if (!checker_) checker_ = std::make_unique<IsolatedChecker>(harness_);
  const Result<Checked> checked = checker_->check(*scenario, options_of_case(failed.index), deadline);
  const auto is_same = [&](const Finding& finding) { return same_rule(finding, failed.finding); };
  if (checked && std::ranges::any_of(checked->verdict.findings, is_same)) return scenario;
  // The very case has passed this time, so the failure depends on earlier cases or on chance.
  is_closed_ = suspects.empty();
  return std::nullopt;
}

}  // namespace fakenpu
