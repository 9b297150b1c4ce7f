#include "analysis/explain/node_fixes.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "analysis/explain/cut.h"
#include "analysis/explain/model_changes.h"
#include "analysis/rewrite/verify.h"
#include "sim/base/fail.h"
#include "sim/passes/inputs.h"

namespace fakenpu::explainer {
namespace {

using rewrite::Check;
using ChangeSet = std::vector<const ModelChange*>;

// Each try plans the whole model again, and each fix that is listed runs it, so their numbers are fixed.
constexpr std::size_t changes_tried = 12;
constexpr std::size_t single_changes_listed = 2;

struct Candidate {
  Explanation::Fix fix;
  ChangeSet changes;
  std::optional<Cut> cut;  // that could follow it
};

class NodeFixer {
 public:
  NodeFixer(const Subject& subject, const Sized& sized, rewrite::Rewriter& rewriter)
      : subject_(subject),
        sized_(sized),
        changes_(find_model_changes(sized.scenario, sized.written, sized.explanation, rewriter)) {
    changes_.resize(std::min(changes_.size(), changes_tried));
    if (!changes_.empty() && !changes_[0].narrowed.empty())
      retyping_ = with_retyped_inputs(changes_[0], sized.scenario.model, sized.written);
  }

  Result<std::vector<Explanation::Fix>> run(const Wanted& wanted) {
    ChangeSet usable;
    for (const ModelChange& change : changes_) usable.push_back(&change);
    while (true) {
      std::vector<Explanation::Fix> fixes = propose(usable, wanted);
      FAKENPU_LET(refuted, verify(fixes));
      if (!refuted || !drop_wrong_changes(usable)) return fixes;
    }
  }

 private:
  std::optional<Figures> figures_after(const Model& model, std::optional<Cut>* cut = nullptr) const {
    Scenario changed = sized_.scenario;
    changed.model = model;
    changed.options.bounds = bounds_for(model);
    const std::optional<Explanation> again = plan_again(subject_, sized_.explanation, changed);
    if (!again || again->error) return std::nullopt;
    Figures figures = again->figures;
    if (cut == nullptr) return figures;
    *cut = find_cut(model, sized_.scenario.model.values.size(), *again);
    // Work that a rewrite adds must not make the CPU look slower.
    if (sized_.figures) figures.cpu_time = sized_.figures->cpu_time;
    return figures;
  }

  std::string bounds_for(const Model& model) const {
    return to_string(bounds_that_apply(model, parse_bounds(sized_.scenario.options.bounds).value_or(Bounds())));
  }

  // Null if there is no plan.
  const Candidate* attempt(const ChangeSet& changes) {
    const auto [entry, is_new] = tried_.try_emplace(changes);
    if (!is_new) return entry->second ? &*entry->second : nullptr;
    const Model& original = sized_.scenario.model;
    Candidate candidate{.changes = changes};
    Explanation::Fix& fix = candidate.fix;
    if (!changes.empty()) {
      fix.model = std::make_shared<Model>(changed_model(original, sized_.written, changes));
    } else if (!sized_.words.empty()) {
      fix.model = std::make_shared<Model>(original);
    }
    const auto figures = changes.empty() ? sized_.figures : figures_after(*fix.model, &candidate.cut);
    if (!figures) return nullptr;
    if (changes.empty()) candidate.cut = find_cut(original, original.values.size(), sized_.explanation);
    fix.after = *figures;
    fix.bounds = sized_.scenario.options.bounds;
    fix.kind = changes.empty() ? FixKind::input : FixKind::model;
    for (const ModelChange* change : changes) fix.change += (fix.change.empty() ? "" : "; ") + change->words;
    if (!sized_.words.empty()) fix.change += (fix.change.empty() ? "" : "; ") + sized_.words;
    return &entry->second.emplace(std::move(candidate));
  }

  static bool beats(const Candidate* candidate, const Candidate* other) {
    return candidate != nullptr &&
           is_gain(candidate->fix.after, other != nullptr ? std::optional(other->fix.after) : std::nullopt);
  }

  // All together, and then without each one that the others do as well without.
  const Candidate* combine(ChangeSet changes, const std::vector<const Candidate*>& good_alone) {
    const Candidate* best = attempt(changes);
    for (const ModelChange* change : ChangeSet(changes)) {
      if (best != nullptr && std::ranges::contains(good_alone, ChangeSet{change}, &Candidate::changes)) continue;
      ChangeSet others = changes;
      std::erase(others, change);
      const Candidate* without = attempt(others);
      if (without == nullptr || beats(best, without)) continue;
      best = without;
      changes = std::move(others);
    }
    if (!retyping_ || !may_retype_) return best;
    // Callers have to follow a new type, so it must save a step.
    std::erase(changes, changes_.data());
    changes.insert(changes.begin(), &*retyping_);
    const Candidate* retyped = attempt(changes);
    return beats(retyped, best) && (best == nullptr || retyped->fix.after.steps < best->fix.after.steps) ? retyped
                                                                                                         : best;
  }

  std::vector<Explanation::Fix> propose(const ChangeSet& usable, const Wanted& wanted) {
    const Candidate* unchanged = attempt({});
    std::vector<const Candidate*> listed;
    for (const ModelChange* change : sized_.words.empty() ? usable : ChangeSet()) {
      if (const Candidate* alone = attempt({change}); beats(alone, unchanged)) listed.push_back(alone);
    }
    const Candidate* together = combine(usable, listed);
    const auto by_figures = [](const Candidate* a, const Candidate* b) {
      return ranks_before(a->fix.after, b->fix.after);
    };
    std::ranges::stable_sort(listed, by_figures);
    std::erase(listed, together);
    listed.resize(std::min(listed.size(), single_changes_listed));
    if (beats(together, unchanged)) listed.insert(listed.begin(), together);
    if (unchanged != nullptr && !sized_.words.empty()) listed.push_back(unchanged);
    std::erase_if(listed, [&](const Candidate* candidate) { return !wanted(candidate->fix.after); });
    std::ranges::stable_sort(listed, by_figures);

    std::vector<Explanation::Fix> fixes;
    for (const Candidate* candidate : listed) fixes.push_back(candidate->fix);
    const Candidate* best = !listed.empty() ? listed[0] : sized_.words.empty() ? unchanged : nullptr;
    if (best != nullptr && best->cut) add_cut(*best, fixes);
    return fixes;
  }

  void add_cut(const Candidate& best, std::vector<Explanation::Fix>& fixes) const {
    const Cut& cut = *best.cut;
    const std::optional<Figures> figures = figures_after(cut.model);
    if (!figures || figures->steps >= best.fix.after.steps) return;
    Explanation::Fix fix{.kind = FixKind::model,
                         .change = (fixes.empty() ? "" : "after the best fix to the model, ") + cut.words,
                         .after = *figures,
                         .bounds = bounds_for(cut.model),
                         .model = std::make_shared<Model>(cut.model),
                         .cut_inputs = cut.inputs,
                         .cut_outputs = cut.outputs};
    fix.after.cpu_time = best.fix.after.cpu_time;
    fixes.push_back(std::move(fix));
  }

  Result<std::vector<Check>> run_each(const std::vector<const Model*>& models) const {
    if (!subject_.options.runs || models.empty()) return std::vector<Check>(models.size());
    auto checks = rewrite::run_against_original(sized_.scenario, models, subject_.kernels());
    if (checks || (!sized_.words.empty() && checks.error().status == Status::invalid_input)) return checks;
    return std::vector(models.size(), Check{.words = "the model itself does not run: " + checks.error().message});
  }

  // Takes out those that a run refutes, and says whether there were any.
  Result<bool> verify(std::vector<Explanation::Fix>& fixes) const {
    std::vector<const Model*> models;
    for (const Explanation::Fix& fix : fixes) models.push_back(fix.model.get());
    FAKENPU_LET(checks, run_each(models));
    // A cut builds on the first fix.
    const bool keeps_cut = checks.empty() || checks[0].outcome != Check::Outcome::differs;
    for (std::size_t i = 0; Explanation::Fix& fix : std::exchange(fixes, {})) {
      const Check& check = checks[i++];
      fix.is_verified = check.outcome == Check::Outcome::agrees;
      fix.check = check.words;
      if (check.outcome != Check::Outcome::differs && (keeps_cut || !fix.is_cut())) fixes.push_back(std::move(fix));
    }
    return fixes.size() < checks.size();
  }

  // Runs each change alone, so that one wrong change does not cost the others. Says whether it found any.
  bool drop_wrong_changes(ChangeSet& usable) {
    std::vector<Model> alone;
    for (const ModelChange* change : usable)
      alone.push_back(changed_model(sized_.scenario.model, sized_.written, {&change, 1}));
    std::vector<const Model*> models;
    for (const Model& model : alone) models.push_back(&model);
    const std::vector<Check> checks = run_each(models).value_or(std::vector<Check>(models.size()));
    for (std::size_t i = checks.size(); i-- > 0;) {
      if (checks[i].outcome == Check::Outcome::differs) usable.erase(usable.begin() + static_cast<std::ptrdiff_t>(i));
    }
    may_retype_ = std::ranges::contains(usable, changes_.data());
    return usable.size() < checks.size();
  }

  const Subject& subject_;
  const Sized& sized_;
  std::vector<ModelChange> changes_;  // a narrowing comes first
  std::optional<ModelChange> retyping_;
  bool may_retype_ = true;
  std::map<ChangeSet, std::optional<Candidate>> tried_;
};

}  // namespace

Result<std::vector<Explanation::Fix>> fix_nodes(const Subject& subject, const Sized& sized, rewrite::Rewriter& rewriter,
                                                const Wanted& wanted) {
  return NodeFixer(subject, sized, rewriter).run(wanted);
}

}  // namespace fakenpu::explainer
