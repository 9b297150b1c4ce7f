#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/limits.h"
#include "fuzz/campaign/messages.h"

namespace fakenpu {

// Proving a hang takes a whole limit, which may be all the time that a campaign has. So a case that looks like one is
// shrunk meanwhile, in a worker of its own. The result counts only once the case is proven to hang.
class EarlyShrink {
 public:
  // The arguments from `harness` on are those of `shrink_isolated`.
  EarlyShrink(const CampaignOptions& options, std::uint64_t index, const Harness& harness, double deadline,
              double slowest_seconds);

  std::uint64_t index() const { return index_; }

  // Waits for the result. Nothing if the case failed in another way than was assumed, or after an interrupt.
  std::optional<ShrunkFinding> take(const Finding& proven);

 private:
  std::uint64_t index_;
  Finding assumed_;
  process::Worker worker_;
};

}  // namespace fakenpu
