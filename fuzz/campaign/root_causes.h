#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"

namespace fakenpu {

// The root causes of the cases that break one rule. Give it those cases in the order of their indices, and its
// answers do not depend on the number of workers.
class RootCauses {
 public:
  // Both must outlive it.
  RootCauses(const CampaignOptions& options, const Harness& harness) : options_(options), harness_(harness) {}

  const std::vector<Footprint>& known() const { return known_; }
  void add(const ShrunkFinding& shrunk);
  // A cause that was found through another rule.
  void add_shared(const Footprint& cause);
  // True once it takes no further cause.
  bool is_full() const;

  // The first known cause that can explain the scenario.
  std::optional<std::size_t> explaining(const Footprint& scenario) const;

  // The case without what the known causes need, if it still breaks the rule: it then has another cause.
  std::optional<Scenario> find_another(const FailedCase& failed, double deadline);

 private:
  std::optional<Scenario> cut(const CutRequest& request, double deadline);
  bool is_worth_an_experiment(const FailedCase& failed);

  const CampaignOptions& options_;
  const Harness& harness_;
  std::vector<Footprint> known_;
  bool is_closed_ = false;
  std::map<std::string, int> experiments_;  // since the last new cause, by the operators of their cases
  std::unique_ptr<process::Worker> cutter_;
  std::unique_ptr<IsolatedChecker> checker_;
};

}  // namespace fakenpu
