#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/drawing.h"
#include "cli/findings.h"
#include "cli/input.h"
#include "cli/report/junit.h"
#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/tflite_names.h"
#include "fuzz/campaign/isolated.h"
#include "scenarios/format/file.h"
#include "sim/base/files.h"

namespace fakenpu {
namespace {

using Outcome = JunitCase::Outcome;

struct Replayed {
  std::string path;
  bool is_in_folder = false;  // the user did not name it
  bool is_profile = false;
  bool is_as_written = false;  // no flag has changed its target or provider
  bool has_given_devices = false;
  std::string target;
  std::vector<Finding> findings;
  std::vector<std::string> known_faults;
  CheckedWork checked;
  std::vector<std::string> unchecked;
  std::vector<std::string> unfired_faults;
  std::optional<std::string> skipped;
  std::optional<Error> error;
  double began = 0;
  std::optional<double> seconds;  // once it is done

  Outcome outcome() const {
    if (skipped) return Outcome::skipped;
    if (error) return Outcome::error;
    return findings.empty() ? Outcome::passed : Outcome::failure;
  }

  std::string causes() const {
    std::string lines = skipped ? *skipped + "\n" : error ? error->message + "\n" : "";
    for (const Finding& finding : findings) lines += finding.property + ": " + finding.message + "\n";
    return lines;
  }

  // What the file holds and the replay did not test.
  std::string gaps() const {
    std::string lines;
    if (!unchecked.empty()) lines = fmt::format("not checked on this target: {}\n", fmt::join(unchecked, ", "));
    for (const std::string& fault : unfired_faults) lines += "this fault never fired: " + fault + "\n";
    return lines;
  }
};

Error in_file(const std::string& path, const Error& error) { return {error.status, path + ": " + error.message}; }

void take_verdict(Replayed& replayed, Checked checked, bool report_known_faults) {
  Verdict& verdict = checked.verdict;
  replayed.target = std::move(checked.target);
  replayed.skipped = std::move(verdict.skipped);
  replayed.checked = std::move(verdict.checked);
  replayed.unchecked = std::move(verdict.unchecked);
  replayed.unfired_faults = std::move(verdict.unfired_faults);
  // Another target may lack what the file needs. If its own does, the file can never test anything.
  if (replayed.skipped && replayed.is_as_written && verdict.findings.empty()) {
    replayed.error = in_file(replayed.path, {Status::unsupported, *replayed.skipped});
  }
  if (verdict.untested && replayed.is_as_written && !replayed.has_given_devices) {
    replayed.error = in_file(replayed.path, {Status::invalid_input, *verdict.untested});
  } else if (verdict.untested) {
    replayed.skipped = std::move(verdict.untested);
  }
  if (verdict.bad_input) replayed.error = in_file(replayed.path, *verdict.bad_input);
  for (Finding& finding : verdict.findings) {
    const std::string& id = finding.known_fault;
    if (!id.empty() && !std::ranges::contains(replayed.known_faults, id)) replayed.known_faults.push_back(id);
    if (id.empty() || report_known_faults) replayed.findings.push_back(std::move(finding));
  }
  if (replayed.outcome() == Outcome::passed && !replayed.known_faults.empty()) {
    replayed.skipped = fmt::format("it shows the known fault {} of {}; --known-faults makes that a failure",
                                   replayed.known_faults.front(), replayed.target);
  }
}

Json to_json(const Replayed& replayed) {
  Json findings = Json::array();
  for (const Finding& finding : replayed.findings) findings.push(to_json(finding));
  Json json = Json::object({{"path", replayed.path},
                            {"passed", replayed.outcome() == Outcome::passed},
                            {"skipped", replayed.skipped},
                            {"findings", findings},
                            {"known_faults", replayed.known_faults},
                            {"offloaded", replayed.checked.offloaded},
                            {"compared", replayed.checked.compared},
                            {"unjudged", replayed.checked.unjudged},
                            {"unchecked", replayed.unchecked},
                            {"unfired_faults", replayed.unfired_faults},
                            {"target", replayed.target}});
  if (replayed.error) json.set("error", to_json(*replayed.error));
  return json;
}

void print(const Replayed& replayed, Output& output) {
  constexpr std::string_view labels[] = {"pass", "FAIL", "ERROR", "skip"};
  const Outcome outcome = replayed.outcome();
  const bool is_plain = replayed.target.empty() || replayed.target == name_of(TargetKind::native);
  output.print("{:<6}{}{}\n", labels[static_cast<int>(outcome)], replayed.path,
               is_plain ? "" : " (" + replayed.target + ")");
  if (replayed.error) print_error(*replayed.error);
  output.print("{}", indented((replayed.error ? "" : replayed.causes()) + replayed.gaps(), 6));
}

class ReplayCommand final : public Command {
 public:
  Usage usage() override {
    Usage usage{.name = "replay",
                .summary = "Check scenario files against the properties and their own expectations",
                .examples = {"replay scenarios", "replay findings --heuristic-cmd 'python3 mine.py'",
                             "replay scenarios --target ort --junit report.xml"},
                .flags = {{"PATH", "", "Scenario files, or folders of them", into(paths_), true, true},
                          output_flag("--junit", OutputKind::junit, "Write a JUnit report", junit_)}};
    drawing_.declare(usage);
    devices_.declare(usage);
    target_.declare(usage);
    declare_worker_flags(usage, workers_);
    return usage;
  }

  Result<Exit> run(const Context& context, Output& output) override {
    // A bad flag is one error, and not one for each file.
    FAKENPU_LET(chosen, target_.chosen());
    FAKENPU_TRY(target_.heuristic.chosen(context));
    FAKENPU_TRY(devices_.profiles());
    if (target_.has_provider()) FAKENPU_TRY(context.refuse_flags({"--bounds"}, "with --ep-lib or --ep"));
    if (chosen) {
      FAKENPU_LET(target, target_.target_for(*chosen, context));
      FAKENPU_TRY(target_.check_heeded(target));
    }
    catch_interrupts();
    list_files();
    replay_all(context, output);
    FAKENPU_LET(exit, report(output));
    if (!targets_.empty()) FAKENPU_TRY(target_.check_heeded(targets_));
    if (drawing_.wanted()) FAKENPU_TRY(draw_first(context));
    return exit;
  }

 private:
  void list_files() {
    for (const std::string& path : paths_) {
      const Result<std::vector<std::string>> files = scenario_files(path);
      if (!files) results_.push_back({.path = path, .error = files.error(), .seconds = 0});
      for (const std::string& file : files.value_or(std::vector<std::string>())) {
        results_.push_back({.path = file, .is_in_folder = file != path});
      }
    }
  }

  // Profiles lie beside the scenarios that use them, so they are skipped. One that the user named is an error too.
  static Result<Scenario> read(Replayed& replayed) {
    const std::string& path = replayed.path;
    Result<Scenario> scenario = load_scenario(path);
    std::error_code absent;
    if (scenario || scenario.error().status != Status::invalid_input ||
        !std::filesystem::is_regular_file(path, absent)) {
      return scenario;
    }
    if (path.ends_with(".onnx") || path.ends_with(".onnxtxt")) {
      return fail(Status::invalid_input, "{}: replay takes scenarios; a model goes to `explain` or `fuzz --model`",
                  path);
    }
    if (is_scenario_path(path) && load_profile(path, &tflite_vocabulary())) {
      replayed.is_profile = true;
      replayed.skipped = "this is a device profile, not a scenario";
      return fail(Status::invalid_input, "{}: {}", path, *replayed.skipped);
    }
    return scenario;
  }

  Result<Job> load(Replayed& replayed, const Context& context) {
    FAKENPU_LET(scenario, read(replayed));
    const Result<> has_subject = target_.check_subject(scenario, context);
    const bool is_for_a_provider = !scenario.provider.empty();
    const TargetKind own_target = scenario.target;
    Result<CheckOptions> options = devices_.apply(scenario).and_then([&] { return target_.apply(scenario, context); });
    if (options) {
      if (!std::ranges::contains(targets_, scenario.target)) targets_.push_back(scenario.target);
      replayed.is_as_written = scenario.target == own_target && (!target_.has_provider() || is_for_a_provider);
      replayed.has_given_devices = options->given_devices = !devices_.devices.empty();
      return Job{std::move(scenario), *options};
    }
    // The file is sound, so ctest should show a skip. The exit status still says that a flag is missing.
    if (!has_subject || (scenario.heuristic == external_heuristic_name && target_.heuristic.command.empty())) {
      replayed.skipped = options.error().message;
    }
    return std::unexpected(in_file(replayed.path, options.error()));
  }

  void replay_all(const Context& context, Output& output) {
    std::size_t printed = 0;
    const auto print_done = [&] {
      while (printed < results_.size() && results_[printed].seconds) print(results_[printed++], output);
    };
    const auto done = [&](std::size_t i, Result<Checked> checked) {
      Replayed& replayed = results_[i];
      if (checked) take_verdict(replayed, std::move(*checked), target_.known_faults);
      if (!checked && !(replayed.is_profile && replayed.is_in_folder)) replayed.error = checked.error();
      replayed.seconds = replayed.began > 0 ? seconds_now() - replayed.began : 0;
      print_done();
    };
    const auto job = [&](std::size_t i) -> std::optional<Job> {
      if (results_[i].seconds) return std::nullopt;
      results_[i].began = seconds_now();
      Result<Job> loaded = load(results_[i], context);
      const Result<> usable =
          loaded.and_then([&](const Job& one) { return check_named_nodes(one.scenario, results_[i].path); });
      if (!usable) {
        done(i, std::unexpected(usable.error()));
        return std::nullopt;
      }
      return std::move(*loaded);
    };
    workers_.echo = true;
    IsolatedChecker({target_.factory(context), context.operators, workers_}).check_each(results_.size(), job, done);
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (!results_[i].seconds) done(i, fail(Status::invalid_input, "{}: interrupted", results_[i].path));
    }
    print_done();
  }

  // The first that failed or, if none did, the first that passed.
  Result<> draw_first(const Context& context) {
    auto first = std::ranges::find(results_, Outcome::failure, &Replayed::outcome);
    if (first == results_.end()) first = std::ranges::find(results_, Outcome::passed, &Replayed::outcome);
    if (first == results_.end()) {
      print_note("no file failed or passed, so there is none to draw");
      return {};
    }
    FAKENPU_LET(job, load(*first, context));
    job.scenario.finding.reset();
    if (!first->findings.empty()) job.scenario.finding = {first->findings[0].property, first->findings[0].message};
    return drawing_.write(job.scenario, first->path, target_, context);
  }

  Result<Exit> report(Output& output) const {
    Json scenarios = Json::array();
    std::vector<JunitCase> cases;
    for (const Replayed& replayed : results_) {
      scenarios.push(to_json(replayed));
      const std::string causes = replayed.causes();
      cases.push_back({replayed.path, replayed.outcome(), causes.substr(0, causes.find('\n')),
                       causes + "target: " + replayed.target, *replayed.seconds, replayed.gaps()});
    }
    output.json.set("scenarios", std::move(scenarios));

    // cmake/add_scenarios.cmake reads this line.
    const auto count = [&](Outcome outcome) { return std::ranges::count(cases, outcome, &JunitCase::outcome); };
    output.print("{} passed, {} failed, {} skipped{}\n", count(Outcome::passed), count(Outcome::failure),
                 count(Outcome::skipped),
                 count(Outcome::error) > 0 ? fmt::format(", {} with errors", count(Outcome::error)) : "");
    if (!junit_.empty()) FAKENPU_TRY(write_file(junit_, to_junit("fakenpu replay", cases)));
    if (std::ranges::any_of(results_, [](const Replayed& one) { return one.error.has_value(); }))
      return Exit::bad_input;
    if (count(Outcome::failure) > 0) return Exit::finding;
    // A file that shows a known fault has run, and all else in it has held.
    const auto shows_known_fault = [](const Replayed& one) { return !one.known_faults.empty(); };
    if (count(Outcome::passed) > 0 || std::ranges::any_of(results_, shows_known_fault)) return Exit::held;
    return fail(Status::invalid_input, "every file was skipped, so nothing was tested");
  }

  std::vector<std::string> paths_;
  std::string junit_;
  DrawingFlags drawing_;
  DeviceFlags devices_;
  TargetFlags target_;
  WorkerOptions workers_;
  std::vector<Replayed> results_;
  std::vector<TargetKind> targets_;  // on which the files ran
};

}  // namespace

std::unique_ptr<Command> make_replay_command() { return std::make_unique<ReplayCommand>(); }

}  // namespace fakenpu
