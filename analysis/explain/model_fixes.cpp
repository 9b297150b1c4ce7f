#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/explain/analysis.h"
#include "analysis/explain/node_fixes.h"
#include "analysis/rewrite/sizes.h"
#include "support/text/escape.h"

namespace fakenpu::explainer {
namespace {

class ModelFixer {
 public:
  ModelFixer(const Subject& subject, const std::optional<Figures>& now, const Explanation& explanation)
      : subject_(subject), explanation_(explanation), best_(now), rewriter_(subject.operators) {}

  std::vector<Proposal> run() && {
    const Sized own{rewrite::with_fixed_sizes(subject_.scenario), *explanation_.written, explanation_, best_};
    keep(*fix_nodes(subject_, own, rewriter_, [](const Figures&) { return true; }));
    const std::vector<Profile>& devices = subject_.scenario.devices;
    if (std::ranges::contains(devices, Shapes::bounded, &Profile::shapes)) try_sizes(Shapes::bounded);
    // Even where a device takes any shape, fixed ones let the arithmetic on shapes be folded away.
    try_sizes(Shapes::fixed);

    std::vector<Proposal> proposals;
    for (Explanation::Fix& fix : found_) proposals.push_back({std::move(fix), devices});
    return proposals;
  }

 private:
  void keep(std::vector<Explanation::Fix> fixes) {
    if (fixes.empty()) return;
    // A cut goes with the best fix.
    std::erase_if(found_, [](const Explanation::Fix& fix) { return fix.is_cut(); });
    if (!fixes[0].is_cut()) best_ = fixes[0].after;
    found_.append_range(fixes);
  }

  // Shares of work and times at other sizes are only roughly comparable, so nodes must also leave the CPU.
  static bool is_gain_at_other_sizes(const Figures& after, const std::optional<Figures>& before) {
    if (!before) return true;
    const double gain = after.spared_percent() - before->spared_percent();
    const bool frees_cpu = after.nodes - after.offloaded_nodes < before->nodes - before->offloaded_nodes;
    if (before->offloaded_nodes == 0) return gain >= 1;
    return (frees_cpu || gain >= 10) && (gain >= 1 || (gain > -10 && after.steps < before->steps));
  }

  void try_sizes(Shapes wanted) {
    const Program& written = *explanation_.written;
    std::vector<ValueId> open = written.model.main().inputs;
    std::erase_if(open, [&](ValueId id) {
      const Facts& facts = written.facts[id];
      return !facts.dims || (wanted == Shapes::fixed ? facts.is_fixed() : facts.is_bounded());
    });
    if (open.empty() || (best_ && best_->offloaded_nodes == best_->nodes)) return;
    if (!guesser_) guesser_.emplace(subject_.scenario, subject_.options.runs ? &subject_.kernels() : nullptr);
    const std::string which = open.size() > 1 ? "every input" : "input \"" + written.model.values[open[0]].name + '"';
    for (const std::string& bounds : guesser_->guesses(open, wanted)) {
      const std::string words = fmt::format("{} the shape of {}, as with --bounds {}",
                                            wanted == Shapes::fixed ? "fix" : "bound", which, shell_word(bounds));
      if (try_bounds(bounds, words)) return;
    }
  }

  // False if the model cannot take these sizes.
  bool try_bounds(const std::string& bounds, const std::string& words) {
    Scenario scenario = subject_.scenario;
    scenario.options.bounds = bounds;
    scenario = rewrite::with_fixed_sizes(std::move(scenario));
    const std::optional<Explanation> again = plan_again(subject_, explanation_, scenario);
    if (!again || !again->written) return false;
    const auto figures = again->error ? std::nullopt : std::optional(again->figures);
    const Sized sized{std::move(scenario), *again->written, *again, figures, words};
    const auto wanted = [&](const Figures& after) { return is_gain_at_other_sizes(after, best_); };
    auto fixes = fix_nodes(subject_, sized, rewriter_, wanted);
    if (fixes) keep(std::move(*fixes));
    return fixes.has_value();
  }

  const Subject& subject_;
  const Explanation& explanation_;
  std::optional<Figures> best_;  // of the model as it is, or with the best fix so far
  rewrite::Rewriter rewriter_;
  std::optional<rewrite::SizeGuesser> guesser_;
  std::vector<Explanation::Fix> found_;
};

}  // namespace

std::vector<Proposal> propose_model_fixes(const Subject& subject, const std::optional<Figures>& now,
                                          const Explanation& explanation) {
  return ModelFixer(subject, now, explanation).run();
}

}  // namespace fakenpu::explainer
