#include "fuzz/shrink/shrinker.h"

#include <algorithm>
#include <bit>

#include "fuzz/shrink/complexity.h"
#include "fuzz/shrink/edits.h"
#include "fuzz/shrink/expectations.h"
#include "fuzz/shrink/operands.h"
#include "fuzz/shrink/plain.h"

namespace fakenpu {
namespace shrinker {
namespace {

using Pass = std::function<Edits(const Annotated&)>;

// The largest cuts first, and the graph before all that is costly to try on a large one.
std::vector<Pass> passes_for(const Model& model) {
  std::vector<Pass> passes{drop_expectations, drop_runs, drop_unused};
  for (std::size_t stretch = std::bit_floor(model.main().outputs.size()); stretch > 0; stretch /= 2) {
    passes.emplace_back([=](const Annotated& annotated) { return drop_outputs(annotated, stretch); });
  }
  for (std::size_t stretch = model.main().nodes.size(); stretch > 1;) {
    stretch = (stretch + 1) / 2;
    passes.emplace_back([=](const Annotated& annotated) { return cut_nodes(annotated, stretch); });
  }
  passes.insert(passes.end(),
                {replace_weights, drop_devices, simplify_faults, reduce_to_skeleton, simplify_control_flow,
                 bypass_nodes, simplify_operators, rewire_operands, simplify_options, simplify_profiles,
                 claim_by_operator, simplify_types, drop_attributes, simplify_inputs, shrink_shapes, simplify_values});
  return passes;
}

// Turns edits of one scenario into candidates: sound, simpler, and each offered once.
class Candidates {
 public:
  Candidates(Scenario scenario, const Operators& operators)
      : base_(std::move(scenario), operators), operators_(operators) {}

  const Annotated& base() const { return base_; }

  void move_to(Annotated candidate) {
    base_ = std::move(candidate);
    seen_.clear();
  }

  std::optional<Annotated> make(const Edit& edit) {
    Draft draft(base_);
    edit(draft);
    std::optional<Scenario> scenario = draft.finish();
    if (!scenario || *scenario == base_.scenario || !is_simpler(*scenario, base_.scenario)) return std::nullopt;
    if (!is_new(*scenario)) return std::nullopt;
    Annotated candidate(std::move(*scenario), operators_, &base_);
    if ((candidate.flaws & ~base_.flaws) != 0 || !redeclare(candidate)) return std::nullopt;
    // The declarations that came back may be all that the edit took away, and the search would then never end.
    if (!is_simpler(candidate.scenario, base_.scenario)) return std::nullopt;
    if (!operands_keep_their_form(base_, candidate)) return std::nullopt;
    if (!expectations_keep_their_meaning(base_, candidate)) return std::nullopt;
    return candidate;
  }

 private:
  // Different edits often give the same scenario. Large ones are not worth the memory.
  bool is_new(const Scenario& scenario) {
    constexpr std::size_t seen_max = 256;
    if (std::ranges::contains(seen_, scenario)) return false;
    if (seen_.size() == seen_max || base_.nodes.size() > 4 * small_graph_nodes) seen_.clear();
    seen_.push_back(scenario);
    return true;
  }

  Annotated base_;
  const Operators& operators_;
  std::vector<Scenario> seen_;
};

class Search {
 public:
  Search(Scenario failing, const StillFails& still_fails, const Operators& operators, const ShrinkOptions& options)
      : candidates_(std::move(failing), operators), still_fails_(still_fails), options_(options) {}

  void run() {
    for (bool gained = true; gained;) {
      gained = false;
      for (const Pass& pass : passes_for(best().model)) gained |= run_pass(pass);
    }
    while (run_pass(tidy_names)) {
    }
  }

  const Scenario& best() const { return candidates_.base().scenario; }
  bool stopped() const { return stopped_; }

 private:
  // After a gain, the pass goes on where it was: what came before has just been tried in vain.
  bool run_pass(const Pass& pass) {
    bool gained = false;
    Edits edits = stopped_ ? Edits() : pass(candidates_.base());
    for (std::size_t next = 0; next < edits.size() && !stopped_;) {
      std::vector<Annotated> batch;
      std::vector<std::size_t> positions;
      for (; next < edits.size() && batch.size() < batch_size() && !should_stop(); ++next) {
        auto candidate = candidates_.make(edits[next]);
        if (!candidate) continue;
        batch.push_back(std::move(*candidate));
        positions.push_back(next);
      }
      const auto failing = batch.empty() || should_stop() ? std::nullopt : first_failing(batch);
      if (!failing) continue;
      candidates_.move_to(std::move(batch[*failing]));
      edits = pass(candidates_.base());
      next = positions[*failing];
      gained = true;
    }
    return gained;
  }

  std::size_t batch_size() const { return options_.first_failing ? std::max<std::size_t>(options_.batch, 1) : 1; }

  std::optional<std::size_t> first_failing(const std::vector<Annotated>& batch) const {
    if (!options_.first_failing) {
      return still_fails_(batch.front().scenario) ? std::optional<std::size_t>(0) : std::nullopt;
    }
    std::vector<Scenario> scenarios;
    for (const Annotated& candidate : batch) scenarios.push_back(candidate.scenario);
    return options_.first_failing(scenarios);
  }

  bool should_stop() { return stopped_ = stopped_ || options_.should_stop(); }

  Candidates candidates_;
  const StillFails& still_fails_;
  const ShrinkOptions& options_;
  bool stopped_ = false;
};

bool has_original_weights(const Model& model) {
  for (const Node& node : model.nodes) {
    const auto* tensor = node.attribute<Tensor>("value");
    if (tensor != nullptr && tensor->dtype() != DType::int64 && !is_stand_in(*tensor)) return true;
    if (node.is("Constant") && node.attribute<std::vector<float>>("value_floats") != nullptr) return true;
  }
  return std::ranges::any_of(weights_of(model), [&](ValueId id) { return !is_stand_in(model.values[id].initializer); });
}

}  // namespace
}  // namespace shrinker

Shrunk shrink(Scenario failing, const StillFails& still_fails, const Operators& operators,
              const ShrinkOptions& options) {
  if (failing.model_error) return {std::move(failing)};
  shrinker::Search search(std::move(failing), still_fails, operators, options);
  search.run();
  return {search.best(), shrinker::has_original_weights(search.best().model), search.stopped()};
}

std::optional<Scenario> without_operators(const Scenario& scenario, std::span<const std::string> ops,
                                          const Operators& operators) {
  shrinker::Candidates candidates(scenario, operators);
  for (const shrinker::Edit& edit : shrinker::cut_operators(candidates.base(), ops)) {
    if (auto candidate = candidates.make(edit)) return std::move(candidate->scenario);
  }
  return std::nullopt;
}

std::vector<Scenario> shrink_candidates(const Scenario& scenario, const Operators& operators) {
  using namespace shrinker;
  if (scenario.model_error) return {};
  Candidates candidates(scenario, operators);
  std::vector<Pass> passes = passes_for(scenario.model);
  passes.emplace_back(tidy_names);
  std::vector<Scenario> found;
  for (const Pass& pass : passes) {
    for (const Edit& edit : pass(candidates.base())) {
      if (auto candidate = candidates.make(edit)) found.push_back(std::move(candidate->scenario));
    }
  }
  return found;
}

}  // namespace fakenpu
