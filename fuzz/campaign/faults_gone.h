#pragma once

#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"

namespace fakenpu {

// The ids of the common known faults of the target that their own scenarios show. None if the target does not survive
// those scenarios.
std::vector<std::string> confirmed_common_faults(TargetKind kind, const Harness& harness);

// The known faults of the target that neither the campaign nor their own scenarios have shown.
std::vector<std::string> faults_gone(TargetKind kind, const Tally& tally, const Harness& harness);

}  // namespace fakenpu
