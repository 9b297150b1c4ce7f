#include "fuzz/generate/input_values.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

#include "scenarios/format/seeded.h"

namespace fakenpu::generation {
namespace {

std::int64_t draw_in(Choices& choices, const Range& range) {
  const std::int64_t count = std::min<std::int64_t>(range.max - range.min, INT32_MAX) + 1;
  return range.min + static_cast<std::int64_t>(choices.below(static_cast<std::size_t>(count)));
}

std::int64_t row_length(const Shape& shape) { return shape.empty() ? 1 : shape.back(); }

// Calls `next_row` for each row along the last axis, and what that returns for each column.
template <class NextRow>
Tensor tensor_by_rows(DType dtype, const Shape& shape, NextRow next_row) {
  Tensor tensor(dtype, shape);
  for (std::size_t i = 0; i < tensor.size();) {
    const auto element = next_row();
    for (std::int64_t column = 0; column < row_length(shape); ++column) tensor.set_integer(i++, element(column));
  }
  return tensor;
}

// Each row has a token at least, and padding at one end at most.
Tensor draw_padding_mask(Choices& choices, DType dtype, const Shape& shape, bool may_pad) {
  const std::int64_t length = row_length(shape);
  const bool pads_left = choices.one_in(4);
  return tensor_by_rows(dtype, shape, [&] {
    const std::int64_t tokens = may_pad && choices.one_in(2) ? draw_in(choices, {1, length}) : length;
    return [=](std::int64_t column) { return (pads_left ? length - 1 - column : column) < tokens ? 1 : 0; };
  });
}

// Mostly those of the last tokens under the mask, which follow the ones in the cache.
Tensor draw_token_positions(Choices& choices, DType dtype, const Shape& shape, const Range& range,
                            std::int64_t mask_length) {
  const std::int64_t length = row_length(shape);
  const std::int64_t last_start = std::max(range.min, range.max + 1 - length);
  const std::int64_t start = choices.one_in(4) ? draw_in(choices, {range.min, last_start})
                                               : std::clamp(mask_length - length, range.min, last_start);
  const auto position = [&](std::int64_t column) { return std::min(start + column, range.max); };
  return tensor_by_rows(dtype, shape, [&] { return position; });
}

// The ends of a table are where a device goes wrong, and are rare among thousands of rows.
Tensor draw_table_indices(Choices& choices, DType dtype, const Shape& shape, const Range& range) {
  const auto index = [&](std::int64_t /*column*/) {
    return choices.one_in(8) ? choices.one_of({range.min, range.max}) : draw_in(choices, range);
  };
  return tensor_by_rows(dtype, shape, [&] { return index; });
}

// Two writes to one place have no order. They can be avoided only while the table has enough rows.
Tensor draw_distinct_indices(Choices& choices, DType dtype, const Shape& shape, const Range& range) {
  std::int64_t next = draw_in(choices, range);
  const auto index = [&](std::int64_t /*column*/) { return next = next == range.min ? range.max : next - 1; };
  return tensor_by_rows(dtype, shape, [&] { return index; });
}

Tensor repeated_to_shape(const Tensor& pattern, const Shape& shape) {
  Tensor tensor(pattern.dtype(), shape);
  for (std::size_t i = 0; i < tensor.size(); ++i)
    tensor.set_integer(i, pattern.size() > 0 ? pattern.integer(i % pattern.size()) : 0);
  return tensor;
}

Tensor filled_with(std::int64_t number, DType dtype, const Shape& shape) {
  return repeated_to_shape(Tensor::of_integers(dtype, {}, {number}), shape);
}

Tensor draw_by_rule(Choices& choices, DType dtype, const Shape& shape, ValueRule rule) {
  if (rule == ValueRule::zeros || rule == ValueRule::ones)
    return filled_with(rule == ValueRule::ones ? 1 : 0, dtype, shape);
  const Tensor seeded = seeded_tensor(dtype, shape, choices.seed());
  const double scale = rule == ValueRule::fractions ? 7.0 / 32 : 1;  // seeded values reach 4
  std::vector<double> numbers(seeded.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = std::abs(seeded.number(i)) * scale;
  if (rule == ValueRule::boxes && !numbers.empty()) {
    for (const auto box : numbers | std::views::chunk(row_length(shape))) std::ranges::sort(box);
  }
  return Tensor::of_numbers(dtype, shape, numbers);
}

void keep_out(std::int64_t number, Input& input) {
  input.seed.reset();
  input.tensor = input.tensor.clone();
  for (std::size_t i = 0; i < input.tensor.size(); ++i) {
    if (input.tensor.integer(i) == number) input.tensor.set_integer(i, number + 1);
  }
}

// As far as the type holds them exactly.
Range narrowed_to_type(Range range, DType dtype) {
  const int digits = is_integer(dtype) ? bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0) : bits_of(dtype) / 2;
  if (digits < 63) range.max = std::max(range.min, std::min(range.max, (std::int64_t{1} << digits) - 1));
  return range;
}

}  // namespace

InputRole role_by_name(const Model& model, const Input& input, const ValueFacts& facts) {
  for (const ValueId id : model.main().inputs) {
    const Value& value = model.values[id];
    if (value.name == input.name && value.dtype == input.tensor.dtype() && may_have_role(value))
      return role_of_input(model, id, facts);
  }
  return {};
}

bool has_inputs_with_roles(const Model& model) {
  return std::ranges::any_of(model.main().inputs, [&](ValueId id) { return may_have_role(model.values[id]); });
}

Run draw_input_values(Choices& choices, const Model& model, const Run& run, const OpenSizes& open,
                      const SizeList& sizes, const ValueFacts* facts, const ValueRules& rules) {
  std::vector<InputRole> roles;
  std::int64_t mask_length = 0;
  for (const Input& input : run.inputs) {
    roles.push_back(facts != nullptr ? role_by_name(model, input, *facts) : InputRole());
    if (roles.back().is_mask) mask_length = std::max(mask_length, row_length(open.shape_of(input, sizes)));
  }

  Run drawn{.inputs = run.inputs};
  for (std::size_t i = 0; i < roles.size(); ++i) {
    Input& input = drawn.inputs[i];
    if (!input.seed) continue;
    const InputRole& role = roles[i];
    const DType dtype = input.tensor.dtype();
    const Shape shape = open.shape_of(input, sizes);
    const Range without_table{0, std::max<std::int64_t>(mask_length, row_length(shape)) + 63};
    const Range range = narrowed_to_type(role.indices.value_or(without_table), dtype);
    const std::uint64_t given_seed = *std::exchange(input.seed, std::nullopt);
    if (const auto rule = rules.find(input.name); rule != rules.end()) {
      input.tensor = draw_by_rule(choices, dtype, shape, rule->second);
    } else if (role.awaited && choices.one_in(2)) {
      input.tensor = filled_with(*role.awaited, dtype, shape);
    } else if (role.is_mask) {
      input.tensor = draw_padding_mask(choices, dtype, shape, role.may_pad);
    } else if (role.is_positions) {
      input.tensor = draw_token_positions(choices, dtype, shape, range, mask_length);
    } else if (role.indices && role.is_written_to) {
      input.tensor = draw_distinct_indices(choices, dtype, shape, range);
    } else if (role.indices) {
      input.tensor = draw_table_indices(choices, dtype, shape, range);
    } else if (!is_integer(dtype) || (bits_of(dtype) < 32 && facts != nullptr)) {
      input.seed = choices.seed();
      input.tensor = seeded_tensor(dtype, shape, *input.seed);
    } else if (shape != input.tensor.shape()) {
      // Seeded integers grow with the size of their tensor, and may be sizes or counts.
      input.tensor = repeated_to_shape(input.tensor, shape);
    } else {
      input.seed = given_seed;
    }
    if (role.zero_divisor) keep_out(*role.zero_divisor, input);
  }
  return drawn;
}

}  // namespace fakenpu::generation
