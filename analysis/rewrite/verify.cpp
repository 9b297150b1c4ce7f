#include "analysis/rewrite/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <string_view>
#include <utility>

#include "fuzz/campaign/input_search.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/reference/reference.h"
#include "scenarios/format/seeded.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/passes/inputs.h"

namespace fakenpu::rewrite {
namespace {

// Of a tensor's largest magnitude: for new nodes on the original's operands, and ten times that for the whole model.
double tolerance_of(DType dtype) { return dtype == DType::bfloat16 ? 4e-2 : dtype == DType::float16 ? 5e-3 : 1e-4; }
constexpr double whole_model_slack = 10;

struct Gap {
  double relative = 0;       // to the largest magnitude; infinite if the tensors differ in more than rounding can
  bool has_numbers = false;  // there was a finite element to compare
};

Gap gap_between(const Tensor& expected, const Tensor& actual) {
  if (!actual || actual.shape() != expected.shape()) return {HUGE_VAL, true};
  if (!is_float(expected.dtype())) return {expected == actual ? 0 : HUGE_VAL, expected.size() > 0};
  Gap gap;
  double magnitude = 0;
  double change = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double before = expected.number(i);
    const double after = actual.number(i);
    if (std::isfinite(before) && std::isfinite(after)) {
      gap.has_numbers = true;
      magnitude = std::max(magnitude, std::abs(before));
      change = std::max(change, std::abs(after - before));
    } else if (before != after && !(std::isnan(before) && std::isnan(after))) {
      return {HUGE_VAL, true};
    }
  }
  if (change > 0) gap.relative = change / magnitude;
  return gap;
}

Tensor as_type(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype || !is_integer(dtype)) return tensor;
  Tensor converted(dtype, tensor.shape());
  for (std::size_t i = 0; i < tensor.size(); ++i) converted.set_integer(i, tensor.integer(i));
  return converted;
}

// Why a run lacks an output, if it does.
std::optional<Error> failure_of(const Model& model, const Reference& run) {
  if (run.misfit) return Error{Status::invalid_input, *run.misfit};
  if (std::ranges::all_of(model.main().outputs, [&](ValueId id) { return bool(run.values[id]); })) return std::nullopt;
  if (run.failures.empty()) return Error{Status::invalid_model, "an output has no value"};
  const auto& [node, error] = run.failures[0];
  return Error{error.status, fmt::format("{}: {}", describe(model, node), error.message)};
}

class Comparer {
 public:
  Comparer(const Scenario& original, const Reference& expected, const Operators& kernels)
      : original_(original), expected_(expected), kernels_(kernels) {}

  Check check(const Model& changed) const {
    const Graph& graph = original_.model.main();
    if (changed.main() == graph) return {Check::Outcome::agrees, "the model runs on these sizes"};
    bool has_numbers = false;
    if (auto difference = check_new_nodes(changed, has_numbers)) return {Check::Outcome::differs, *difference};

    const Reference actual = run(changed);
    if (const auto failure = failure_of(changed, actual)) return unrunnable(*failure);
    std::optional<Jumps> jumps;
    double largest = 0;
    for (const ValueId output : changed.main().outputs) {
      const Gap gap = gap_at(output, actual);
      has_numbers |= gap.has_numbers;
      if (is_within(gap, output, whole_model_slack)) {
        largest = std::max(largest, gap.relative);
        continue;
      }
      if (!jumps) jumps = find_jumps(changed, actual);
      if (!jumps->is_behind[output])
        return {Check::Outcome::differs, fmt::format("output \"{}\" differs", changed.values[output].name)};
    }
    if (!has_numbers) return {Check::Outcome::not_run, "the model gives no finite value to compare on these inputs"};
    if (jumps) {
      return {Check::Outcome::agrees,
              fmt::format("the new nodes give the same values, but rounding tips {}, and outputs behind it differ",
                          describe(changed, jumps->first))};
    }
    return {Check::Outcome::agrees,
            largest == 0 ? "the outputs are the same"
                         : fmt::format("the outputs differ by at most {:.1g} of their largest value", largest)};
  }

 private:
  // Nodes such as TopK and QuantizeLinear, where a last bit of an operand has changed the result.
  struct Jumps {
    NodeId first;
    IdVector<ValueId, bool> is_behind;
  };

  static Check unrunnable(const Error& failure) {
    return {failure.status == Status::unsupported ? Check::Outcome::not_run : Check::Outcome::differs, failure.message};
  }

  bool is_old(ValueId value) const { return value && value.index() < original_.model.values.size(); }

  Gap gap_at(ValueId value, const Reference& actual) const {
    if (!is_old(value) || !expected_.values[value] || expected_.random[value]) return {};
    return gap_between(as_type(expected_.values[value], actual.values[value].dtype()), actual.values[value]);
  }

  bool is_within(const Gap& gap, ValueId value, double slack) const {
    return gap.relative == 0 || gap.relative <= slack * tolerance_of(expected_.values[value].dtype());
  }

  Reference run(const Model& model) const {
    std::vector<Input> inputs;
    for (const ValueId id : model.main().inputs)
      inputs.push_back({model.values[id].name, as_type(expected_.values[id], model.values[id].dtype)});
    return run_reference(model, inputs, original_.options, kernels_);
  }

  // The new nodes alone, on the operands of the original's run, where no later node can hide or magnify an error.
  std::optional<std::string> check_new_nodes(Model model, bool& has_numbers) const {
    Graph& graph = model.main();
    std::erase_if(graph.nodes, [&](NodeId id) { return id.index() < original_.model.nodes.size(); });
    graph.outputs.clear();
    std::set<ValueId> given(graph.inputs.begin(), graph.inputs.end());
    for (const NodeId id : graph.nodes) {
      for_each_read(model.nodes[id], [&](ValueId value) {
        if (!is_old(value) || !given.insert(value).second) return;
        model.values[value].initializer = expected_.values[value];
        graph.initializers.push_back(value);
      });
      for (const ValueId output : model.nodes[id].outputs) {
        if (is_old(output) && given.insert(output).second) graph.outputs.push_back(output);
      }
    }
    const Reference actual = run(model);
    for (const ValueId value : graph.outputs) {
      if (!actual.values[value]) continue;  // the whole run will say why
      const Gap gap = gap_at(value, actual);
      has_numbers |= gap.has_numbers;
      if (!is_within(gap, value, 1)) return fmt::format("\"{}\" differs", model.values[value].name);
    }
    return std::nullopt;
  }

  Jumps find_jumps(const Model& changed, const Reference& actual) const {
    const auto agrees = [&](ValueId value) { return is_within(gap_at(value, actual), value, whole_model_slack); };
    const auto is_discrete = [&](ValueId value) { return value && !is_float(actual.values[value].dtype()); };
    Jumps jumps{.is_behind = IdVector<ValueId, bool>(changed.values.size())};
    for (const NodeId id : changed.main().nodes) {
      const Node& node = changed.nodes[id];
      bool is_behind = false;
      for_each_read(node, [&](ValueId value) { is_behind = is_behind || jumps.is_behind[value]; });
      const bool rounds = node.is("Floor") || node.is("Ceil") || node.is("Round") || node.is("Sign");
      if (!is_behind && (rounds || std::ranges::any_of(node.outputs, is_discrete))) {
        is_behind = !std::ranges::all_of(node.outputs, agrees);
        for_each_read(node, [&](ValueId value) { is_behind = is_behind && agrees(value); });
        if (is_behind && !jumps.first) jumps.first = id;
      }
      for (const ValueId output : node.outputs) {
        if (output) jumps.is_behind[output] = is_behind;
      }
    }
    return jumps;
  }

  const Scenario& original_;
  const Reference& expected_;
  const Operators& kernels_;
};

Result<Run> first_run(const Scenario& scenario) {
  const Model& model = scenario.model;
  Symbols symbols;
  FAKENPU_LET(facts, input_facts(model, scenario.options.bounds, symbols));
  const auto fits = [&](const Input& input) {
    const auto& ids = model.main().inputs;
    const auto id = std::ranges::find(ids, input.name, [&](ValueId each) { return model.values[each].name; });
    return id != ids.end() && facts[id - ids.begin()].admits(input.tensor.shape());
  };
  if (!scenario.runs.empty() && std::ranges::all_of(scenario.runs[0].inputs, fits))
    return Run{.inputs = scenario.runs[0].inputs};
  return seeded_run(model, scenario.options.bounds);
}

Result<Reference> run_original(Scenario scenario, const Operators& kernels) {
  FAKENPU_LET(run, first_run(scenario));
  const Model& model = scenario.model;
  // Plain seeded values are no mask and no positions.
  if (!generation::has_inputs_with_roles(model)) {
    Reference reference = run_reference(model, run.inputs, scenario.options, kernels);
    if (!failure_of(model, reference)) return reference;
  }
  scenario.runs = {std::move(run)};
  Reference reference =
      run_reference(model, search_inputs(scenario, kernels).examples.at(0), scenario.options, kernels);
  if (const auto failure = failure_of(model, reference)) return std::unexpected(*failure);
  return reference;
}

}  // namespace

Result<std::vector<Check>> run_against_original(const Scenario& original, std::span<const Model* const> changed,
                                                const Operators& kernels) {
  // A line for each model: its outcome as a digit, and then its words.
  const auto work = [&]() -> Result<std::string> {
    FAKENPU_LET(expected, run_original(original, kernels));
    std::string lines;
    for (const Model* model : changed) {
      Check check = Comparer(original, expected, kernels).check(*model);
      std::ranges::replace(check.words, '\n', ' ');
      lines += fmt::format("{}{}\n", static_cast<int>(check.outcome), check.words);
    }
    return lines;
  };
  process::Limits limits = limits_for(original, WorkerOptions{});
  limits.seconds *= static_cast<double>(changed.size() + 2);
  FAKENPU_LET(lines, call_in_worker(work, limits));
  std::vector<Check> checks;
  for (const auto part : std::views::split(lines, '\n') | std::views::take(changed.size())) {
    const std::string_view line(part);
    checks.push_back({static_cast<Check::Outcome>(line[0] - '0'), std::string(line.substr(1))});
  }
  return checks;
}

}  // namespace fakenpu::rewrite
