#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/limits.h"

// A campaign's workers: what they do, and the memory through which they share out cases and count them.
namespace fakenpu {

// What a generated case breaks if it is not a valid scenario.
inline constexpr std::string_view generator_property = "valid-case";

enum class SearchStage : std::uint8_t { starting, generating, checking, between_cases };

// In shared memory. One worker writes it, and then each that replaces it.
struct SearchProgress {
  std::atomic<SearchStage> stage;
  std::atomic<std::uint64_t> index;  // of its latest case
  std::atomic<std::uint64_t> passed;
  // The longest that a case took: the first of a worker, in which its heuristic starts, and any other.
  std::atomic<double> start_seconds;
  std::atomic<double> slowest_seconds;
  std::array<std::atomic<std::uint64_t>, Coverage().size()> marks;
};

struct SearchTask {
  const CampaignOptions& options;
  const Harness& harness;
  double deadline;
  std::atomic<std::uint64_t>& cases_taken;  // by all workers
  SearchProgress& progress;
  // How the worker that this one replaces ended. The new one reports it, since that takes the scenario and a target.
  std::optional<Finding> failure;
  std::vector<Finding> causes_known;  // the parent already has a scenario for each of these
};

// `deterministic` triples the work of a case, so one in 32 checks it. A hash picks them, so that every shard does.
CheckOptions options_of_case(std::uint64_t index);

// The body of a worker: checks cases until none is left or the time is up.
void search(SearchTask task, process::Link& link);

}  // namespace fakenpu
