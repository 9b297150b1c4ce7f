#include "drivers_fake/onnxruntime/settings.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <span>
#include <vector>

#include "drivers_fake/hosted/graph_file.h"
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

Entries options_of(std::string_view provider, const Entries& config) {
  std::string prefix = "ep." + std::string(provider) + ".";
  for (char& letter : prefix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  Entries options;
  for (const auto& [key, value] : config) {
    if (key.starts_with(prefix)) options[key.substr(prefix.size())] = value;
  }
  return options;
}

Result<> check_keys(const Entries& options, std::string_view provider, std::span<const std::string> ignored) {
  std::vector<std::string_view> known{"profile", "bounds", "heuristic", "fault_scope", "inject", "trace"};
  known.append_range(ignored);
  for (const auto& [key, value] : options) {
    // A key with a dot may be that of a provider whose name continues ours.
    if (key.contains('.') || std::ranges::contains(known, key)) continue;
    return fail(
        Status::invalid_input,
        "unknown option \"{}\"{}; {} takes profile, bounds, heuristic, fault_scope, inject and trace, and those that "
        "its profile lists under ignored_options",
        key, did_you_mean(key, known), provider);
  }
  return {};
}

}  // namespace

Result<Settings> read_settings(const Host& host, const OrtSessionOptions* session_options, std::string_view provider) {
  const auto pairs =
      host.create(host.api.ReleaseKeyValuePairs, host.api.GetSessionOptionsConfigEntries, session_options);
  Entries config = entries_of(host, pairs.get());
  Entries options = options_of(provider, config);
  FAKENPU_LET(profile, read_profile_option(options["profile"]));
  FAKENPU_TRY(check_keys(options, provider, profile.ignored_options));
  FAKENPU_LET(bounds, parse_bounds(options["bounds"]));
  FAKENPU_LET(heuristic, builtin_heuristic(options.try_emplace("heuristic", default_heuristic).first->second));
  return Settings{.profile = std::move(profile),
                  .bounds = std::move(bounds),
                  .heuristic = std::move(heuristic),
                  .trace_path = std::string(options["trace"]),
                  .fault_scope = std::string(options["fault_scope"]),
                  .host_cpu = config["session.disable_cpu_ep_fallback"] != "1",
                  .context = {.saves = config["ep.context_enable"] == "1",
                              .embeds = config["ep.context_embed_mode"] == "1",
                              .model_path = std::string(config["ep.context_file_path"])},
                  .graph_file = std::string(config[graph_file_key]),
                  .injected = InjectedFaults(std::string(options["inject"]))};
}

}  // namespace fakenpu
