#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/limits.h"
#include "fuzz/campaign/startup.h"
#include "support/process/shared_memory.h"

// A campaign's workers: what they do, and the memory through which they share out cases and count them.
namespace fakenpu {

enum class SearchStage : std::uint8_t { starting, generating, checking, between_cases };

// In shared memory. One worker writes it, and then each that replaces it.
struct SearchProgress {
  std::atomic<SearchStage> stage;
  std::atomic<std::uint64_t> index;  // of its latest case
  std::atomic<std::uint64_t> passed;
  // The longest that a case took: before its worker had started, and after.
  std::atomic<double> start_seconds;
  std::atomic<double> slowest_seconds;
  std::array<std::atomic<std::uint64_t>, Coverage().size()> marks;
  // As in Tally.
  std::atomic<std::uint64_t> offloaded;
  std::atomic<std::uint64_t> compared;
  std::atomic<std::uint64_t> tested;
  std::atomic<std::uint64_t> hid_corruption;
  std::atomic<bool> shows_offload;
  SharedCounts operators;
  // The cases whose observation the properties have read, and those among them that could not show each property.
  std::atomic<std::uint64_t> observed;
  SharedCounts unjudged;
  SharedCounts unfired_faults;  // likewise, for each fault of the given devices
  SharedCounts untested;        // and for each part of a user's model
  Startup startup;
};

struct SearchTask {
  const CampaignOptions& options;
  const Harness& harness;
  double deadline;
  std::atomic<std::uint64_t>& cases_taken;  // by all workers
  SearchProgress& progress;
  // How the worker that this one replaces ended. The new one reports it, since that takes the scenario and a target.
  std::optional<Finding> failure;
  std::vector<Finding> rules_known;  // the parent already has a scenario for each of these
  bool repeats_case = false;         // that worker may only have been slow to start
};

// `deterministic` triples the work of a case, so one in 32 checks it. A hash picks them, so that every shard does.
CheckOptions options_of_case(std::uint64_t index);

process::Limits generator_limits(const GeneratorOptions& generator, const Harness& harness);

// Makes the scenarios of a campaign's cases again. It runs kernels and may make a target, so use it in a worker.
class Regenerator {
 public:
  Regenerator(const CampaignOptions& options, const Harness& harness) : options_(options), harness_(harness) {}

  Scenario scenario_of(std::uint64_t index);

 private:
  const CampaignOptions& options_;
  const Harness& harness_;
  std::unique_ptr<Target> target_;  // for its known faults
};

// The body of a worker: checks cases until none is left or the time is up.
void search(SearchTask task, process::Link& link);

}  // namespace fakenpu
