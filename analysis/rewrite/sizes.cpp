#include "analysis/rewrite/sizes.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "fuzz/campaign/input_search.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"
#include "scenarios/format/seeded.h"
#include "sim/passes/inputs.h"

namespace fakenpu::rewrite {
namespace {

using generation::OpenSizes;
using generation::SizeList;

constexpr std::int64_t usual_batch_max = 8;
constexpr std::int64_t usual_image_side = 224;
constexpr std::int64_t usual_length = 128;

bool is_batch(const OpenSizes::Size& size) { return size.axis == 0 && size.input->dims->size() > 1; }

bool is_image(const Value& input) {
  const auto counts_colours = [&](std::size_t axis) { return (*input.dims)[axis].size.value_or(INT64_MAX) <= 3; };
  return input.dims->size() == 4 && (counts_colours(1) || counts_colours(3));
}

// Exporters also write formulas for names, and `--bounds` cannot spell them all.
bool has_plain_name(const DeclaredDim& dim) {
  const Bounds entry{{dim.symbol, {{1, 1}}, true}};
  return parse_bounds(to_string(entry)) == entry;
}

void put_entry(Bounds& bounds, InputBounds entry) {
  const auto twin = std::ranges::find_if(
      bounds, [&](const InputBounds& old) { return old.name == entry.name && old.is_dimension == entry.is_dimension; });
  (twin != bounds.end() ? *twin : bounds.emplace_back()) = std::move(entry);
}

}  // namespace

Scenario with_fixed_sizes(Scenario scenario) {
  Model& model = scenario.model;
  Symbols symbols;
  const auto facts = input_facts(model, scenario.options.bounds, symbols);
  if (!facts || scenario.options.bounds.empty()) return scenario;
  for (std::size_t i = 0; i < facts->size(); ++i)
    declare_fixed_sizes(model.values[model.main().inputs[i]], (*facts)[i]);
  scenario.options.bounds = to_string(bounds_that_apply(model, *parse_bounds(scenario.options.bounds)));
  return scenario;
}

SizeGuesser::SizeGuesser(const Scenario& scenario, const Operators* kernels)
    : given_bounds_(scenario.options.bounds),
      has_own_run_(!scenario.runs.empty() && seeded_run(scenario.model, given_bounds_) != scenario.runs[0]),
      scenario_(with_fixed_sizes(scenario)),
      open_(scenario_) {
  if (!has_own_run_) {
    SizeList small;
    for (std::size_t size = 0; size < open_.count(); ++size)
      small.push_back(
          std::clamp<std::int64_t>(is_batch(open_[size]) ? 1 : 2, open_[size].bounds.min, open_[size].bounds.max));
    const std::string bounds = bounds_of(scenario_.model.main().inputs, small, small, scenario_.options.bounds);
    scenario_.runs = {seeded_run(scenario_.model, bounds).value_or(Run())};
  }
  scenario_.runs = {{.inputs = scenario_.runs[0].inputs}};
  lattice_ = generation::independent_sizes(open_, scenario_.runs[0]);
  if (kernels == nullptr) return;
  const auto search = [&]() -> Result<std::string> { return encode(search_inputs(scenario_, *kernels)); };
  const Result<std::string> sent = call_in_worker(search, limits_for(scenario_, WorkerOptions{}));
  if (!sent) return;
  auto found = decode<InputSearch>(*sent);
  if (found.obstacles.at(0).empty()) lattice_ = std::move(found.rules.lattices.at(0));
}

std::int64_t SizeGuesser::target_of(std::size_t size, Shapes wanted, std::int64_t guess_max) const {
  const OpenSizes::Size& open = open_[size];
  if (open.bounds.is_bounded()) return open.bounds.max;
  if (has_own_run_ && wanted == Shapes::fixed) return lattice_.base[size];
  if (is_batch(open)) return std::min(wanted == Shapes::fixed ? 1 : usual_batch_max, guess_max);
  return std::min(is_image(*open.input) ? usual_image_side : usual_length, guess_max);
}

// Each step of the lattice is taken until all its sizes have reached their targets, or one has reached its bound.
SizeList SizeGuesser::grown(Shapes wanted, std::int64_t guess_max) const {
  SizeList sizes = lattice_.base;
  for (const auto& [step, reach] : lattice_.steps) {
    std::int64_t times = 0;
    std::int64_t times_max = reach.value_or(INT64_MAX);
    for (std::size_t size = 0; size < sizes.size(); ++size) {
      if (step[size] == 0) continue;
      times = std::max(times, (target_of(size, wanted, guess_max) - sizes[size]) / step[size]);
      times_max = std::min(times_max, (open_[size].bounds.max - sizes[size]) / step[size]);
    }
    for (std::size_t size = 0; size < sizes.size(); ++size) sizes[size] += std::min(times, times_max) * step[size];
  }
  return sizes;
}

std::string SizeGuesser::bounds_of(std::span<const ValueId> inputs, const SizeList& least, const SizeList& most,
                                   const std::string& given) const {
  Bounds bounds = parse_bounds(given).value_or(Bounds());
  for (const ValueId id : inputs) {
    const Value& input = scenario_.model.values[id];
    if (!input.dims) continue;
    Shape declared;
    for (const DeclaredDim& dim : *input.dims) declared.push_back(dim.size.value_or(0));
    const Input open{.name = input.name, .tensor = Tensor(input.dtype, declared, nullptr), .seed = 0};
    const Shape low = open_.shape_of(open, least);
    const Shape high = open_.shape_of(open, most);
    const bool has_names =
        std::ranges::all_of(*input.dims, [](const DeclaredDim& dim) { return dim.size || has_plain_name(dim); });
    InputBounds whole{input.name};
    for (std::size_t axis = 0; axis < declared.size(); ++axis) {
      const DeclaredDim& dim = (*input.dims)[axis];
      whole.dims.push_back({low[axis], high[axis]});
      if (has_names && !dim.size) put_entry(bounds, {dim.symbol, {whole.dims.back()}, true});
    }
    if (!has_names) put_entry(bounds, std::move(whole));
  }
  return to_string(bounds);
}

std::vector<std::string> SizeGuesser::guesses(std::span<const ValueId> inputs, Shapes wanted) const {
  std::vector<std::string> all;
  for (const std::int64_t guess_max : {usual_image_side, std::int64_t{32}, std::int64_t{1}}) {
    SizeList most = grown(wanted, guess_max);
    SizeList least = most;
    for (std::size_t size = 0; wanted == Shapes::bounded && size < most.size(); ++size) {
      const Dim& bounds = open_[size].bounds;
      least[size] = bounds.is_bounded() ? bounds.min : std::min<std::int64_t>(most[size], 1);
      if (bounds.is_bounded()) most[size] = bounds.max;
    }
    std::string bounds = bounds_of(inputs, least, most, given_bounds_);
    if (!std::ranges::contains(all, bounds)) all.push_back(std::move(bounds));
  }
  return all;
}

}  // namespace fakenpu::rewrite
