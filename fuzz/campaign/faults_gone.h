#pragma once

#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"

namespace fakenpu {

// The known faults of the target that neither the campaign nor their own scenarios have shown.
std::vector<std::string> faults_gone(TargetKind kind, const Tally& tally, const Harness& harness);

}  // namespace fakenpu
