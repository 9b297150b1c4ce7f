#include "fuzz/properties/compare.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/base/text.h"
#include "sim/graph/facts.h"

namespace fakenpu {
namespace {

bool is_close(double actual, double expected, const Tolerance& tolerance) {
  if (!std::isfinite(expected)) return actual == expected || (std::isnan(actual) && std::isnan(expected));
  return std::abs(actual - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected);
}

std::string element(const Tensor& tensor, std::size_t i) {
  if (i < tensor.strings().size()) return fmt::format("\"{}\"", printable(tensor.strings()[i]));
  if (!is_float(tensor.dtype())) return fmt::to_string(tensor.integer(i));
  if (tensor.dtype() == DType::float64) return fmt::to_string(tensor.number(i));
  return fmt::to_string(static_cast<float>(tensor.number(i)));
}

std::string type_and_size(const Tensor& tensor) {
  return to_string(Facts::of_constant(tensor)) + (is_container(tensor.dtype()) ? to_string(tensor.shape()) : "");
}

std::optional<std::string> first_different_item(const Tensor& actual, const Tensor& expected,
                                                const std::optional<Tolerance>& tolerance) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape())
    return fmt::format("it is {}, expected {}", type_and_size(actual), type_and_size(expected));
  if (actual.items().empty() || expected.items().empty()) return first_difference(actual, expected, tolerance);
  for (std::size_t i = 0; i < actual.items().size(); ++i) {
    if (const auto difference = first_different_item(actual.items()[i], expected.items()[i], tolerance))
      return fmt::format("item {}: {}", i, *difference);
  }
  return std::nullopt;
}

}  // namespace

std::string describe_element(const Tensor& actual, const Tensor& expected, std::size_t i) {
  if (!actual.items().empty()) return first_different_item(actual, expected, std::nullopt).value_or("");
  return fmt::format("element {} is {}, expected {}", i, element(actual, i), element(expected, i));
}

std::optional<std::string> first_difference(const Tensor& actual, const Tensor& expected,
                                            const std::optional<Tolerance>& tolerance) {
  if (actual == expected) return std::nullopt;
  if (!actual.items().empty() && !expected.items().empty()) return first_different_item(actual, expected, tolerance);
  const bool floats = is_float(actual.dtype()) || is_float(expected.dtype());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const bool same = floats ? is_close(actual.number(i), expected.number(i), tolerance.value_or(Tolerance()))
                             : actual.integer(i) == expected.integer(i);
    if (!same) return describe_element(actual, expected, i);
  }
  if (tolerance) return std::nullopt;
  return "equal numbers differ in their bits";
}

}  // namespace fakenpu
