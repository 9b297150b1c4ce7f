#include "sim/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace fakenpu {
namespace {

std::string escape_controls(std::string_view text, bool keep_line_breaks) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // C1 controls, which terminals obey too
      safe += fmt::format("\\u{:04x}", next);
      ++i;
    } else if ((byte < 0x20 || byte == 0x7f) && !(keep_line_breaks && byte == '\n')) {
      safe += fmt::format("\\x{:02x}", byte);
    } else {
      safe += text[i];
    }
  }
  return safe;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(from) == lower(b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) { return escape_controls(text, false); }

std::string printable_lines(std::string_view text) { return escape_controls(text, true); }

std::string did_you_mean(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t word_size_max = 256;
  if (known.empty() || word.size() > word_size_max) return {};
  const auto distance = [word](std::string_view candidate) { return edit_distance(word, candidate); };
  const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) > std::max<std::size_t>(2, std::max(word.size(), nearest.size()) / 2)) return {};
  return fmt::format(" (did you mean \"{}\"?)", nearest);
}

}  // namespace fakenpu
