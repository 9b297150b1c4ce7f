#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/explain/explanation.h"
#include "support/text/json.h"

// What it does to the results that some steps run on a device with `precision: float16`.
namespace fakenpu::explainer {

// One output, against a run in float32.
struct OutputShift {
  bool is_comparable = true;  // it has a value in both runs, of one shape, and is not random
  std::size_t elements = 0;
  std::size_t changed = 0;
  std::size_t not_finite = 0;    // of those that are finite in float32
  double largest_change = 0;     // among those that are finite in both
  double largest_magnitude = 0;  // in float32
};

struct HalfPrecisionReport {
  struct Overflow {
    std::string node;
    std::string op;
    double number = 0;  // that became infinite
  };

  std::string not_measured;         // why; the rest is then empty
  std::vector<Overflow> overflows;  // in the order of the run
  std::vector<std::pair<std::string, OutputShift>> outputs;
};

// Runs the model twice in a worker, on the inputs of the scenario's first run. Nothing if no node is in half precision.
std::optional<HalfPrecisionReport> measure_half_precision(const Scenario& scenario, const Explanation& explanation,
                                                          const Operators& operators);

std::string to_text(const HalfPrecisionReport& report);
Json to_json(const HalfPrecisionReport& report);

}  // namespace fakenpu::explainer
