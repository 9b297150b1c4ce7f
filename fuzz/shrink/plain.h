#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "scenarios/format/scenario.h"

// The plainest form of each part of a scenario: where edits head, and what `is_simpler` measures from.
namespace fakenpu::shrinker {

// Simplest first. Devices are told apart by which of them they take.
inline constexpr auto plain_unary_ops = std::to_array<std::string_view>({"Relu", "Neg", "Abs", "Identity"});
inline constexpr auto plain_binary_ops = std::to_array<std::string_view>({"Add", "Sub", "Max", "Sum"});

// The operator's place in one of those lists.
std::optional<std::size_t> plain_rank(const Node& node);

// Each sets one key back to its default. Those of a profile leave its name, its operators and its faults alone.
const std::vector<void (*)(Profile&)>& profile_resets();
const std::vector<void (*)(Scenario&)>& option_resets();

// 1, 2, 3 and so on. Absent for a large tensor, or a type that cannot count.
Tensor counting_tensor(DType dtype, const Shape& shape);

// Seeded values with the type and shape of `original`. None is negative unless `original` has a negative one.
Tensor stand_in_for(const Tensor& original, std::size_t variety);
bool is_stand_in(const Tensor& tensor);

// The initializers that hold data, and not indices, shapes or conditions.
std::vector<ValueId> weights_of(const Model& model);

// A name for each value by its role: x, c, t and y, numbered from the second on.
IdVector<ValueId, std::string> plain_names(const Model& model);
std::string plain_device_name(std::size_t position);

}  // namespace fakenpu::shrinker
