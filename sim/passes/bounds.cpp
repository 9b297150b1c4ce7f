#include "sim/passes/bounds.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

constexpr std::string_view spaces = " \t\r\n";
constexpr auto npos = std::string_view::npos;

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(spaces);
  return first == npos ? std::string_view() : text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

template <class... Arguments>
std::unexpected<Error> malformed(std::string_view name, fmt::format_string<Arguments...> cause,
                                 Arguments&&... arguments) {
  return fail(Status::invalid_input, "bounds of \"{}\": {}", name,
              fmt::format(cause, std::forward<Arguments>(arguments)...));
}

Result<std::int64_t> parse_size(std::string_view name, std::string_view entry, std::string_view digits) {
  if (digits.empty()) return malformed(name, "\"{}\" is an open range; give both ends, as in 1..512", entry);
  std::int64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
  if (end != digits.end()) return malformed(name, "\"{}\" is neither a size nor a range such as 80..120", entry);
  if (digits.starts_with('-'))
    return malformed(name, "\"{}\" is negative; give a size or a range such as 1..512", entry);
  // The largest integer stands for "unbounded" inside the runtime.
  if (error != std::errc() || size == INT64_MAX) return malformed(name, "\"{}\" overflows a 64-bit size", entry);
  return size;
}

Result<Range> parse_range(std::string_view name, std::string_view entry) {
  const std::size_t dots = entry.find("..");
  FAKENPU_LET(min, parse_size(name, entry, entry.substr(0, dots)));
  if (dots == npos) return Range{min, min};
  FAKENPU_LET(max, parse_size(name, entry, entry.substr(dots + 2)));
  if (min > max) return malformed(name, "the range {} is reversed", entry);
  return Range{min, max};
}

Result<std::vector<Range>> parse_dims(std::string_view name, std::string_view list) {
  std::vector<Range> dims;
  for (std::string_view rest = trimmed(list); !rest.empty();) {
    const std::size_t end = std::min(rest.find_first_of(", \t\r\n"), rest.size());
    if (end == 0 || trimmed(rest.substr(end)) == ",") return malformed(name, "[{}] has an empty dimension", list);
    FAKENPU_LET(range, parse_range(name, rest.substr(0, end)));
    dims.push_back(range);
    rest = trimmed(rest.substr(end));
    if (rest.starts_with(',')) rest = trimmed(rest.substr(1));
  }
  return dims;
}

// Takes one entry off the front of `rest`.
Result<InputBounds> take_entry(std::string_view& rest) {
  const std::size_t open = std::min(rest.find_first_of("[],"), rest.size());
  const bool has_list = rest.substr(open).starts_with('[');
  const std::size_t equals = has_list ? npos : rest.substr(0, open).rfind('=');
  const std::string_view name = trimmed(rest.substr(0, std::min(open, equals)));
  if (name.empty()) return fail(Status::invalid_input, "bounds: expected an input's name at \"{}\"", rest);
  if (equals != npos) {
    const std::string_view sizes = trimmed(rest.substr(equals + 1, open - equals - 1));
    if (sizes.empty()) return malformed(name, "expected a size or a range after \"=\"");
    FAKENPU_LET(range, parse_range(name, sizes));
    rest.remove_prefix(open);
    return InputBounds{std::string(name), {range}, true};
  }
  if (!has_list) return malformed(name, "expected \"[\" after the name, as in {0}[1,1..8], or {0}=1..8", name);
  const std::size_t close = rest.find_first_of("[]", open + 1);
  if (close == npos || rest[close] != ']') return malformed(name, "\"]\" is missing");
  FAKENPU_LET(dims, parse_dims(name, rest.substr(open + 1, close - open - 1)));
  rest = trimmed(rest.substr(close + 1));
  return InputBounds{std::string(name), std::move(dims)};
}

}  // namespace

Result<Bounds> parse_bounds(std::string_view text) {
  Bounds bounds;
  for (std::string_view rest = trimmed(text); !rest.empty();) {
    FAKENPU_LET(entry, take_entry(rest));
    const auto is_twin = [&](const InputBounds& other) {
      return other.name == entry.name && other.is_dimension == entry.is_dimension;
    };
    if (std::ranges::any_of(bounds, is_twin)) return malformed(entry.name, "the name is repeated");
    const std::string& name = bounds.emplace_back(std::move(entry)).name;

    if (rest.empty()) break;
    if (!rest.starts_with(',')) return malformed(name, "expected \",\" or the end after \"]\", not \"{}\"", rest);
    rest = trimmed(rest.substr(1));
    if (rest.empty()) return malformed(name, "nothing follows the last \",\"");
  }
  return bounds;
}

std::string to_string(const Bounds& bounds) {
  std::string text;
  for (const InputBounds& entry : bounds) {
    text += fmt::format("{}{}{}", text.empty() ? "" : ",", entry.name, entry.is_dimension ? '=' : '[');
    for (const Range& range : entry.dims) {
      if (&range != entry.dims.data()) text += ',';
      text += range.min == range.max ? fmt::to_string(range.min) : fmt::format("{}..{}", range.min, range.max);
    }
    if (!entry.is_dimension) text += ']';
  }
  return text;
}

}  // namespace fakenpu
