#include <algorithm>
#include <utility>

#include "analysis/explain/analysis.h"

namespace fakenpu::explainer {
namespace {

using Fix = Explanation::Fix;

constexpr std::size_t fixes_max = 10;
constexpr std::size_t confirmed_max = 3;  // of the model's and of the devices' each

// A cut leaves its work to the application, which its figures do not show. So it comes after the other changes.
void sort_by_figures(std::vector<Proposal>& proposals) {
  std::ranges::stable_sort(proposals, [](const Proposal& a, const Proposal& b) {
    return a.fix.is_cut() != b.fix.is_cut() ? b.fix.is_cut() : ranks_before(a.fix.after, b.fix.after);
  });
}

void confirm_on_target(std::vector<Proposal>& proposals, const Subject& subject, const Explanation& explanation) {
  sort_by_figures(proposals);
  proposals.resize(std::min(proposals.size(), confirmed_max));
  const auto now = explanation.error ? std::nullopt : std::optional(explanation.figures);
  std::erase_if(proposals, [&](Proposal& proposal) {
    Fix& fix = proposal.fix;
    Scenario changed = subject.scenario;
    changed.devices = proposal.devices;
    changed.options.bounds = fix.bounds;
    if (fix.model) changed.model = *fix.model;
    const std::optional<Explanation> again = plan_again(subject, explanation, changed, subject.options.target);
    if (!again || again->error) return true;
    const double cpu_time = fix.after.cpu_time;
    fix.after = again->figures;
    fix.after.cpu_time = cpu_time;
    return !is_gain(fix.after, now);
  });
}

}  // namespace

std::vector<Fix> find_fixes(const Subject& subject, const View& view, const Explanation& explanation,
                            std::span<const RootCause> causes) {
  const auto& [error, program, claims, plan] = *explanation.planning;
  // If the heuristic is at fault, no change can help.
  if ((error && error->status != Status::unsupported) || causes.empty()) return {};
  const auto now = error ? std::nullopt : std::optional(figures_of(program, plan, subject.scenario.devices));
  std::vector<Proposal> of_model = propose_model_fixes(subject, now, explanation);
  std::vector<Proposal> others = propose_device_fixes(subject, view, now, causes);
  if (subject.options.target != nullptr && subject.scenario.target != TargetKind::native) {
    confirm_on_target(of_model, subject, explanation);
    confirm_on_target(others, subject, explanation);
  }

  // What a user can change today comes first, unless it offloads less than a quarter of what the best fix does.
  double best_percent = 0;
  for (const auto* proposals : {&of_model, &others}) {
    for (const Proposal& proposal : *proposals) {
      if (!proposal.fix.is_cut()) best_percent = std::max(best_percent, proposal.fix.after.spared_percent());
    }
  }
  sort_by_figures(of_model);
  const auto weak = std::ranges::stable_partition(
      of_model, [&](const Proposal& proposal) { return 4 * proposal.fix.after.spared_percent() >= best_percent; });
  others.insert(others.begin(), weak.begin(), weak.end());
  of_model.erase(weak.begin(), weak.end());
  sort_by_figures(others);

  std::vector<Fix> fixes;
  for (auto* proposals : {&of_model, &others}) {
    for (Proposal& proposal : *proposals) {
      // The best one that can be saved is listed, however far down it is.
      const bool is_first_to_save = proposal.fix.can_be_saved() && std::ranges::none_of(fixes, &Fix::can_be_saved);
      if (fixes.size() < fixes_max || is_first_to_save) fixes.push_back(std::move(proposal.fix));
    }
  }
  return fixes;
}

}  // namespace fakenpu::explainer
