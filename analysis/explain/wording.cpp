#include "analysis/explain/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace fakenpu::explainer {

std::string to_string(const Explanation::Bytes& bytes) {
  if (bytes.unbounded) return "unbounded";
  if (bytes.known < 1000) return fmt::format("{:.0f} B", bytes.known);
  double amount = bytes.known / 1000;
  std::string_view prefixes = "kMGTPE";
  for (; amount >= 999.95 && prefixes.size() > 1; prefixes.remove_prefix(1)) amount /= 1000;
  return fmt::format("{:.1f} {}B", amount, prefixes[0]);
}

std::string percent_text(double percent) { return fmt::format("{:g}%", std::floor(percent * 10 + 1e-9) / 10); }

std::string shortened(std::string_view text, std::size_t length_max) {
  if (text.size() <= length_max) return std::string(text);
  const auto is_inside_character = [&](std::size_t at) {
    return (static_cast<unsigned char>(text[at]) & 0xc0) == 0x80;
  };
  std::size_t head = (length_max - 3) / 2;
  std::size_t tail = text.size() - (length_max - 3 - head);
  while (head > 0 && is_inside_character(head)) --head;
  while (tail < text.size() && is_inside_character(tail)) ++tail;
  return fmt::format("{}...{}", text.substr(0, head), text.substr(tail));
}

std::string contents_of(const Explanation& explanation, const Explanation::Step& step) {
  constexpr std::size_t shown_max = 3;
  std::string text;
  if (step.nodes.size() <= shown_max) {
    for (const std::size_t position : step.nodes) {
      const Explanation::Node& node = explanation.nodes[position];
      text += (text.empty() ? "" : ", ") + shortened(node.name, 48 / step.nodes.size());
      if (!node.op.empty()) text += fmt::format(" ({})", node.op);
    }
    return text;
  }
  std::map<std::string_view, std::size_t> counts;
  for (const std::size_t node : step.nodes) ++counts[explanation.nodes[node].op];
  for (std::size_t shown = 0; shown < shown_max && !counts.empty(); ++shown) {
    const auto most = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", most->second, most->first.empty() ? "new" : most->first);
    counts.erase(most);
  }
  return counts.empty() ? text : text + ", ...";
}

std::string split_of(const Explanation& explanation, const Explanation::Step& step) {
  const std::vector<std::size_t>& path = step.split_path;
  if (path.empty()) return "no single path forces it; it follows from how the other nodes are grouped";
  std::string text;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (i == 2 && path.size() > 4) {
      text += fmt::format(" -> {} more", path.size() - 3);
      i = path.size() - 1;
    }
    const Explanation::Node& node = explanation.nodes[path[i]];
    text += fmt::format("{}{} ({}", i == 0 ? "" : " -> ", shortened(node.name, 24), node.op);
    if (node.step != Explanation::none && explanation.steps[node.step].device != step.device) {
      text += ", on " + explanation.devices[explanation.steps[node.step].device].name;
    }
    text += ')';
  }
  return text;
}

Colour colour_of(const Explanation& explanation, std::size_t device) {
  constexpr Colour palette[] = {{"#2563eb", "#dbeafe"}, {"#059669", "#d1fae5"}, {"#7c3aed", "#ede9fe"},
                                {"#0e7490", "#cffafe"}, {"#be185d", "#fce7f3"}, {"#4d7c0f", "#ecfccb"}};
  if (device == Explanation::none) return {"#94a3b8", "#ffffff"};
  if (explanation.devices[device].name == host_name) return {"#64748b", "#e2e8f0"};
  return palette[device % std::size(palette)];
}

}  // namespace fakenpu::explainer
