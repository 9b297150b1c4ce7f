#include "drivers_fake/onnxruntime/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "drivers_fake/hosted/profile_option.h"
#include "sim/base/fail.h"
#include "sim/base/text.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {
namespace {

using Entries = std::map<std::string_view, std::string_view>;

Entries entries_of(const Host& host, const OrtKeyValuePairs* pairs) {
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  std::size_t count = 0;
  host.api.GetKeyValuePairs(pairs, &keys, &values, &count);
  Entries entries;
  for (std::size_t i = 0; i < count; ++i) entries[keys[i]] = values[i];
  return entries;
}

Result<Entries> options_of(std::string_view provider, const Entries& config) {
  constexpr auto known = std::to_array<std::string_view>({"profile", "bounds", "heuristic", "fault_scope", "trace"});
  std::string prefix = "ep." + std::string(provider) + ".";
  for (char& letter : prefix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));

  Entries options;
  for (const auto& [full_key, value] : config) {
    if (!full_key.starts_with(prefix)) continue;
    const std::string_view key = full_key.substr(prefix.size());
    if (key.contains('.')) continue;  // of a provider whose name continues ours
    if (!std::ranges::contains(known, key)) {
      return fail(Status::invalid_input,
                  "unknown option \"{}\"{}; {} takes profile, bounds, heuristic, fault_scope and trace", key,
                  did_you_mean(key, known), provider);
    }
    options[key] = value;
  }
  return options;
}

}  // namespace

Result<Settings> read_settings(const Host& host, const OrtSessionOptions* session_options, std::string_view provider) {
  const auto pairs =
      host.create(host.api.ReleaseKeyValuePairs, host.api.GetSessionOptionsConfigEntries, session_options);
  Entries config = entries_of(host, pairs.get());
  FAKENPU_LET(options, options_of(provider, config));
  FAKENPU_LET(profile, read_profile_option(options["profile"]));
  FAKENPU_LET(bounds, parse_bounds(options["bounds"]));
  FAKENPU_LET(heuristic, builtin_heuristic(options.try_emplace("heuristic", default_heuristic).first->second));
  return Settings{.profile = std::move(profile),
                  .bounds = std::move(bounds),
                  .heuristic = std::move(heuristic),
                  .trace_path = std::string(options["trace"]),
                  .fault_scope = std::string(options["fault_scope"]),
                  .host_cpu = config["session.disable_cpu_ep_fallback"] != "1"};
}

}  // namespace fakenpu
