#include <algorithm>
#include <utility>

#include "analysis/explain/analysis.h"
#include "analysis/explain/changes.h"

namespace fakenpu::explainer {
namespace {

// Each try plans the whole model again, so their number is fixed.
constexpr std::size_t causes_tried = 20;
constexpr std::size_t combining_rounds = 4;

class DeviceFixer {
 public:
  DeviceFixer(const Subject& subject, const View& view, const std::optional<Figures>& now)
      : subject_(subject), view_(view), now_(now) {}

  std::vector<Proposal> run(std::span<const RootCause> all_causes) && {
    const auto causes = all_causes.first(std::min(all_causes.size(), causes_tried));
    for (const RootCause& cause : causes) try_alone(cause);
    if (found_.empty()) try_together({causes.begin(), causes.end()});
    return std::move(found_);
  }

 private:
  Proposal unchanged() const { return {{.bounds = subject_.scenario.options.bounds}, subject_.scenario.devices}; }

  PlanAttempt attempt(Proposal proposal) {
    PlanAttempt attempt = attempt_plan(subject_, view_, proposal.devices);
    if (attempt.plan) {
      proposal.fix.after = figures_of(attempt.program(view_), *attempt.plan, proposal.devices);
      if (now_) proposal.fix.after.cpu_time = now_->cpu_time;
      if (is_gain(proposal.fix.after, now_)) found_.push_back(std::move(proposal));
    }
    return attempt;
  }

  void try_alone(const RootCause& cause) {
    Proposal proposal = unchanged();
    const std::optional<std::string> words = relax(cause, proposal.devices[cause.device.index()]);
    if (!words || std::ranges::contains(tried_, *words)) return;
    proposal.fix.change = tried_.emplace_back(*words);
    attempt(std::move(proposal));
  }

  // For when no change helps alone: one rule hides the next, or the host CPU is off and several are in the way.
  void try_together(std::vector<RootCause> causes) {
    Proposal proposal = unchanged();
    std::vector<std::string> changes;
    for (std::size_t round = 0; round < combining_rounds && found_.empty(); ++round) {
      const std::size_t before = changes.size();
      for (const RootCause& cause : causes) {
        // One device is enough for a node, and the best one comes first among equals.
        if (changes.size() == causes_tried || cause.device != causes[0].device) continue;
        const auto words = relax(cause, proposal.devices[cause.device.index()]);
        if (!words || std::ranges::contains(changes, *words)) continue;
        proposal.fix.change += (changes.empty() ? "" : ", and ") + *words;
        changes.push_back(*words);
      }
      if (changes.size() == before) return;
      const PlanAttempt tried = attempt(proposal);
      causes = find_causes(view_, tried.expansion, tried.program(view_), tried.claims, proposal.devices);
    }
  }

  const Subject& subject_;
  const View& view_;
  const std::optional<Figures>& now_;
  std::vector<std::string> tried_;
  std::vector<Proposal> found_;
};

}  // namespace

std::vector<Proposal> propose_device_fixes(const Subject& subject, const View& view, const std::optional<Figures>& now,
                                           std::span<const RootCause> causes) {
  return DeviceFixer(subject, view, now).run(causes);
}

}  // namespace fakenpu::explainer
