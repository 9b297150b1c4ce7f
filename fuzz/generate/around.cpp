#include "fuzz/generate/around.h"

#include <algorithm>
#include <map>

#include "scenarios/format/seeded.h"
#include "sim/passes/bounds.h"
#include "sim/passes/inputs.h"
#include "sim/passes/program.h"

namespace fakenpu::generation {
namespace {

// Bounds may allow inputs far larger than a fuzzer can afford.
constexpr std::size_t input_bytes_max = std::size_t{64} << 20;

class RunDrawer {
 public:
  RunDrawer(Choices& choices, const Scenario& given, const Operators& operators)
      : choices_(choices), given_(given), model_(given.model), operators_(operators) {
    Symbols symbols;
    facts_ = input_facts(model_, given.options.bounds, symbols).value_or(std::vector<Facts>());
  }

  Run draw(bool strays) {
    Run run = given_.runs.empty() ? seeded_run(model_, given_.options.bounds).value_or(Run())
                                  : Run{.inputs = choices_.element(given_.runs).inputs};
    const std::vector<Shape> shapes = draw_valid_shapes(run.inputs, strays);
    for (std::size_t i = 0; i < run.inputs.size(); ++i) {
      if (run.inputs[i].seed) refill(run.inputs[i], shapes[i]);
    }
    return run;
  }

 private:
  // Falls back on the shapes that the inputs have.
  std::vector<Shape> draw_valid_shapes(const std::vector<Input>& inputs, bool strays) {
    std::vector<Shape> known;
    for (const Input& input : inputs) known.push_back(input.tensor.shape());
    // Networks that halve an image several times need it large, and often a multiple of a power of two.
    for (const int unit : {1, 1, 4, 32}) {
      std::vector<Shape> shapes = draw_shapes(inputs, strays, unit);
      if (!has_choice_) break;
      if (model_takes(inputs, shapes)) return shapes;
    }
    return known;
  }

  std::vector<Shape> draw_shapes(const std::vector<Input>& inputs, bool strays, int unit) {
    std::map<std::string_view, std::int64_t> size_of_symbol;
    std::vector<Shape> shapes(inputs.size());
    // Inputs that stay as they are come first, since they settle the symbols that they share.
    for (const bool is_free : {false, true}) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i].seed.has_value() != is_free) continue;
        Shape& shape = shapes[i] = inputs[i].tensor.shape();
        const std::optional<std::size_t> position = position_of(inputs[i]);
        for (std::size_t axis = 0; position && axis < shape.size(); ++axis) {
          const DeclaredDim& declared = (*model_.values[model_.main().inputs[*position]].dims)[axis];
          if (declared.size) continue;
          has_choice_ |= is_free;
          if (is_free) shape[axis] = draw_size((*facts_[*position].dims)[axis], strays, unit);
          if (!declared.symbol.empty())
            shape[axis] = size_of_symbol.emplace(declared.symbol, shape[axis]).first->second;
        }
      }
    }
    return shapes;
  }

  // Among the model's inputs, if one of them has this name and rank.
  std::optional<std::size_t> position_of(const Input& input) const {
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      const Value& value = model_.values[model_.main().inputs[i]];
      if (value.name == input.name && value.dims && value.dims->size() == input.tensor.rank()) return i;
    }
    return std::nullopt;
  }

  std::int64_t draw_size(const Dim& dim, bool strays, int unit) {
    const std::int64_t least = std::min(std::max<std::int64_t>(dim.min, 1), dim.max);
    if (dim.max > INT32_MAX) return std::max<std::int64_t>(least, unit * choices_.between(1, 4));
    if (strays && choices_.one_in(4)) return least > 1 && choices_.one_in(2) ? least - 1 : dim.max + 1;
    if (choices_.one_in(2)) return choices_.one_of({least, dim.max});
    const std::int64_t size = choices_.mostly_low(static_cast<int>(least), static_cast<int>(dim.max));
    return std::max(size / unit * unit, least);
  }

  // As far as shape inference can tell.
  bool model_takes(const std::vector<Input>& inputs, const std::vector<Shape>& shapes) const {
    Bounds exact;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (shapes[i] != inputs[i].tensor.shape() &&
          byte_size(inputs[i].tensor.dtype(), shapes[i]).value_or(SIZE_MAX) > input_bytes_max) {
        return false;
      }
      if (shapes[i].empty()) continue;
      exact.push_back({inputs[i].name});
      for (const std::int64_t size : shapes[i]) exact.back().dims.push_back({size, size});
    }
    const Result<Program> program = lower(model_, to_string(exact), /*fold=*/true, operators_);
    return program || program.error().status != Status::invalid_model;
  }

  void refill(Input& input, const Shape& shape) {
    const Tensor before = input.tensor;
    if (!is_integer(before.dtype())) {
      input.seed = choices_.seed();
      input.tensor = seeded_tensor(before.dtype(), shape, *input.seed);
    } else if (shape != before.shape()) {
      // Seeded integers grow with the size of their tensor, and may be indices.
      input.seed.reset();
      input.tensor = Tensor(before.dtype(), shape);
      std::ranges::fill(input.tensor.writable_bytes(), std::byte{0});
      for (std::size_t i = 0; before.size() > 0 && i < input.tensor.size(); ++i) {
        input.tensor.set_integer(i, before.integer(i % before.size()));
      }
    }
  }

  Choices& choices_;
  const Scenario& given_;
  const Model& model_;
  const Operators& operators_;
  std::vector<Facts> facts_;  // empty if the bounds do not fit the model, which preparing it will report
  bool has_choice_ = false;   // some dimension can vary
};

}  // namespace

std::vector<Run> draw_runs_around(Choices& choices, const Features& features, const Scenario& given,
                                  const Operators& operators) {
  RunDrawer drawer(choices, given, operators);
  const bool strays = choices.one_in(2);
  std::vector<Run> runs;
  for (int left = features.runs; left > 0; --left) runs.push_back(drawer.draw(strays));
  return runs;
}

}  // namespace fakenpu::generation
