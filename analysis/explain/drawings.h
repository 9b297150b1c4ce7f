#pragma once

#include <string>

#include "analysis/explain/explanation.h"

// The pictures of the page, as SVG elements that rely on its style sheet. A step links to `#step-N`.
namespace fakenpu::explainer {

// A lane per device, with the steps in run order and the boundaries between them.
std::string draw_steps(const Explanation& explanation);

// Every node, in layers. Empty if there are too many to read.
std::string draw_nodes(const Explanation& explanation);

// A lane per device, with its calls, retries and fallbacks.
std::string draw_timeline(const Explanation& explanation, const Trace& trace);

// "step 2: execute on npu: error: the cause"
std::string describe(const Explanation& explanation, const Event& event);

}  // namespace fakenpu::explainer
