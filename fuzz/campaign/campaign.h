#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/campaign/harness.h"
#include "fuzz/generate/generator.h"

namespace fakenpu {

// The cases whose index leaves this remainder.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

struct CampaignOptions {
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> cases;  // of all shards together
  std::optional<double> seconds;
  Shard shard;
  GeneratorOptions generator;
  bool fail_fast = false;                  // end at the first finding
  bool known_faults = false;               // make findings of them
  std::vector<std::string> steered_round;  // ids of known faults; `run_campaign` fills it in
};

// One root cause, and the case with the lowest index that shows it.
struct Discovery {
  Finding finding;
  std::optional<Scenario> scenario;  // shrunk; absent if the generator itself failed
  std::uint64_t index = 0;
  std::uint64_t cases = 0;  // that had this cause
  double cpu_seconds = 0;   // of all processes, until it was seen
  std::size_t nodes_before = 0;
  bool recurs = true;  // as in ShrunkFinding
  bool is_fully_shrunk = false;
  std::vector<std::string> needs;  // the operators without which it does not show, if any
};

struct Tally {
  std::string target;       // its name and version
  std::uint64_t cases = 0;  // all that ended, in whatever way
  std::uint64_t skipped = 0;
  std::uint64_t passed = 0;
  std::uint64_t offloaded = 0;       // cases in which a device under test executed
  std::uint64_t compared = 0;        // cases in which values were compared
  std::uint64_t tested = 0;          // cases that passed with both
  std::uint64_t hid_corruption = 0;  // cases that passed though a given device corrupted a value
  bool shows_offload = false;
  std::map<std::string, std::uint64_t> operators;  // the nodes that those devices executed
  std::vector<std::string> unjudged;               // the properties that no case could judge
  std::vector<std::string> unchecked;              // keys of the given devices that the target does not act on
  std::vector<std::string> unfired_faults;         // those of the given devices that fired in no case
  std::vector<std::string> untested;               // parts of the given model, or operators of the given devices
  std::vector<std::uint64_t> marks;                // cases for each of `mark_names`
  std::map<std::string, std::uint64_t> skip_reasons;
  std::map<std::string, std::uint64_t> known_faults;
  std::vector<Discovery> discoveries;  // in the order of their indices
  double seconds = 0;
  double cpu_seconds = 0;
};

struct CampaignListener {
  std::function<void(const Tally&)> on_progress = [](const Tally&) {};
  // Once for each, in order, as soon as it is shrunk. Its `cases` may still grow.
  std::function<void(const Tally&, const Discovery&)> on_discovery = [](const Tally&, const Discovery&) {};
};

// Generates, checks and shrinks in worker processes. An interrupt ends it early, with all that was found.
// An error if the target cannot be made.
Result<Tally> run_campaign(const CampaignOptions& options, const Harness& harness,
                           const CampaignListener& listener = {});

// Why a campaign without findings is still no pass: it had no case, met only known faults, offloaded nothing,
// compared nothing, fired none of the faults that it was given, or could not see a corruption among them.
std::optional<std::string> why_nothing_was_tested(const CampaignOptions& options, const Tally& tally);

}  // namespace fakenpu
