#include "analysis/explain/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "sim/base/enum_names.h"

namespace fakenpu::explainer {
namespace {

// Each with its number of nodes, the commonest first.
std::vector<std::pair<std::string_view, std::size_t>> operator_counts(const Explanation& explanation,
                                                                      const Explanation::Step& step) {
  std::map<std::string_view, std::size_t> by_op;
  for (const std::size_t node : step.nodes) {
    const std::string& op = explanation.nodes[node].op;
    ++by_op[op.empty() ? std::string_view("new") : op];
  }
  std::vector<std::pair<std::string_view, std::size_t>> counts(std::from_range, by_op);
  std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
  return counts;
}

}  // namespace

std::string to_string(const Explanation::Bytes& bytes) {
  if (bytes.unbounded) return "unbounded";
  if (bytes.known < 1000) return fmt::format("{:.0f} B", bytes.known);
  double amount = bytes.known / 1000;
  std::string_view prefixes = "kMGTPE";
  for (; amount >= 999.95 && prefixes.size() > 1; prefixes.remove_prefix(1)) amount /= 1000;
  return fmt::format("{:.1f} {}B", amount, prefixes[0]);
}

std::string percent_text(double percent) { return fmt::format("{:g}%", std::floor(percent * 10 + 1e-9) / 10); }

std::string listed(std::span<const std::string> items) {
  constexpr std::size_t shown_max = 6;
  const std::size_t shown = items.size() > shown_max ? shown_max - 1 : items.size();
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
  return shown < items.size() ? fmt::format("{} and {} more", text, items.size() - shown) : text;
}

std::string time_text(const Figures& figures) {
  const std::optional<double> time = figures.relative_time();
  return time ? fmt::format("{:.{}f}x", *time, *time < 1 ? 3 : *time < 10 ? 2 : 0) : "?";
}

std::string speed_of(const Figures& figures) {
  if (!figures.relative_time() || figures.offloaded_nodes == 0) return {};
  return fmt::format("By the profile's costs, the plan {} the CPU alone: it takes {} its time.",
                     figures.beats_cpu() ? "beats" : "does not beat", time_text(figures));
}

std::string graph_of(const Explanation& explanation) {
  const std::string& obstacle = explanation.obstacle;
  if (!obstacle.empty())
    return "The graph is as written, since ONNX Runtime cannot show its own: " + shortened(obstacle, 300);
  if (!explanation.shown) return {};
  if (!explanation.is_optimised) return "The graph is as written, since ONNX Runtime runs without --optimize.";
  const std::size_t gone = explanation.optimised_away.size();
  return fmt::format("The graph is as ONNX Runtime's first level of optimisation leaves it{}.{}",
                     gone > 0 ? ", with " + counted(gone, "node") + " fused or removed" : "",
                     explanation.target == "native" ? " See --as-written." : "");
}

std::string_view standing_of(const Explanation::Fix& fix) {
  return fix.is_verified ? "verified" : fix.model ? "not run" : "planned";
}

DimensionNames::DimensionNames(const Program& program) : facts_(program.facts) {
  for (const ValueId id : program.model.main().inputs) {
    const auto& declared = program.model.values[id].dims;
    for (std::size_t axis = 0; declared && facts_[id].dims && axis < declared->size(); ++axis) {
      const std::optional<Product>& product = (*facts_[id].dims)[axis].product;
      if (product && !(*declared)[axis].symbol.empty()) names_.emplace(product->symbols[0], (*declared)[axis].symbol);
    }
  }
}

std::string DimensionNames::of(const Dim& dim) const {
  if (!dim.product) return fakenpu::to_string(dim);
  std::string text = dim.product->factor == 1 ? "" : fmt::to_string(dim.product->factor);
  for (const SymbolId symbol : dim.product->symbols) {
    if (!symbol) break;
    if (!names_.contains(symbol)) return fakenpu::to_string(dim);
    text += fmt::format("{}{}", text.empty() ? "" : "*", names_.at(symbol));
  }
  return dim.is_bounded() ? text + '=' + fakenpu::to_string(dim) : text;
}

std::string DimensionNames::of(ValueId value) const {
  const Facts& facts = facts_[value];
  if (!facts.dims || facts.dtype == DType::undefined) return fakenpu::to_string(facts);
  std::string dims;
  for (const Dim& dim : *facts.dims) dims += (dims.empty() ? "" : ",") + of(dim);
  return fmt::format("{}[{}]", name_of(facts.dtype), dims);
}

std::string DimensionNames::in(const Refusal& refusal) const {
  std::string reason = refusal.reason;
  if (names_.empty() || !refusal.value) return reason;
  const std::string plain = "\" is " + fakenpu::to_string(facts_[refusal.value]);
  const std::size_t at = reason.rfind(plain);
  return at == std::string::npos ? reason : reason.replace(at, plain.size(), "\" is " + of(refusal.value));
}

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
  const auto counts = operator_counts(explanation, step);
  for (std::size_t i = 0; i < std::min(counts.size(), shown_max); ++i)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", counts[i].second, counts[i].first);
  return counts.size() > shown_max ? text + ", ..." : text;
}

std::string operators_of(const Explanation& explanation, const Explanation::Step& step) {
  std::string text;
  for (const auto& [op, count] : operator_counts(explanation, step))
    text += fmt::format("{}{}", text.empty() ? "" : ", ", op);
  return text;
}

std::string split_of(const Explanation& explanation, const Explanation::Step& step) {
  const std::vector<std::size_t>& path = step.split_path;
  if (path.empty() && !explanation.expanded.empty())
    return fmt::format("no single path forces it; the parts of a refused {} are offered last",
                       explanation.expanded[0].op);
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
