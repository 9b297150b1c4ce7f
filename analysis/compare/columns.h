#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/compare/comparison.h"

namespace fakenpu::compare {

// One figure per heuristic, as the table, the JSON object and the page all show it.
struct Column {
  std::string_view key;
  std::string_view title;
  std::string_view meaning;
  std::optional<double> (*value)(const Summary&);
  std::string (*write)(double);
  bool needs_rank = true;

  std::optional<double> of(const Summary& summary) const;
  std::string cell(const Summary& summary) const;  // "-" if there is no figure
};

std::span<const Column> columns();

// "greedy loses to cost on time in 12 problems; shrunk to 3 nodes, 10 against 7.5"
std::string describe_loss(const Loss& loss, const Comparison& comparison);

// What the totals are over.
std::string describe_problems(const Comparison& comparison);

// Empty if it had none.
std::string describe_failures(const Summary& summary);

// The scenario's file, unless the model is too large to read or has no text form.
std::optional<std::string> loss_text(const Loss& loss);

}  // namespace fakenpu::compare
