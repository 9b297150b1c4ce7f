#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/compare/comparator.h"
#include "analysis/compare/report.h"
#include "cli/commands/commands.h"
#include "cli/input.h"
#include "cli/report/progress.h"
#include "fuzz/heuristics/external.h"
#include "scenarios/format/file.h"
#include "sim/base/files.h"
#include "sim/partition/heuristics/builtin.h"
#include "support/process/dialogue.h"

namespace fakenpu {
namespace {

using compare::Comparator;
using compare::Comparison;
using compare::Metric;
using compare::Subject;

constexpr double shrink_seconds = 20;

class CompareCommand final : public Command {
 public:
  Usage usage() override {
    const auto add_name = [this](const std::string& name) -> Result<> {
      wanted_.push_back({.name = name});
      return {};
    };
    const auto add_command = [this](const std::string& command) -> Result<> {
      wanted_.emplace_back();
      FAKENPU_TRY(into(wanted_.back().command)(command));
      return process::check_command(command);
    };
    Usage usage{
        .name = "compare",
        .summary = "Put the same problems to several heuristics, and show where each loses",
        .examples = {"compare --cases 2000 --html compare.html", "compare net.onnx --device nnapi",
                     "compare --heuristic fewest-steps --heuristic-cmd 'python3 mine.py' --threshold 2%"},
        .flags = {{"FILE", "", "Scenarios, or models: on --device, or else on random devices", into(files_), true},
                  {"--model", "FILE", "The same; repeatable", into(files_), true},
                  {"--heuristic", "NAME", "Repeatable (default: all; a single one is set against fewest-steps)",
                   add_name, true},
                  {"--heuristic-cmd", "COMMAND", "A heuristic as a program that answers JSON lines; repeatable",
                   add_command, true},
                  {"--metric", "steps|time", "What counts as a loss or a regression (default: both)",
                   into(metric_, read_enum<Metric>)},
                  {"--threshold", "PERCENT", "Exit 1 if a heuristic's total is more than this above the first one's",
                   into(threshold_, read_percent)},
                  {"--out", "DIR", "Save the smallest scenario of each loss", into(out_)},
                  output_flag("--html", OutputKind::html, "Write a page with plots", html_)}};
    generator_.declare(usage);
    devices_.declare(usage);
    declare_worker_flags(usage, workers_);
    return usage;
  }

  Result<Exit> run(const Context& context, Output& output) override {
    FAKENPU_TRY(devices_.refuse_corruption("compare"));
    if (!files_.empty()) FAKENPU_TRY(context.refuse_flags({"--nodes", "--ops"}, "on the models of files"));
    catch_interrupts();
    FAKENPU_LET(subjects, find_subjects(context));
    Comparator comparator(subjects, metrics(), context.operators, workers_);
    FAKENPU_TRY(add_problems(comparator, output));
    FAKENPU_TRY(check_idle_flags(context));
    Comparison comparison = comparator.finish(shrink_seconds);
    if (const auto why = why_nothing_was_compared(comparison)) return fail(Status::invalid_input, "{}", *why);

    // A failure to save must not lose the report.
    const Result<> saved = out_.empty() ? Result<>() : save_losses(comparison, out_);
    const std::vector<std::string> regressions =
        threshold_ ? find_regressions(comparison, metrics(), *threshold_) : std::vector<std::string>();
    output.print("{}{}", interrupted() ? "Interrupted.\n" : "", comparison_text(comparison));
    for (const std::string& regression : regressions) output.print("\nRegression: {}\n", regression);
    output.json = comparison_json(comparison).set("regressions", regressions).set("interrupted", interrupted());
    if (used_seed_) output.json.set("seed", generator_.seed);
    if (!html_.empty()) FAKENPU_TRY(write_file(html_, comparison_html(comparison)));
    FAKENPU_TRY(saved);
    const bool all_valid = std::ranges::none_of(comparison.summaries, &compare::Summary::invalid_plans);
    return all_valid && regressions.empty() ? Exit::held : Exit::finding;
  }

 private:
  std::vector<Metric> metrics() const {
    return metric_ ? std::vector{*metric_} : std::vector{Metric::steps, Metric::time};
  }

  // A flag that only sets a pace or a limit cannot mislead about what was compared, so scripts may keep passing it.
  Result<> check_idle_flags(const Context& context) const {
    constexpr std::string_view as_given = "on files that have their devices: each is one problem";
    const auto warn = [](const Result<>& heeded) {
      if (!heeded) print_warning(heeded.error().message);
    };
    if (workers_.jobs > 1)
      warn(context.refuse_flags({"--jobs"}, "in compare: heuristics take turns, to be timed fairly"));
    if (used_seed_) return {};
    warn(context.refuse_flags({"--seed", "--cases", "--time"}, as_given));
    return context.refuse_flags({"--device-count"}, as_given);
  }

  Result<std::vector<Subject>> find_subjects(const Context& context) {
    if (wanted_.empty()) {
      for (const std::string_view name : builtin_heuristic_names) wanted_.push_back({.name = std::string(name)});
      for (const NamedHeuristic& own : context.extensions.heuristics) wanted_.push_back({.name = own.name});
    }
    if (wanted_.size() == 1 && wanted_[0].name != default_heuristic) {
      wanted_.insert(wanted_.begin(), {.name = std::string(default_heuristic)});
    }

    if (wanted_.size() == 1 && threshold_) return fail(Status::invalid_input, "--threshold needs two heuristics");

    std::vector<Subject> subjects;
    for (const HeuristicFlags& flags : wanted_) {
      const std::string name = flags.name + flags.command;
      if (std::ranges::contains(subjects, name, &Subject::name)) {
        return fail(Status::invalid_input, "the heuristic \"{}\" is given twice", name);
      }
      if (flags.command.empty()) {
        FAKENPU_LET(heuristic, flags.find(name, context));
        subjects.push_back({name, name, std::move(heuristic)});
      } else {
        subjects.push_back({name, std::string(external_heuristic_name), external_heuristic(flags.command), true});
      }
    }
    return subjects;
  }

  Result<> add_problems(Comparator& comparator, Output& output) {
    FAKENPU_TRY(devices_.apply(generator_.options));
    if (files_.empty() && devices_.bounds) return fail(Status::invalid_input, "--bounds needs a model");
    if (files_.empty()) add_generated(comparator, "case", output);
    for (const std::string& file : files_) {
      FAKENPU_LET(scenario, load_model_or_scenario(file, devices_));
      if (is_scenario_path(file) || !scenario.devices.empty()) {
        FAKENPU_TRY(add_given(comparator, scenario, file));
      } else {
        generator_.options.around = std::move(scenario);
        add_generated(comparator, file + ", case", output);
      }
    }
    return {};
  }

  static Result<> add_given(Comparator& comparator, const Scenario& scenario, const std::string& file) {
    const Result<> added = comparator.add(scenario, file, never);
    if (added) return {};
    // Devices that take too little are no fault of the file, and nor is a failure that the scenario is about.
    if (added.error().status != Status::unsupported && scenario.expect.status != added.error().status) {
      return fail(added.error().status, "{}: {}", file, added.error().message);
    }
    print_note(fmt::format("skipped {}: {}", file, added.error().message));
    return {};
  }

  void add_generated(Comparator& comparator, const std::string& label, Output& output) {
    if (!std::exchange(used_seed_, true)) output.print("Comparing with seed {}\n", generator_.seed);
    ProgressLine progress;
    const auto shares = static_cast<double>(std::max<std::size_t>(files_.size(), 1));
    comparator.add_generated({generator_.seed, generator_.options, generator_.cases.value_or(UINT64_MAX), label},
                             seconds_now() + generator_.seconds().value_or(never) / shares,
                             [&](const std::string& name) { progress.show(seconds_now(), name); });
  }

  std::vector<std::string> files_;
  std::vector<HeuristicFlags> wanted_;
  std::optional<Metric> metric_;
  std::optional<double> threshold_;
  std::string out_;
  std::string html_;
  GeneratorFlags generator_;
  DeviceFlags devices_;
  WorkerOptions workers_;
  bool used_seed_ = false;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace fakenpu
