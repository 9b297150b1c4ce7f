#include "fuzz/generate/around.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "scenarios/format/seeded.h"

namespace fakenpu::generation {
namespace {

class RunDrawer {
 public:
  RunDrawer(const Scenario& given, const InputRules* rules, const Operators& operators)
      : model_(given.model), operators_(operators), open_(given), runs_(runs_to_vary(given)) {
    if (rules != nullptr) rules_ = {rules->lattices, rules->values};
    for (std::size_t i = rules_.lattices.size(); i < runs_.size(); ++i)
      rules_.lattices.push_back(independent_sizes(open_, runs_[i]));
  }

  Run draw(Choices& choices, bool strays) const {
    const std::size_t which = choices.below(runs_.size());
    const Run& run = runs_[which];
    const SizeLattice& lattice = rules_.lattices[which];
    const auto with_values = [&](const SizeList& sizes, const Result<Program>& program) {
      return draw_input_values(choices, model_, run, open_, sizes, program ? &program->facts : nullptr, rules_.values);
    };
    // Networks that halve an image several times need it large, and often a multiple of a power of two.
    for (const Attempt attempt : {Attempt{choices.one_of({3, 8, 8, step_reach}), 1}, {3, 1}, {3, 1}, {3, 4}, {3, 32}}) {
      if (lattice.steps.empty()) break;
      const SizeList sizes = draw_sizes(choices, lattice, strays, attempt);
      const Result<Program> program = open_.lower_for(run, sizes, operators_);
      if (program ? is_affordable(*program, attempt) : program.error().status == Status::invalid_input)
        return with_values(sizes, program);
    }
    if (has_inputs_with_roles(model_)) return with_values(lattice.base, open_.lower_for(run, lattice.base, operators_));
    return draw_input_values(choices, model_, run, open_, lattice.base, nullptr, rules_.values);
  }

 private:
  struct Attempt {
    int reach;  // the most steps that are taken where no bound says
    int unit;   // sizes that vary are multiples of it
  };

  static bool is_affordable(const Program& program, const Attempt& attempt) {
    constexpr std::size_t far_bytes_max = std::size_t{32} << 20;
    return attempt.reach <= 3 || bytes_computed(program) <= far_bytes_max;
  }

  SizeList draw_sizes(Choices& choices, const SizeLattice& lattice, bool strays, const Attempt& attempt) const {
    SizeList sizes = lattice.base;
    std::vector<SizeStep> steps = lattice.steps;
    choices.shuffle(steps);  // so that none always uses up a bound that they share
    double room = 1;         // steps with a limit share it too, as past and new tokens share a table
    for (const auto& [step, times_max] : steps) {
      std::int64_t times = draw_times(choices, sizes, step, strays, attempt);
      if (times_max && times > 0) {
        const auto most = static_cast<double>(*times_max);
        times = std::min(times, static_cast<std::int64_t>(room * most + 1e-6));
        room -= static_cast<double>(times) / most;
      }
      for (std::size_t size = 0; size < sizes.size(); ++size) {
        if (step[size] == 0) continue;
        sizes[size] += times * step[size];
        if (sizes[size] >= attempt.unit) sizes[size] -= sizes[size] % attempt.unit;
      }
    }
    return sizes;
  }

  // How often to take the step, forwards or backwards.
  std::int64_t draw_times(Choices& choices, const SizeList& sizes, const SizeList& step, bool strays,
                          const Attempt& attempt) const {
    const auto rounded_down = [](std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); };
    std::int64_t least = INT32_MIN;
    std::int64_t most = INT32_MAX;
    std::int64_t least_not_empty = INT32_MIN;
    for (std::size_t size = 0; size < sizes.size(); ++size) {
      if (step[size] == 0) continue;
      const Dim& bounds = open_[size].bounds;
      // Few models take an empty input, unless their user says so.
      const std::int64_t smallest = bounds.is_bounded() ? bounds.min : std::max<std::int64_t>(bounds.min, 1);
      least = std::max(least, -rounded_down(sizes[size] - smallest, step[size]));
      least_not_empty = std::max(least_not_empty, -rounded_down(sizes[size] - 1, step[size]));
      if (bounds.max < INT32_MAX) most = std::min(most, rounded_down(bounds.max - sizes[size], step[size]));
    }
    if (least > most) return 0;
    if (most == INT32_MAX) {
      const std::int64_t start = choices.one_in(2) ? least : std::max<std::int64_t>(least, -1);
      return start + std::int64_t{attempt.unit} * choices.between(attempt.unit > 1 ? 1 : 0, attempt.reach);
    }
    if (strays && choices.one_in(4)) return least > least_not_empty && choices.one_in(2) ? least - 1 : most + 1;
    if (choices.one_in(2)) return choices.one_of({least, most});
    return least + choices.mostly_low(0, static_cast<int>(std::min<std::int64_t>(most - least, INT32_MAX)));
  }

  const Model& model_;
  const Operators& operators_;
  OpenSizes open_;
  std::vector<Run> runs_;
  InputRules rules_;
};

}  // namespace

std::vector<Run> runs_to_vary(const Scenario& given) {
  if (!given.runs.empty()) return given.runs;
  return {seeded_run(given.model, given.options.bounds).value_or(Run())};
}

SizeLattice independent_sizes(const OpenSizes& open, const Run& run) {
  SizeLattice lattice{open.sizes_in(run)};
  for (const std::size_t size : open.free_in(run)) lattice.steps.emplace_back(SizeList(open.count())).growth[size] = 1;
  return lattice;
}

std::vector<Run> draw_common_runs(const Scenario& given, const InputRules& rules, const Operators& operators,
                                  std::size_t cache_bytes) {
  constexpr std::size_t runs_max = 32;
  const RunDrawer drawer(given, &rules, operators);
  const OpenSizes open(given);
  std::vector<Run> runs;
  std::size_t bytes = 0;
  while (runs.size() < 2 || (runs.size() < runs_max && bytes < cache_bytes / 4)) {
    Choices choices(runs.size());
    const Run& run = runs.emplace_back(drawer.draw(choices, /*strays=*/false));
    for (const Input& input : run.inputs) bytes += input.tensor.bytes().size();
    bytes += open.lower_for(run, open.sizes_in(run), operators).transform(bytes_computed).value_or(0);
  }
  if (bytes > cache_bytes / 3 * 2) runs.pop_back();
  return runs.size() < 2 ? std::vector<Run>() : runs;
}

std::vector<Run> draw_runs_around(Choices& choices, const Features& features, const Scenario& given,
                                  const InputRules* rules, const Operators& operators) {
  std::optional<RunDrawer> drawer;  // it makes seeded inputs, which most cases of a costly model do not need
  const bool strays = choices.one_in(2);
  const std::size_t common = rules != nullptr ? rules->common_runs.size() : 0;
  const std::size_t first_common = common > 0 ? choices.below(common) : 0;
  const auto is_new = [&] {
    if (common == 0) return true;
    // New values alone show little, since the runtime only passes them on.
    return choices.one_in(!rules->runs_differ ? 128 : strays && !given.options.bounds.empty() ? 4 : 16);
  };
  std::vector<Run> runs;
  while (std::cmp_less(runs.size(), features.runs)) {
    if (is_new()) {
      if (!drawer) drawer.emplace(given, rules, operators);
      runs.push_back(drawer->draw(choices, strays));
    } else {
      // Not the same one twice in a row, which would hide a result that is left over from the run before.
      runs.push_back(rules->common_runs[(first_common + runs.size()) % common]);
    }
  }
  return runs;
}

void thin_out_half_precision(Choices& choices, const InputRules* rules, std::vector<Profile>& devices) {
  if (rules == nullptr || rules->common_runs.empty() || choices.one_in(10)) return;
  for (Profile& device : devices) device.precision = DType::float32;
}

}  // namespace fakenpu::generation
