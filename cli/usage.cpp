#include "cli/usage.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "sim/base/text.h"

namespace fakenpu {
namespace {

template <class T>
bool read_whole(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

}  // namespace

Reader into(bool& is_set) {
  return [&is_set](const std::string&) -> Result<> {
    is_set = true;
    return {};
  };
}

Reader into(std::string& text) {
  return [&text](const std::string& given) -> Result<> {
    if (given.empty()) return fail(Status::invalid_input, "must not be empty");
    text = given;
    return {};
  };
}

Reader into(std::vector<std::string>& texts) {
  return [&texts](const std::string& given) { return into(texts.emplace_back())(given); };
}

Flag output_flag(std::string name, OutputKind kind, std::string help, std::string& path) {
  return {.name = std::move(name), .placeholder = "FILE", .help = std::move(help), .read = into(path), .writes = kind};
}

Result<std::uint64_t> read_integer(std::string_view text, std::uint64_t min, std::uint64_t max) {
  if (text.starts_with('-')) return fail(Status::invalid_input, "must not be negative");
  if (text.empty() || text.find_first_not_of("0123456789") != std::string_view::npos) {
    return fail(Status::invalid_input, "expected a whole number");
  }
  std::uint64_t value = 0;
  if (!read_whole(text, value) || value > max) return fail(Status::invalid_input, "too large: the limit is {}", max);
  if (value < min) return fail(Status::invalid_input, "must be at least {}", min);
  return value;
}

Result<std::uint64_t> read_count(std::string_view text) {
  return read_integer(text, 0, std::numeric_limits<std::uint64_t>::max());
}

Result<double> read_number(std::string_view text) {
  double value = 0;
  if (!read_whole(text, value) || !std::isfinite(value)) return fail(Status::invalid_input, "expected a finite number");
  if (value < 0) return fail(Status::invalid_input, "must not be negative");
  return value;
}

Result<double> read_percent(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  FAKENPU_LET(value, read_number(text));
  if (value > 100) return fail(Status::invalid_input, "a percentage is at most 100");
  return value;
}

Result<double> read_seconds(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {{"ms", 1e-3}, {"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}};
  const auto* unit = std::ranges::find_if(units, [text](const auto& known) { return text.ends_with(known.first); });
  const bool has_unit = unit != std::end(units);
  const Result<double> count = read_number(text.substr(0, text.size() - (has_unit ? unit->first.size() : 0)));
  if (!count || *count == 0) {
    return fail(Status::invalid_input, "expected a time above zero, with one of the units ms, s, m and h, as in 30s");
  }
  return *count * (has_unit ? unit->second : 1);
}

Result<std::size_t> read_choice(std::string_view text, std::span<const std::string_view> choices) {
  std::string all;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (choices[i] == text) return i;
    all.append(i == 0 ? "" : ", ").append(choices[i]);
  }
  return fail(Status::invalid_input, "expected one of {}{}", all, did_you_mean(text, choices));
}

}  // namespace fakenpu
