#pragma once

#include <string>
#include <string_view>

#include "analysis/explain/explanation.h"
#include "support/text/json.h"

// An explanation for its readers. Names from a model stay text in each form.
namespace fakenpu::explainer {

// About one screen, however large the model.
std::string to_text(const Explanation& explanation, std::string_view title);

// The status and the figures.
Json summary_json(const Explanation& explanation);

// Everything but the timelines.
Json to_json(const Explanation& explanation);

// One page that needs nothing else. It starts with the scenario's `finding`, if there is one.
std::string to_html(const Explanation& explanation, const Scenario& scenario, std::string_view title);

// For Graphviz: a cluster per step.
std::string to_dot(const Explanation& explanation);

// The scenario, expecting what the explanation found: its status, placement, steps and folded nodes.
Scenario with_expectations(Scenario scenario, const Explanation& explanation);

}  // namespace fakenpu::explainer
