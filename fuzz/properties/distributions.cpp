#include "fuzz/properties/distributions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace fakenpu {
namespace {

// A right kernel passes it once in 10^18 draws.
constexpr double deviations_max = 9;

std::optional<std::pair<double, double>> range_of_draws(const Node& node, const Reference& reference) {
  if (node.is("Bernoulli")) return std::pair(0.0, 1.0);
  if (node.is("RandomUniform") || node.is("RandomUniformLike"))
    return std::minmax<double>({node.attribute_or("low", 0.0F), node.attribute_or("high", 1.0F)});
  if (node.is("RandomNormal") || node.is("RandomNormalLike")) {
    const double mean = node.attribute_or("mean", 0.0F),
                 reach = deviations_max * std::abs(node.attribute_or("scale", 1.0F));
    return std::pair(mean - reach, mean + reach);
  }
  if (!node.is("Multinomial") || !node.input(0) || reference.values[node.input(0)].rank() != 2) return std::nullopt;
  return std::pair(0.0, static_cast<double>(reference.values[node.input(0)].shape()[1] - 1));
}

}  // namespace

std::optional<std::string> impossible_draw(const Model& model, const Reference& reference, ValueId value,
                                           const Tensor& drawn) {
  const auto writes_it = [&](const Node& node) { return !node.outputs.empty() && node.outputs[0] == value; };
  const auto node = std::ranges::find_if(model.nodes, writes_it);
  const auto range = node != model.nodes.end() ? range_of_draws(*node, reference) : std::nullopt;
  if (!range) return std::nullopt;
  const auto [low, high] = *range;
  const bool is_whole = !node->op.starts_with("Random");
  // A device may round the ends to half precision, or to bfloat16.
  const double slack = is_whole ? 0 : std::max(std::abs(low), std::abs(high)) / 128 + 1e-7;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const double number = drawn.number(i);
    if (low - slack <= number && number <= high + slack && (!is_whole || number == std::floor(number))) continue;
    return fmt::format("element {} is {:g}, but {} draws from {:g} to {:g}", i, number, node->op, low, high);
  }
  return std::nullopt;
}

}  // namespace fakenpu
