#include "fuzz/campaign/input_search.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "fuzz/campaign/input_obstacles.h"
#include "sim/base/enum_names.h"

namespace fakenpu {
namespace {

using generation::OpenSizes;
using generation::SizeLattice;
using generation::SizeList;
using generation::SizeStep;

// Numbers of open sizes that the search changes as one.
using SizeGroup = std::vector<std::size_t>;

struct InputTrial {
  std::vector<Input> inputs;
  bool runs = false;
  std::optional<Obstacle> obstacle;
  std::size_t sound_values = 0;
  std::size_t bytes = 0;
  bool is_static = false;  // no value decides a shape, a branch or a number of iterations

  bool is_better_than(const InputTrial& other) const {
    return std::pair(runs, sound_values) > std::pair(other.runs, other.sound_values);
  }
};

bool is_static(const Program& program) {
  const auto is_fixed = [&](ValueId id) { return !id || program.facts[id].is_fixed(); };
  return std::ranges::all_of(program.model.main().nodes, [&](NodeId id) {
    const Node& node = program.model.nodes[id];
    return !node.is_control_flow() && std::ranges::all_of(node.outputs, is_fixed);
  });
}

// Each size alone, if they are few. Some exporters name every dimension of every cache differently, and then the first
// axes of all inputs are one group, as are the same axes of inputs that are declared alike.
std::vector<SizeGroup> size_groups(const OpenSizes& open, const std::vector<std::size_t>& free) {
  constexpr std::size_t alone_max = 6;
  constexpr std::size_t groups_max = 10;
  std::vector<SizeGroup> groups;
  std::map<std::string, std::size_t> by_kind;
  for (const std::size_t size : free) {
    const auto& [bounds, input, axis] = open[size];
    std::string kind = fmt::to_string(size);
    if (free.size() > alone_max && axis == 0 && input->dims->size() > 1) {
      kind = "batch";
    } else if (free.size() > alone_max && input->dims->size() > 2) {
      const auto stated = *input->dims | std::views::transform([](const auto& dim) { return dim.size.value_or(-1); });
      kind = fmt::format("{} {} {}", name_of(input->dtype), stated, axis);
    }
    const std::size_t group = by_kind.emplace(kind, std::min(groups.size(), groups_max - 1)).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(size);
  }
  return groups;
}

SizeList moved(SizeList sizes, const SizeList& step, std::int64_t times) {
  for (std::size_t size = 0; size < sizes.size(); ++size) sizes[size] += times * step[size];
  return sizes;
}

// Powers of two, and then what else divides a size that works, as a patch of 14 divides an image of 224.
std::vector<std::int64_t> units_for(const SizeList& base) {
  constexpr std::int64_t unit_max = 512;
  std::vector<std::int64_t> units{1, 2, 4, 8, 16, 32};
  for (std::int64_t unit = 3; unit <= unit_max; ++unit) {
    const auto is_multiple = [&](std::int64_t size) { return size > 0 && size % unit == 0; };
    if (!std::ranges::contains(units, unit) && std::ranges::any_of(base, is_multiple)) units.push_back(unit);
  }
  return units;
}

// By bisection in 1..`most`. It is taken to hold for 1.
template <class Predicate>
std::int64_t last_that_holds(std::int64_t most, Predicate holds) {
  const auto numbers = std::views::iota(std::int64_t{2}, most + 1);
  return 1 + (std::ranges::partition_point(numbers, holds) - numbers.begin());
}

class InputSearcher {
 public:
  InputSearcher(const Scenario& given, const Operators& operators)
      : given_(given), operators_(operators), open_(given) {}

  InputSearch search(std::size_t cache_bytes) && {
    constexpr std::size_t costly_bytes = std::size_t{8} << 20;  // with less, computing is about as fast as planning
    generation::InputRules& rules = found_.rules;
    rules.runs_differ = open_.count() > 0 || given_.runs.size() > 1;
    for (const Run& run : generation::runs_to_vary(given_)) search_around(run);
    std::size_t bytes = run_bytes_;
    for (const Value& value : given_.model.values) bytes += value.initializer.bytes().size();
    if (cache_bytes > 0 && bytes >= costly_bytes)
      rules.common_runs = draw_common_runs(given_, rules, operators_, cache_bytes);
    return std::move(found_);
  }

 private:
  void search_around(const Run& run) {
    SizeLattice& lattice = found_.rules.lattices.emplace_back(generation::independent_sizes(open_, run));
    const std::vector<SizeGroup> groups = size_groups(open_, open_.free_in(run));
    runs_left_ += 2;
    const InputTrial first = run_model(run, lattice.base, open_.lower_for(run, lattice.base, operators_));
    // No other input brings a missing kernel, and a failure that the run expects is what the user wants to test.
    const Status status = first.obstacle ? first.obstacle->error.status : Status::ok;
    const bool may_search = run.expect.status.value_or(Status::ok) == Status::ok;
    const bool needs_base = !first.runs && (status == Status::invalid_input || status == Status::limit_exceeded);
    InputTrial best = may_search && needs_base ? find_base(run, groups, lattice.base, first) : first;
    if (may_search && best.runs) best = with_sound_values(run, lattice.base, best);
    if (best.runs && has_budget()) lattice.steps = find_steps(run, groups, lattice.base);
    note_sizes_that_stay(run, lattice);
    found_.examples.push_back(best.runs ? best.inputs : run.inputs);
    const std::string obstacle = best.obstacle ? describe_obstacle(given_.model, run, *best.obstacle) : "";
    found_.obstacles.push_back(best.runs ? "" : obstacle);
    found_.doubts.push_back(best.runs ? obstacle : "");
    found_.rules.runs_differ |= !best.is_static;
    run_bytes_ = std::max(run_bytes_, best.bytes);
  }

  bool has_budget() const { return runs_left_ > 0 && inferences_left_ > 0; }

  void note_sizes_that_stay(const Run& run, const SizeLattice& lattice) {
    for (const std::size_t size : open_.free_in(run)) {
      const auto& [bounds, input, axis] = open_[size];
      const auto moves_it = [&](const SizeStep& step) { return step.growth[size] != 0; };
      if (bounds.is_fixed() || std::ranges::any_of(lattice.steps, moves_it)) continue;
      found_.sizes_that_stay.push_back(fmt::format("axis {} of \"{}\" is {}", axis, input->name, lattice.base[size]));
    }
  }

  InputTrial run_model(const Run& run, const SizeList& sizes, const Result<Program>& program) {
    --runs_left_;
    return run_on_draw(0, run, sizes, program);
  }

  InputTrial run_on_draw(std::uint64_t draw, const Run& run, const SizeList& sizes, const Result<Program>& program) {
    const Model& model = given_.model;
    generation::Choices choices(draw);
    const ValueFacts* facts = program ? &program->facts : nullptr;
    InputTrial trial{draw_input_values(choices, model, run, open_, sizes, facts, found_.rules.values).inputs};
    const Reference reference = run_reference(model, trial.inputs, given_.options, operators_);
    trial.runs = gives_all_outputs(model, reference);
    trial.obstacle = first_obstacle(model, reference);
    trial.sound_values = sound_values(reference);
    if (program) trial.bytes = generation::bytes_computed(*program);
    trial.is_static = program && is_static(*program);
    return trial;
  }

  // Shape inference is far cheaper than a run, and refuses most sizes that do not fit.
  Result<Program> infer(const Run& run, const SizeList& sizes) {
    --inferences_left_;
    return open_.lower_for(run, sizes, operators_);
  }

  // Sets `base` and the rules for values if the model then runs. Else gives the trial that came furthest.
  InputTrial find_base(const Run& run, const std::vector<SizeGroup>& groups, SizeList& base, InputTrial best) {
    SizeList best_sizes = base;
    for (const SizeList& sizes : base_candidates(run, groups, base)) {
      if (best.runs || runs_left_ <= input_search_runs_max / 2 || !has_budget()) break;
      const Result<Program> program = infer(run, sizes);
      if (!program) continue;
      InputTrial trial = run_model(run, sizes, program);
      if (!trial.is_better_than(best)) continue;
      best = std::move(trial);
      best_sizes = sizes;
    }
    const generation::ValueRules rules_before = found_.rules.values;
    const Result<Program> program = infer(run, best_sizes);
    const auto run_again = [&] { return run_model(run, best_sizes, program); };
    for (bool advances = true; advances && !best.runs;) advances = try_rules(run, program, run_again, best);
    if (best.runs) base = best_sizes;
    if (!best.runs) found_.rules.values = rules_before;
    return best;
  }

  // Sets rules that avoid NaN and empty outputs, as far as any do. A few small values can miss those, or a failure, by
  // chance, so a cheap model is judged by the worst of several draws.
  InputTrial with_sound_values(const Run& run, const SizeList& sizes, const InputTrial& working) {
    constexpr std::size_t cheap_bytes_max = std::size_t{1} << 16;
    const std::uint64_t draws = working.bytes <= cheap_bytes_max ? 8 : 1;
    if (draws == 1 && !working.obstacle) return working;
    const Result<Program> program = infer(run, sizes);
    const auto worst_draw = [&] {
      InputTrial worst = run_model(run, sizes, program);
      for (std::uint64_t draw = 1; draw < draws; ++draw) {
        InputTrial other = run_on_draw(draw, run, sizes, program);
        if (other.obstacle && worst.is_better_than(other)) worst = std::move(other);
      }
      return worst;
    };
    const generation::ValueRules rules_before = found_.rules.values;
    InputTrial best = draws > 1 ? worst_draw() : working;
    for (bool advances = true; advances && runs_left_ > input_search_runs_max / 2;)
      advances = try_rules(run, program, worst_draw, best);
    if (best.runs) return best;
    found_.rules.values = rules_before;
    return working;
  }

  // Keeps the first rules with which the model comes further.
  template <class RunAgain>
  bool try_rules(const Run& run, const Result<Program>& program, RunAgain run_again, InputTrial& best) {
    if (!best.obstacle) return false;
    generation::ValueRules& rules = found_.rules.values;
    const generation::ValueRules before = rules;
    for (const generation::ValueRules& added :
         rules_to_try(given_.model, run, *best.obstacle, program ? &program->facts : nullptr)) {
      if (!has_budget()) break;
      for (const auto& [input, rule] : added) rules[input] = rule;
      if (InputTrial trial = run_again(); trial.is_better_than(best)) {
        best = std::move(trial);
        return true;
      }
      rules = before;
    }
    return false;
  }

  // The likeliest first: one size as the sum of two others, as a mask covers a cache and new tokens; then images.
  std::vector<SizeList> base_candidates(const Run& run, const std::vector<SizeGroup>& groups,
                                        const SizeList& given) const {
    std::vector<SizeList> candidates;
    const auto add = [&](const SizeList& sizes) {
      if (sizes != given && !std::ranges::contains(candidates, sizes)) candidates.push_back(sizes);
    };
    const auto with = [&](SizeList sizes, const SizeGroup& group, std::int64_t value) {
      for (const std::size_t size : group)
        sizes[size] = std::clamp(value, open_[size].bounds.min, open_[size].bounds.max);
      return sizes;
    };
    const auto all_at = [&](std::int64_t value) {
      SizeList sizes = given;
      for (const SizeGroup& group : groups) {
        const bool is_batch = open_[group[0]].axis == 0 && open_[group[0]].input->dims->size() > 1;
        sizes = with(sizes, group, is_batch && value > 4 ? 1 : value);
      }
      return sizes;
    };
    const auto add_related = [&](const SizeList& start) {
      for (const std::int64_t value : related_sizes(run, start)) {
        for (const SizeGroup& group : groups) add(with(start, group, value));
      }
    };
    add_related(given);
    for (const std::int64_t value : {1, 3, 4, 8, 16, 32, 64, 128, 224, 256, 512}) add(all_at(value));
    add_related(all_at(1));
    return candidates;
  }

  // The sizes that the inputs have and their sums, and then their differences. Not 1, which would broadcast and so
  // pass without agreeing.
  std::vector<std::int64_t> related_sizes(const Run& run, const SizeList& sizes) const {
    std::set<std::int64_t> present;
    for (const Input& input : run.inputs) present.insert_range(open_.shape_of(input, sizes));
    std::set<std::int64_t> sums = present;
    std::set<std::int64_t> differences;
    for (const std::int64_t a : present) {
      for (const std::int64_t b : present) {
        sums.insert(a + b);
        differences.insert(a - b);
      }
    }
    std::vector<std::int64_t> related(sums.begin(), sums.end());
    related.append_range(differences);
    std::erase_if(related, [](std::int64_t size) { return size < 2; });
    return related;
  }

  // The smallest sets of groups that can grow together, as bit masks, in the smallest units.
  std::vector<SizeStep> find_steps(const Run& run, const std::vector<SizeGroup>& groups, const SizeList& base) {
    std::vector<unsigned> sets(std::from_range, std::views::iota(1U, 1U << groups.size()));
    std::ranges::stable_sort(sets, {}, [](unsigned set) { return std::popcount(set); });
    std::map<unsigned, SizeList> steps;
    unsigned covered = 0;
    for (const std::int64_t unit : units_for(base)) {
      for (const unsigned set : sets) {
        if ((set & ~covered) == 0 || !has_budget()) continue;
        SizeList step(open_.count());
        for (std::size_t group = 0; group < groups.size(); ++group) {
          for (const std::size_t size : groups[group]) step[size] = (set >> group & 1) != 0 ? unit : 0;
        }
        if (!can_take(run, base, step)) continue;
        steps[set] = std::move(step);
        covered |= set;
      }
    }
    // A model may accept a mask that is too long. It should still grow only with the sizes that need it to.
    std::vector<SizeStep> needed;
    for (const auto& [set, step] : steps) {
      const auto includes_it = [&](const auto& other) { return other.first != set && (other.first & set) == set; };
      if (std::ranges::none_of(steps, includes_it)) needed.push_back({step, times_max(run, base, step)});
    }
    return needed;
  }

  // Once and three times, since a single size can fit by chance.
  bool can_take(const Run& run, const SizeList& base, const SizeList& step) {
    const Result<Program> once = infer(run, moved(base, step, 1));
    return once && infer(run, moved(base, step, 3)) && run_model(run, moved(base, step, 1), once).runs;
  }

  // Looks for an end that shape inference does not see, twice as far as cases go, since two steps may add up.
  std::optional<std::int64_t> times_max(const Run& run, const SizeList& base, const SizeList& step) {
    constexpr std::size_t trial_bytes_max = std::size_t{64} << 20;
    std::int64_t reach = generation::step_reach;
    for (std::size_t size = 0; size < step.size(); ++size) {
      const std::int64_t bound = open_[size].bounds.max;
      if (step[size] > 0 && bound < INT32_MAX) reach = std::max(reach, (bound - base[size]) / step[size]);
    }
    const auto can_try = [&](std::int64_t times) {
      const Result<Program> program = infer(run, moved(base, step, times));
      return program && generation::bytes_computed(*program) <= trial_bytes_max;
    };
    const auto runs = [&](std::int64_t times) {
      const SizeList sizes = moved(base, step, times);
      return has_budget() && run_model(run, sizes, infer(run, sizes)).runs;
    };
    const std::int64_t furthest = last_that_holds(2 * reach + 2, can_try);
    if (furthest == 1 || !has_budget() || runs(furthest)) return std::nullopt;
    return last_that_holds(furthest - 1, runs);
  }

  const Scenario& given_;
  const Operators& operators_;
  OpenSizes open_;
  InputSearch found_;
  std::size_t run_bytes_ = 0;  // of all that the largest of the runs computes
  int runs_left_ = input_search_runs_max;
  int inferences_left_ = 1000;
};

}  // namespace

InputSearch search_inputs(const Scenario& given, const Operators& operators, std::size_t cache_bytes) {
  return InputSearcher(given, operators).search(cache_bytes);
}

}  // namespace fakenpu
