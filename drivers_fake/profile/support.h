#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "drivers_fake/profile/profile.h"

namespace fakenpu {

// The domain of a node that we cannot look into or compute: only ONNX Runtime knows its types and shapes.
inline constexpr std::string_view opaque_domain = "fakenpu.opaque";

// The profile's answer for each node of the query, faults aside: nothing if it claims the node, else the first
// rule that the node breaks. Conditions can ask about `host_cpu`, the option.
std::vector<std::optional<Refusal>> judge_nodes(const Profile& profile, const Query& query, bool host_cpu = true);

// For each quantised group of the query, whether `fuses` leaves it out.
std::vector<bool> unfused_groups(const Profile& profile, const Query& query, bool host_cpu = true);

}  // namespace fakenpu
