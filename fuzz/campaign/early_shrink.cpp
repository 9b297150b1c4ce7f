#include "fuzz/campaign/early_shrink.h"

#include <array>

#include "fuzz/campaign/search.h"
#include "fuzz/campaign/shrink_isolated.h"

namespace fakenpu {

EarlyShrink::EarlyShrink(const CampaignOptions& options, std::uint64_t index, const Harness& harness, double deadline,
                         double slowest_seconds)
    : index_(index),
      assumed_(hang(limits_for(0, 0, harness.workers).seconds)),
      worker_(
          [&](process::Link& link) {
            const Scenario scenario = Regenerator(options, harness).scenario_of(index);
            const CheckOptions checks = options_of_case(index);
            link.send(encode(shrink_isolated(scenario, assumed_, harness, checks, deadline, slowest_seconds)));
          },
          false) {}

std::optional<ShrunkFinding> EarlyShrink::take(const Finding& proven) {
  if (!same_rule(proven, assumed_) || proven.rule == start_rule) return std::nullopt;
  do {
    wait_for_any(std::array{&worker_});
    if (const auto message = worker_.next_message()) {
      ShrunkFinding result = decode<ShrunkFinding>(*message);
      result.finding = proven;  // it has what the target printed
      result.shrunk.scenario.finding->message = proven.message;
      return result;
    }
  } while (!worker_.has_ended() && !interrupted());
  return std::nullopt;
}

}  // namespace fakenpu
