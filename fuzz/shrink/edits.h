#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fuzz/shrink/draft.h"

// The ways to make a scenario simpler. An edit only proposes: a draft that turns out unsound, or no simpler, is
// thrown away without an attempt. So edits need not know the rules of each operator.
namespace fakenpu::shrinker {

using Edit = std::function<void(Draft&)>;
using Edits = std::vector<Edit>;

// Edits that look at pairs of values are for graphs up to this size.
inline constexpr std::size_t small_graph_nodes = 24;

// graph_edits.cpp
Edits drop_unused(const Annotated& annotated);
Edits drop_outputs(const Annotated& annotated, std::size_t stretch);
Edits cut_nodes(const Annotated& annotated, std::size_t stretch);
Edits cut_operators(const Annotated& annotated, std::span<const std::string> ops);
Edits bypass_nodes(const Annotated& annotated);
Edits rewire_operands(const Annotated& annotated);

// operator_edits.cpp
Edits reduce_to_skeleton(const Annotated& annotated);
Edits simplify_operators(const Annotated& annotated);
Edits claim_by_operator(const Annotated& annotated);

// detail_edits.cpp
Edits simplify_types(const Annotated& annotated);
Edits drop_attributes(const Annotated& annotated);

// control_flow_edits.cpp
Edits simplify_control_flow(const Annotated& annotated);

// setup_edits.cpp
Edits drop_expectations(const Annotated& annotated);
Edits drop_runs(const Annotated& annotated);
Edits drop_devices(const Annotated& annotated);
Edits simplify_faults(const Annotated& annotated);
Edits simplify_profiles(const Annotated& annotated);
Edits simplify_options(const Annotated& annotated);

// tensor_edits.cpp
Edits replace_weights(const Annotated& annotated);
Edits simplify_inputs(const Annotated& annotated);
Edits shrink_shapes(const Annotated& annotated);
Edits simplify_values(const Annotated& annotated);

// names.cpp
Edits tidy_names(const Annotated& annotated);

}  // namespace fakenpu::shrinker
