#pragma once

#include <string>
#include <vector>

#include "cli/findings.h"
#include "fuzz/campaign/campaign.h"

namespace fakenpu {

// What `fuzz` has to say at its end.
struct CampaignReport {
  const CampaignOptions& options;
  const Tally& tally;
  const std::vector<SavedFinding>& saved;  // one for each discovery
  std::vector<std::string> faults_gone;    // known faults that no longer reproduce

  std::string text(bool with_marks) const;
  Json json() const;
  std::string junit() const;
};

std::string describe_discovery(const Discovery& discovery, const SavedFinding& saved);

std::string describe_progress(const Tally& tally);

}  // namespace fakenpu
