#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/analysis.h"
#include "analysis/explain/changes.h"
#include "support/text/escape.h"

namespace fakenpu::explainer {
namespace {

// Each try plans the whole model again, so their number is fixed.
constexpr std::size_t causes_tried = 20;
constexpr std::size_t inputs_tried = 3;
constexpr std::size_t combining_rounds = 4;
constexpr std::size_t fixes_max = 10;
constexpr std::size_t foreign_fixes_max = 3;

struct Outcome {
  std::size_t steps = 0;
  std::size_t offloaded = 0;
  std::size_t elsewhere = 0;  // nodes on a CPU
  double cost = 0;            // of computing each node where it is

  double offload() const { return percent(offloaded, offloaded + elsewhere); }

  void add_step(const Profile* device, std::size_t nodes) {
    ++steps;
    (device != nullptr && device->kind != DeviceKind::cpu ? offloaded : elsewhere) += nodes;
    cost += (device != nullptr ? device->cost.compute : 1) * static_cast<double>(nodes);
  }
};

struct Candidate {
  std::string words;
  std::vector<Profile> devices;
  std::string bounds;
  Outcome outcome;
};

Outcome outcome_of(const Plan& plan, std::span<const Profile> devices) {
  Outcome outcome;
  for (const Step& step : plan.steps) {
    outcome.add_step(step.device.index() < devices.size() ? &devices[step.device.index()] : nullptr, step.nodes.size());
  }
  return outcome;
}

class FixFinder {
 public:
  FixFinder(const Subject& subject, const Planning& planning)
      : subject_(subject), scenario_(subject.scenario), program_(planning.program) {
    if (!planning.error) now_ = outcome_of(planning.plan, scenario_.devices);
  }

  std::vector<Explanation::Fix> run(std::span<const RootCause> all_causes, Target* foreign_target) && {
    const auto causes = all_causes.first(std::min(all_causes.size(), causes_tried));
    // The inputs come first, to win a tie: they are what a user can change today.
    try_inputs(causes);
    for (const RootCause& cause : causes) try_rule(cause);
    if (found_.empty()) try_together({causes.begin(), causes.end()});
    rank(fixes_max);
    if (foreign_target != nullptr) confirm_on(*foreign_target);

    std::vector<Explanation::Fix> fixes;
    fixes.reserve(found_.size());
    for (const Candidate& fix : found_) fixes.push_back({fix.words, fix.outcome.steps, fix.outcome.offload()});
    return fixes;
  }

 private:
  bool is_better(const Outcome& outcome) const {
    return !now_ || outcome.steps < now_->steps || outcome.cost < now_->cost * (1 - 1e-9);
  }

  bool is_new(const std::string& words) {
    if (std::ranges::contains(tried_, words)) return false;
    tried_.push_back(words);
    return true;
  }

  Claims try_candidate(Candidate candidate, const Program& program) {
    PlanAttempt attempt = attempt_plan(subject_, program, candidate.devices);
    if (attempt.plan) {
      candidate.outcome = outcome_of(*attempt.plan, candidate.devices);
      if (is_better(candidate.outcome)) found_.push_back(std::move(candidate));
    }
    return std::move(attempt.claims);
  }

  Candidate unchanged() const { return {.devices = scenario_.devices, .bounds = scenario_.options.bounds}; }

  void try_rule(const RootCause& cause) {
    Candidate candidate = unchanged();
    candidate.words = relax(cause, candidate.devices[cause.device.index()]).value_or("");
    if (!candidate.words.empty() && is_new(candidate.words)) try_candidate(std::move(candidate), program_);
  }

  void try_inputs(std::span<const RootCause> causes) {
    const std::vector<ValueId>& inputs = program_.model.main().inputs;
    for (const Shapes wanted : {Shapes::bounded, Shapes::fixed}) {
      std::vector<ValueId> roots;
      for (const RootCause& cause : causes) {
        if (scenario_.devices[cause.device.index()].shapes == wanted && std::ranges::contains(inputs, cause.origin) &&
            !std::ranges::contains(roots, cause.origin) && roots.size() < inputs_tried) {
          roots.push_back(cause.origin);
        }
      }
      for (const ValueId root : roots) {
        try_bounds({&root, 1}, wanted, fmt::format("input \"{}\"", program_.model.values[root].name));
      }
      std::vector<ValueId> all = inputs;
      std::erase_if(all, [&](ValueId input) { return program_.facts[input].is_fixed(); });
      if (!roots.empty() && all.size() > 1) try_bounds(all, wanted, "every input");
    }
  }

  void try_bounds(std::span<const ValueId> inputs, Shapes wanted, const std::string& which) {
    for (int guess = 0; guess < size_guesses; ++guess) {
      Candidate candidate = unchanged();
      candidate.bounds = narrowed_bounds(scenario_, program_, inputs, wanted, guess);
      const auto program = lower(scenario_.model, candidate.bounds, subject_.folds(), subject_.operators);
      if (!program) continue;  // the model cannot take these sizes
      candidate.words = fmt::format("{} the shape of {}, as with --bounds {}",
                                    wanted == Shapes::fixed ? "fix" : "bound", which, shell_word(candidate.bounds));
      try_candidate(std::move(candidate), *program);
      return;
    }
  }

  // For when no change helps alone: one rule hides the next, or the host CPU is off and several are in the way.
  void try_together(std::vector<RootCause> causes) {
    Candidate candidate = unchanged();
    std::vector<std::string> changes;
    for (std::size_t round = 0; round < combining_rounds && found_.empty(); ++round) {
      const std::size_t before = changes.size();
      for (const RootCause& cause : causes) {
        // One device is enough for a node, and the best one comes first among equals.
        if (changes.size() == causes_tried || cause.device != causes[0].device) continue;
        const auto words = relax(cause, candidate.devices[cause.device.index()]);
        if (!words || std::ranges::contains(changes, *words)) continue;
        candidate.words += (changes.empty() ? "" : ", and ") + *words;
        changes.push_back(*words);
      }
      if (changes.size() == before) return;
      causes = find_causes(program_, try_candidate(candidate, program_), candidate.devices);
    }
  }

  void rank(std::size_t kept) {
    std::ranges::stable_sort(found_, {},
                             [](const Candidate& fix) { return std::pair(fix.outcome.steps, fix.outcome.cost); });
    found_.resize(std::min(found_.size(), kept));
  }

  void confirm_on(Target& target) {
    Scenario changed = scenario_;
    changed.runs.clear();
    const auto observe = [&]() -> std::optional<Outcome> {
      const Observation seen = fakenpu::observe(target, changed);
      if (seen.skipped || seen.prepare_error) return std::nullopt;
      Outcome outcome;
      for (const PlacedStep& step : seen.steps) {
        const auto device = std::ranges::find(changed.devices, step.device, &Profile::name);
        outcome.add_step(device != changed.devices.end() ? &*device : nullptr, step.nodes.size());
      }
      return outcome;
    };
    rank(foreign_fixes_max);
    if (!found_.empty()) now_ = observe();
    for (Candidate& candidate : std::exchange(found_, {})) {
      changed.devices = candidate.devices;
      changed.options.bounds = candidate.bounds;
      if (const auto outcome = observe(); outcome && is_better(*outcome)) {
        candidate.outcome = *outcome;
        found_.push_back(std::move(candidate));
      }
    }
    rank(foreign_fixes_max);
  }

  const Subject& subject_;
  const Scenario& scenario_;
  const Program& program_;
  std::optional<Outcome> now_;  // nothing if there is no plan
  std::vector<std::string> tried_;
  std::vector<Candidate> found_;
};

}  // namespace

std::vector<Explanation::Fix> find_fixes(const Subject& subject, const Planning& planning,
                                         std::span<const RootCause> causes, Target* foreign_target) {
  // If the heuristic is at fault, no change to a device can help.
  if (planning.error && planning.error->status != Status::unsupported) return {};
  return FixFinder(subject, planning).run(causes, foreign_target);
}

}  // namespace fakenpu::explainer
