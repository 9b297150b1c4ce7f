#include "drivers_fake/tflite/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <utility>

#include "drivers_fake/hosted/profile_option.h"
#include "drivers_fake/profile/operator_names.h"
#include "drivers_fake/profile/terms.h"
#include "drivers_fake/profile/tflite_names.h"
#include "drivers_fake/tflite/operators.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"

namespace fakenpu::tflite {
namespace {

// The words of a condition that could be options: not quoted, and no number, keyword, function or field.
std::vector<std::string_view> bare_names_in(std::string_view condition) {
  const auto in_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
  };
  constexpr auto keywords = std::to_array<std::string_view>({"and", "or", "not", "in"});
  std::vector<std::string_view> names;
  bool is_quoted = false;
  for (const auto run : std::views::chunk_by(condition, [&](char a, char b) { return in_word(a) && in_word(b); })) {
    const std::string_view word(run);
    is_quoted ^= word == "'";
    if (is_quoted || std::isalpha(static_cast<unsigned char>(word[0])) == 0) continue;
    if (!std::ranges::contains(keywords, word) && !apply_function(word, {})) names.push_back(word);
  }
  return names;
}

// The reader knows only ONNX's attributes, and a condition on one that does not exist would always hold.
Result<> check_constraints_on(const std::string& op, const Constraints& constraints) {
  std::vector<std::string_view> names;
  for (const AttributeRule& rule : constraints.attributes) names.push_back(rule.name);
  bool needs_opset = constraints.min_opset > 0;
  for (const Requirement& requirement : constraints.require) {
    for (const std::string_view name : bare_names_in(requirement.condition)) {
      needs_opset |= name == "opset";
      if (!look_up(name, "Identity", nullptr)) names.push_back(name);  // an operator without attributes
    }
  }
  if (needs_opset) return fail(Status::invalid_input, "`min_opset` and `opset` cannot apply to TFLite's {}", op);
  const std::vector<std::string_view> known = option_names(op);
  for (const std::string_view name : names) {
    if (std::ranges::contains(known, name)) continue;
    return fail(Status::invalid_input, "unknown option \"{}\" of {}{}; the delegate reads {}", name, op,
                did_you_mean(name, known), known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")));
  }
  for (const Constraints& choice : constraints.any_of) FAKENPU_TRY(check_constraints_on(op, choice));
  for (const Constraints& choice : constraints.quantised.value_or({})) FAKENPU_TRY(check_constraints_on(op, choice));
  return {};
}

Result<> check_profile(const Profile& profile) {
  if (profile.device_memory) {
    return fail(Status::invalid_input, "`device_memory` cannot apply in TFLite: the delegate uses the host's memory");
  }
  for (const std::vector<OpRule>& rules : {profile.ops, profile.fuses.value_or({})}) {
    for (const OpRule& rule : rules) {
      // A name with a domain is ONNX's, also if fakenpu does not know it.
      if (!is_known_operator(rule.op) && !rule.op.contains('.'))
        FAKENPU_TRY(check_constraints_on(rule.op, rule.constraints));
    }
  }
  return {};
}

void use_tflite_names(std::vector<std::string>& ops) {
  for (const std::string& op : std::exchange(ops, {})) ops.append_range(operators_named(op));
}

void add_faults(const std::vector<Fault>& faults, Settings& settings) {
  for (const Fault& fault : faults) {
    for (const std::string& op : fault.op.empty() ? std::vector{fault.op} : operators_named(fault.op)) {
      settings.device.faults.emplace_back(fault).op = op;
      settings.fault_origins.push_back(settings.faults_given);
    }
    ++settings.faults_given;
  }
}

Settings split_profile(Profile profile) {
  Settings settings;
  Profile& rules = settings.operator_rules;
  rules.all_ops = std::exchange(profile.all_ops, true);
  rules.ops = std::exchange(profile.ops, {});
  rules.fuses = std::exchange(profile.fuses, {});
  rules.except = std::exchange(profile.except, {});
  rules.except.append_range(std::exchange(profile.except_nhwc, {}));  // all of TFLite is channels last

  use_tflite_names(profile.stops_at);
  use_tflite_names(profile.not_alone);
  const std::vector<Fault> faults = std::exchange(profile.faults, {});
  settings.device = std::move(profile);
  add_faults(faults, settings);
  return settings;
}

}  // namespace

Result<Settings> read_settings(std::map<std::string, std::string> options) {
  FAKENPU_LET(profile, read_profile_option(options["profile"], &tflite_vocabulary()));
  constexpr auto known = std::to_array<std::string_view>({"profile", "trace", "inject", "fault_scope"});
  for (const std::string& key : std::views::keys(options)) {
    if (std::ranges::contains(known, key) || std::ranges::contains(profile.ignored_options, key)) continue;
    return fail(Status::invalid_input,
                "unknown option \"{}\"{}; the delegate takes profile, trace, inject and fault_scope", key,
                did_you_mean(key, known));
  }
  FAKENPU_TRY(check_profile(profile));
  Settings settings = split_profile(std::move(profile));
  settings.trace_path = options["trace"];
  settings.fault_scope = options["fault_scope"];
  settings.injected = InjectedFaults(options["inject"]);
  return settings;
}

Result<> take_injected_faults(Settings& settings) {
  FAKENPU_LET(faults, settings.injected.take_new(&tflite_vocabulary()));
  add_faults(faults, settings);
  return {};
}

}  // namespace fakenpu::tflite
