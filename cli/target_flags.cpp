#include <fmt/format.h>

#include <algorithm>

#include "cli/flags.h"
#include "fuzz/heuristics/external.h"
#include "fuzz/targets/registry/registry.h"
#include "sim/partition/heuristics/builtin.h"
#include "support/process/dialogue.h"
#include "support/text/escape.h"

namespace fakenpu {
namespace {

constexpr double unwatched_answer_seconds = 120;

// RELATIVE, or RELATIVE,ABSOLUTE.
Result<Tolerance> read_tolerance(std::string_view text) {
  const std::size_t comma = text.find(',');
  FAKENPU_LET(relative, read_number(text.substr(0, comma)));
  FAKENPU_LET(absolute, read_number(comma == std::string_view::npos ? text : text.substr(comma + 1)));
  return Tolerance{relative, absolute};
}

Result<std::string> read_command(const std::string& text) {
  if (text.empty()) return fail(Status::invalid_input, "must not be empty");
  FAKENPU_TRY(process::check_command(text));
  return text;
}

Result<std::string> read_program(const std::string& text) {
  FAKENPU_TRY(read_command(text.empty() ? text : shell_word(text)));
  return text;
}

bool is_bundled_adapter(TargetKind kind) { return target_entry(kind).adapter.has_value(); }

bool is_adapter(TargetKind kind) { return kind == TargetKind::command || is_bundled_adapter(kind); }

Reader into_options(std::vector<std::string>& options) {
  return [&options](const std::string& text) -> Result<> {
    if (!text.contains('=') || text.starts_with('=')) return fail(Status::invalid_input, "expected KEY=VALUE");
    options.push_back(text);
    return {};
  };
}

}  // namespace

void HeuristicFlags::declare(Usage& usage) {
  usage.flags.append_range(std::vector<Flag>{
      {"--heuristic", "NAME", "fewest-steps, greedy or cost", into(name)},
      {"--heuristic-cmd", "COMMAND", "A heuristic as a program that answers JSON lines", into(command, read_command)}});
}

Result<std::optional<std::string>> HeuristicFlags::chosen(const Context& context) const {
  if (!command.empty()) {
    if (name.empty() || name == external_heuristic_name) return std::string(external_heuristic_name);
    return fail(Status::invalid_input, "--heuristic and --heuristic-cmd exclude each other");
  }
  if (name.empty()) return std::nullopt;
  if (const auto found = find(name, context); !found) {
    return fail(Status::invalid_input, "--heuristic: {}", found.error().message);
  }
  return name;
}

Result<> HeuristicFlags::apply(Scenario& scenario, const Context& context) const {
  FAKENPU_LET(wanted, chosen(context));
  if (!builtin_heuristic(scenario.heuristic)) {
    FAKENPU_TRY(find(scenario.heuristic, context));
    if (wanted && *wanted != scenario.heuristic) {
      return fail(Status::invalid_input, "the scenario is about the heuristic \"{}\", and does not run on \"{}\"",
                  scenario.heuristic, *wanted);
    }
  }
  if (wanted) scenario.heuristic = *wanted;
  return {};
}

std::vector<NamedHeuristic> HeuristicFlags::users(const Context& context, std::optional<double> answer_seconds) const {
  std::vector<NamedHeuristic> all = context.extensions.heuristics;
  if (!command.empty())
    all.push_back({std::string(external_heuristic_name), external_heuristic(command, answer_seconds)});
  return all;
}

Result<Heuristic> HeuristicFlags::find(const std::string& heuristic_name, const Context& context) const {
  std::string own_names;
  for (NamedHeuristic& user : users(context, unwatched_answer_seconds)) {
    if (user.name == heuristic_name) return std::move(user.heuristic);
    own_names += "; this program also has " + user.name;
  }
  if (heuristic_name == external_heuristic_name) {
    return fail(Status::invalid_input, "the heuristic is \"external\": give its program with --heuristic-cmd");
  }
  Result<Heuristic> builtin = builtin_heuristic(heuristic_name);
  if (!builtin) builtin.error().message += own_names;
  return builtin;
}

void TargetFlags::declare(Usage& usage) {
  heuristic.declare(usage);
  usage.flags.append_range(std::vector<Flag>{
      {"--target", "NAME", "The runtime under test: native, ort, tflite or torch-fx",
       into(kind, read_enum<TargetKind>)},
      {"--target-cmd", "COMMAND", "A runtime as a program that answers JSON lines", into(command, read_command)},
      {"--python", "FILE", "The interpreter that has the runtime of tflite or torch-fx", into(python, read_program)},
      {"--partitioner", "NAME", "Keep to this one of the target's own partitioners", into(partitioner)},
      {"--ort-lib", "FILE", "A libonnxruntime.so, 1.24 or later", into(runtime_library)},
      {"--optimize", "", "Switch on ONNX Runtime's graph optimisation", into(optimize)},
      {"--ep-lib", "FILE", "Your own plugin provider, in place of the fake devices", into(provider_library)},
      {"--ep", "NAME", "A provider that is built into --ort-lib, such as WebGPU", into(builtin_provider)},
      {"--ep-option", "KEY=VALUE", "An option for that provider; repeatable", into_options(provider_options), true},
      {"--tolerance", "REL[,ABS]", "How far floats may be off", into(tolerance, read_tolerance)},
      {"--known-faults", "", "Report known faults of the target as findings", into(known_faults)}});
}

Result<std::optional<TargetKind>> TargetFlags::chosen() const {
  if (kind == TargetKind::command && command.empty())
    return fail(Status::invalid_input, "--target command needs --target-cmd");
  if (!has_provider() && !provider_options.empty())
    return fail(Status::invalid_input, "--ep-option needs --ep-lib or --ep");
  if (!provider_library.empty() && !builtin_provider.empty())
    return fail(Status::invalid_input, "--ep-lib and --ep exclude each other");
  if (!command.empty() && !has_provider()) {
    if (kind.value_or(TargetKind::command) == TargetKind::command) return TargetKind::command;
    return fail(Status::invalid_input, "--target and --target-cmd exclude each other");
  }
  if (!has_provider()) return kind;
  if (kind && kind != TargetKind::ort)
    return fail(Status::invalid_input, "{} needs --target ort", builtin_provider.empty() ? "--ep-lib" : "--ep");
  return TargetKind::ort;
}

Result<TargetKind> TargetFlags::target_for(TargetKind own, const Context& context) const {
  FAKENPU_LET(wanted, chosen());
  if (wanted) FAKENPU_TRY(set_up_target(*wanted, options(), Install::if_missing));
  const TargetKind target = wanted.value_or(own);
  return target == TargetKind::native && context.extensions.make_target ? TargetKind::custom : target;
}

Result<CheckOptions> TargetFlags::apply(Scenario& scenario, const Context& context) const {
  FAKENPU_LET(wanted, chosen());
  FAKENPU_LET(target, target_for(scenario.target, context));
  FAKENPU_TRY(check_subject(scenario, context));
  FAKENPU_TRY(heuristic.apply(scenario, context));
  if (has_provider()) scenario.provider = provider_name();
  const bool is_another = wanted.value_or(scenario.target) != scenario.target && target != scenario.target;
  if (is_another || !partitioner.empty()) scenario.partitioner = partitioner;
  scenario.target = target;
  scenario.optimize |= optimize && target_entry(target).traits().optimises;
  return CheckOptions{.outputs_only = is_another, .from_file = true};
}

Result<> TargetFlags::check_heeded(std::span<const TargetKind> targets) const {
  const auto has = [&](TargetKind target) { return std::ranges::contains(targets, target); };
  const bool has_adapter = std::ranges::any_of(targets, is_adapter);
  if (!has(TargetKind::ort) && ((optimize && !has_adapter) || !runtime_library.empty())) {
    return fail(Status::invalid_input, "{} needs --target ort", runtime_library.empty() ? "--optimize" : "--ort-lib");
  }
  if (!command.empty() && !has(TargetKind::command))
    return fail(Status::invalid_input, "--target-cmd excludes the flags of a provider");
  if (!python.empty() && std::ranges::none_of(targets, is_bundled_adapter))
    return fail(Status::invalid_input, "--python needs --target tflite or --target torch-fx");
  if (!partitioner.empty() && !has_adapter)
    return fail(Status::invalid_input, "--partitioner needs a target that has several, such as torch-fx");
  if (!heuristic.name.empty() && has_adapter && std::ranges::all_of(targets, is_adapter))
    return fail(Status::invalid_input, "--heuristic has no effect on this target, which forms its own steps");
  if (!heuristic.command.empty() && !has(TargetKind::native))
    return fail(Status::invalid_input, "--heuristic-cmd needs the native target: no other runs a program of yours");
  if (!heuristic.name.empty() && has_provider())
    return fail(Status::invalid_input,
                "--heuristic has no effect with --ep-lib or --ep, whose provider forms its own steps");
  return {};
}

Result<> TargetFlags::check_subject(const Scenario& scenario, const Context& context) const {
  if (!scenario.provider.empty() && !has_provider()) {
    return fail(Status::invalid_input,
                "the scenario is about the provider \"{}\": give it with --ep-lib or --ep, and its options with "
                "--ep-option",
                scenario.provider);
  }
  if (scenario.target == TargetKind::custom && !context.extensions.make_target) {
    return fail(Status::invalid_input, "the target is \"custom\": use the program that has this target built in");
  }
  if (scenario.target == TargetKind::command && command.empty())
    return fail(Status::invalid_input, "the target is \"command\": give its program with --target-cmd");
  // A file may come from anyone, so only a flag starts a download.
  FAKENPU_LET(wanted, chosen());
  if (const Result<> found = wanted ? Result<>() : set_up_target(scenario.target, options(), Install::never); !found)
    return fail(found.error().status, "the target is \"{}\", but {}", name_of(scenario.target), found.error().message);
  return {};
}

TargetOptions TargetFlags::options() const {
  TargetOptions options{.library = runtime_library, .provider_library = provider_library, .tolerance = tolerance};
  options.builtin_provider = builtin_provider;
  options.command = command;
  options.python = python;
  options.partitioner = partitioner;
  options.optimize = optimize;
  for (const std::string& option : provider_options) {
    const std::size_t equals = option.find('=');
    options.provider_options.emplace_back(option.substr(0, equals), option.substr(equals + 1));
  }
  return options;
}

TargetFactory TargetFlags::factory(const Context& context) const {
  return [this, &context](TargetKind wanted) {
    TargetOptions given = options();
    given.heuristics = heuristic.users(context);
    given.make_custom = context.extensions.make_target;
    return make_target(wanted, given, context.operators);
  };
}

std::string TargetFlags::replay_flags() const {
  std::string text;
  const auto add = [&text](const std::string& flag, const std::string& value) {
    if (!value.empty()) text += " " + flag + " " + shell_word(value);
  };
  add("--heuristic-cmd", heuristic.command);
  add("--target-cmd", command);
  add("--python", python);
  add("--ort-lib", runtime_library);
  add("--ep-lib", provider_library);
  add("--ep", builtin_provider);
  for (const std::string& option : provider_options) add("--ep-option", option);
  if (tolerance) add("--tolerance", fmt::format("{},{}", tolerance->relative, tolerance->absolute));
  return known_faults ? text + " --known-faults" : text;
}

}  // namespace fakenpu
