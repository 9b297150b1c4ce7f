#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/explain/explanation.h"
#include "support/text/json.h"

// Several models on several devices.
namespace fakenpu::explainer {

// What is kept of the explanation of one model on one device.
struct Row {
  std::string model;
  std::string device;
  std::optional<Error> error;
  Figures figures;
  std::string cause;                // the one that keeps the most work on the CPU
  std::string graph;                // why it is not the graph of ONNX Runtime that was wanted, if it is not
  std::vector<std::string> missed;  // gates
  bool is_optimised = false;
  Json summary;
};

Row make_row(std::string model, std::string device, const Explanation& explanation, std::vector<std::string> missed);

std::string to_text(std::span<const Row> rows);
Json to_json(std::span<const Row> rows);
std::string to_html(std::span<const Row> rows);

}  // namespace fakenpu::explainer
