#include "fuzz/known_faults/blame.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace fakenpu {
namespace {

// A scenario, with the triggers that have been taken away so far.
struct Variant {
  Scenario scenario;
  std::vector<std::string> switched_off;
  std::set<std::string> avoided;  // ids of faults
};

bool is_real(const Finding& finding) { return finding.known_fault.empty(); }

bool is_crash(const Finding& finding) { return finding.property == "no-crash"; }

// A runtime in a program of its own can crash and still leave a status.
bool has_ended_process(const Verdict& verdict) { return verdict.statuses.empty(); }

bool is_same(const Finding& a, const Finding& b) {
  return a.property == b.property && a.rule == b.rule && a.message == b.message;
}

std::string_view key_of_expectation(const Finding& unmet) {
  return std::string_view(unmet.rule).substr(0, unmet.rule.rfind(':'));
}

// Taking a trigger away may move nodes, so what the original plan got right does not count against the new one.
bool was_met_by_plan(const Finding& unmet, const Verdict& original) {
  const std::string_view key = key_of_expectation(unmet);
  const bool is_about_plan = key.starts_with("placement") || key.starts_with("steps") || key.starts_with("folded");
  if (unmet.property != "expect" || !is_about_plan) return false;
  return !original.statuses.empty() && original.statuses[0] == Status::ok &&
         !std::ranges::contains(original.findings, key, key_of_expectation);
}

class Blamer {
 public:
  Blamer(const FaultList& list, const Operators& operators, const JudgeAgain& judge_again)
      : list_(list), operators_(operators), judge_again_(judge_again) {}

  Verdict run(const Scenario& scenario, Verdict verdict) {
    verdict.findings = settle({scenario}, verdict);
    if (std::ranges::any_of(verdict.findings, is_real)) return verdict;
    for (const auto& [op, count] : verdict.checked.operators) {
      if (!offloaded_.contains(op) && !blames_a_kernel_) doubt_ = fmt::format("no device then runs its {}", op);
    }
    if (!doubt_) return verdict;
    // It is no known fault unless the device has been cleared, and no finding unless one has been seen.
    verdict.skipped = fmt::format("it looks like the known fault {}, but cannot be judged without its trigger: {}",
                                  verdict.findings[0].known_fault, *doubt_);
    verdict.findings.clear();
    return verdict;
  }

 private:
  // The findings of the verdict with their known faults, and those that these hid. One suspect is enough here,
  // since the variants without it are settled in turn.
  std::vector<Finding> settle(const Variant& variant, const Verdict& verdict) {
    std::optional<Verdict> alone;
    for (const KnownFault& fault : list_.faults) {
      const auto is_sign = [&](const Finding& finding) { return fault.has_sign(finding); };
      if (variant.avoided.contains(fault.id) || std::ranges::none_of(verdict.findings, is_sign) ||
          !list_.has_trigger(fault, variant.scenario)) {
        continue;
      }
      // A crash that stays without devices would end this process, and the experiment with it.
      const bool skips_control = fault.needs_device || std::ranges::any_of(verdict.findings, is_crash);
      if (!skips_control && !alone) alone = judge_alone(variant);
      if (skips_control || std::ranges::any_of(alone->findings, is_sign))
        return settle_without(fault, variant, verdict);
    }
    return verdict.findings;
  }

  // The devices leave the scenario too, or their injected faults would excuse a failure.
  Verdict judge_alone(Variant variant) const {
    variant.scenario.devices.clear();
    variant.scenario.options.host_cpu = true;
    return judge_again_(variant.scenario, {.without_devices = true, .switched_off = variant.switched_off});
  }

  std::vector<Finding> settle_without(const KnownFault& fault, const Variant& variant, const Verdict& verdict) {
    std::vector<Variant> variants = variants_without(fault, variant);
    for (const Finding& finding : verdict.findings) {
      if (is_crash(finding) && has_ended_process(verdict)) take_away_other_suspects(finding, variants);
    }
    std::vector<Finding> left = findings_in(variants);
    std::erase_if(left, [&](const Finding& finding) { return was_met_by_plan(finding, verdict); });
    const auto among_left = [&](const Finding& finding) {
      return std::ranges::find_if(left, [&](const Finding& other) { return is_same(finding, other); });
    };
    const bool is_guilty = std::ranges::any_of(verdict.findings, [&](const Finding& finding) {
      return fault.has_sign(finding) && among_left(finding) == left.end();
    });

    blames_a_kernel_ |= is_guilty && fault.trigger.is_in_kernel;

    std::vector<Finding> settled = verdict.findings;
    for (Finding& finding : settled) {
      if (const auto same = among_left(finding); same != left.end()) {
        finding.known_fault = same->known_fault;
      } else if (is_guilty) {
        finding.known_fault = fault.id;
      }
    }
    for (Finding& hidden : left) {
      const auto is_alike = [&](const Finding& other) {
        return other.property == hidden.property && other.rule == hidden.rule &&
               (is_real(other) || other.known_fault == hidden.known_fault);
      };
      if (std::ranges::any_of(settled, is_alike)) continue;
      if (!was_hidden(hidden))
        hidden.message += fmt::format(" (seen without the trigger of the known fault {})", fault.id);
      hidden.shown_by = Finding::ShownBy::no_trigger;
      settled.push_back(std::move(hidden));
    }
    std::ranges::stable_partition(settled, is_real);
    return settled;
  }

  // The suspects of such a crash cannot be tried in turn, since the first experiment that crashes is the last.
  void take_away_other_suspects(const Finding& crash, std::vector<Variant>& variants) const {
    for (const KnownFault& fault : list_.faults) {
      if (!fault.has_sign(crash)) continue;
      for (Variant& variant : std::exchange(variants, {})) {
        if (variant.avoided.contains(fault.id) || !list_.has_trigger(fault, variant.scenario)) {
          variants.push_back(std::move(variant));
        } else {
          variants.append_range(variants_without(fault, std::move(variant)));
        }
      }
    }
  }

  std::vector<Finding> findings_in(const std::vector<Variant>& variants) {
    std::vector<Finding> left;
    std::optional<std::string> obstacle = "none of its runs is valid";
    for (const Variant& without : variants) {
      const Verdict verdict = judge_again_(without.scenario, Experiment{.switched_off = without.switched_off});
      for (const auto& [op, count] : verdict.checked.operators) offloaded_.insert(op);
      left.append_range(settle(without, verdict));
      if (obstacle) obstacle = verdict.bad_input ? verdict.bad_input->message : verdict.skipped;
    }
    if (obstacle) doubt_ = std::move(obstacle);
    return left;
  }

  std::vector<Variant> variants_without(const KnownFault& fault, Variant variant) const {
    variant.avoided.insert(fault.id);
    std::vector<Variant> variants;
    if (fault.trigger.take_away != nullptr) {
      for (Scenario& edited : fault.trigger.take_away(variant.scenario, operators_)) {
        variants.push_back({std::move(edited), variant.switched_off, variant.avoided});
      }
    }
    if (!fault.switch_off.empty()) {
      variant.switched_off.append_range(fault.switch_off);
      variant.scenario.expect.folded.clear();
      variant.scenario.options.host_cpu |= fault.trigger.is_in_kernel;
      variants.push_back(std::move(variant));
    }
    return variants;
  }

  const FaultList& list_;
  const Operators& operators_;
  const JudgeAgain& judge_again_;
  std::set<std::string> offloaded_;   // the operators that devices ran without the triggers
  std::optional<std::string> doubt_;  // why an experiment proved nothing
  bool blames_a_kernel_ = false;
};

}  // namespace

Verdict blame(Verdict verdict, const Scenario& scenario, const FaultList& list, const Operators& operators,
              const JudgeAgain& judge_again) {
  if (verdict.findings.empty()) return verdict;
  return Blamer(list, operators, judge_again).run(scenario, std::move(verdict));
}

bool has_suspect(const Finding& finding, const Scenario& scenario, const FaultList& list) {
  return std::ranges::any_of(list.faults, [&](const KnownFault& fault) {
    return fault.has_sign(finding) && list.has_trigger(fault, scenario);
  });
}

bool was_hidden(const Finding& finding) { return finding.shown_by == Finding::ShownBy::no_trigger; }

}  // namespace fakenpu
