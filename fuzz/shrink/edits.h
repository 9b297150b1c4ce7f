#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "fuzz/shrink/draft.h"

// The ways to make a scenario simpler. An edit only proposes: a draft that turns out unsound, or no simpler, is
// thrown away without an attempt. So edits need not know the rules of each operator.
namespace fakenpu {

using Edit = std::function<void(Draft&)>;
using Edits = std::vector<Edit>;

// Edits that look at pairs of values are for graphs up to this size.
inline constexpr std::size_t small_graph_nodes = 24;

// graph_edits.cpp
Edits drop_unused(const Specimen& specimen);
Edits drop_outputs(const Specimen& specimen, std::size_t stretch);
Edits cut_nodes(const Specimen& specimen, std::size_t stretch);
Edits bypass_nodes(const Specimen& specimen);
Edits rewire_operands(const Specimen& specimen);

// operator_edits.cpp
Edits reduce_to_skeleton(const Specimen& specimen);
Edits simplify_operators(const Specimen& specimen);
Edits claim_by_operator(const Specimen& specimen);

// control_flow_edits.cpp
Edits simplify_control_flow(const Specimen& specimen);

// setup_edits.cpp
Edits drop_expectations(const Specimen& specimen);
Edits drop_runs(const Specimen& specimen);
Edits drop_devices(const Specimen& specimen);
Edits simplify_faults(const Specimen& specimen);
Edits simplify_profiles(const Specimen& specimen);
Edits simplify_options(const Specimen& specimen);

// tensor_edits.cpp
Edits replace_weights(const Specimen& specimen);
Edits simplify_inputs(const Specimen& specimen);
Edits shrink_shapes(const Specimen& specimen);
Edits simplify_values(const Specimen& specimen);

// names.cpp
Edits tidy_names(const Specimen& specimen);

}  // namespace fakenpu
