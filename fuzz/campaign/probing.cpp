#include "fuzz/campaign/probing.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <map>
#include <set>
#include <string>

#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/messages.h"
#include "fuzz/generate/probes.h"
#include "fuzz/targets/registry/registry.h"
#include "sim/base/fail.h"
#include "support/process/shared_memory.h"

namespace fakenpu {
namespace {

using generation::ProbeModel;
using generation::Steering;

constexpr std::size_t crashes_max = 8;

// Without the numbers in it. Nothing if the device lacks the operator altogether.
std::string kind_of_refusal(const std::string& rule, std::string reason) {
  std::erase_if(reason, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  return rule == "ops" || rule == "except" ? "" : rule + reason;
}

// For each probe, "taken" or the kind of its refusal, as far as the target tells.
std::vector<std::string> answers_to(const ProbeModel& model, const Observation& seen) {
  std::map<NodeId, std::string> refusals;  // also of nodes that the runtime added
  if (seen.internals) {
    const Claims& claims = seen.internals->planning->claims;
    for (const Claims::Answer& answer : claims.answers) {
      for (std::size_t i = 0; i < answer.refusals.size(); ++i) {
        std::string& kind = refusals[claims.nodes[i]];
        if (answer.refusals[i] && kind.empty())
          kind = kind_of_refusal(answer.refusals[i]->rule, answer.refusals[i]->reason);
      }
    }
  } else if (seen.log) {
    for (const LogEntry& entry : seen.log->entries) {
      for (const RefusedNode& refused : entry.refusals) {
        if (refusals[refused.node].empty()) refusals[refused.node] = kind_of_refusal(refused.rule, refused.reason);
      }
    }
  }
  std::set<std::string_view> taken;
  for (const PlacedStep& step : seen.steps) {
    if (step.device != host_name) taken.insert_range(step.nodes);
  }
  std::vector<std::string> answers;
  answers.reserve(model.nodes.size());
  for (const NodeId node : model.nodes)
    answers.push_back(taken.contains(label(model.scenario.model, node)) ? "taken" : refusals[node]);
  return answers;
}

void favour(const ProbeModel& model, const Observation& seen, Steering& steering) {
  std::map<std::string, std::vector<generation::Probe>> by_answer;
  const std::vector<std::string> answers = answers_to(model, seen);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].empty()) by_answer[answers[i]].push_back(model.probes[i]);
  }
  // As many cases lie inside the rules as outside them.
  const auto taken = by_answer.find("taken");
  for (auto group = by_answer.begin(); group != by_answer.end(); ++group) {
    steering.favoured.push_back(group->second);
    if (taken != by_answer.end() && group != taken && by_answer.size() > 2) steering.favoured.push_back(taken->second);
  }
}

// What the parent sees of a worker, even of one that crashes.
struct ProbeProgress {
  std::atomic<std::size_t> current = SIZE_MAX;
  std::atomic<bool> runs_any = false;
};

Result<std::string> probe_range(std::size_t first, std::size_t end, GeneratorOptions options, const Harness& harness,
                                ProbeProgress& progress) {
  FAKENPU_LET(target, harness.make_target(options.target));
  const Traits& traits = target->traits();
  if (!options.traits) options.traits = traits;
  const bool has_own_devices = !options.fixed_devices.empty() || traits.fake_devices == Support::no;
  const bool may_lack_operators = traits.operators.empty() && traits.fake_devices != Support::yes;
  Steering steering;
  for (std::size_t number = first; (has_own_devices || may_lack_operators) && number < end; ++number) {
    progress.current = number;
    for (const bool is_plain : {false, true}) {
      const ProbeModel model = generation::probe_model(number, options, is_plain);
      if (model.probes.empty()) break;
      const Observation seen = observe(*target, model.scenario);
      if (seen.skipped && is_plain) steering.lacking.push_back(number);
      if (!seen.skipped) progress.runs_any = true;
      if (seen.skipped || seen.prepare_error) continue;
      if (has_own_devices) favour(model, seen, steering);
      break;
    }
  }
  return encode(steering);
}

}  // namespace

std::shared_ptr<const Steering> probe_target(const GeneratorOptions& options, const Harness& harness) {
  // These need not be started to know that they have no devices of their own, and list what they lack.
  const bool is_known = options.target == TargetKind::native || target_entry(options.target).adapter;
  if (options.around || (is_known && options.fixed_devices.empty())) return nullptr;
  const double began = seconds_now();
  process::Limits limits = limits_for(0, 0, WorkerOptions{});
  limits.seconds += harness.workers.start_seconds;
  const auto progress = make_process_shared<ProbeProgress>();
  Steering steering;
  const auto gets_through = [&](std::size_t first, std::size_t end) {
    progress->current = SIZE_MAX;
    const Result<std::string> reply =
        call_in_worker([&] { return probe_range(first, end, options, harness, *progress); }, limits);
    if (!reply) return false;
    const auto part = decode<Steering>(*reply);
    steering.favoured.append_range(part.favoured);
    steering.lacking.append_range(part.lacking);
    return true;
  };
  // A model that ends its worker is left out, and those before it are asked again. The campaign will meet the fault.
  for (std::size_t first = 0, crashes = 0; !gets_through(first, generation::probe_model_count());) {
    const std::size_t fatal = progress->current;
    if (fatal == SIZE_MAX) break;
    const bool is_late = is_over(began + limits.seconds);
    if (fatal > first) gets_through(first, fatal);
    first = fatal + 1;
    if (is_late || ++crashes == crashes_max) break;
  }
  // If it skips every model, the operators are not why.
  if (!progress->runs_any || (steering.favoured.empty() && steering.lacking.empty())) return nullptr;
  return std::make_shared<const Steering>(std::move(steering));
}

}  // namespace fakenpu
