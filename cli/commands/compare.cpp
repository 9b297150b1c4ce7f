#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "analysis/compare/contest.h"
#include "analysis/compare/report.h"
#include "cli/commands/commands.h"
#include "cli/input.h"
#include "cli/report/progress.h"
#include "fuzz/heuristics/external.h"
#include "scenarios/format/file.h"
#include "sim/base/files.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {
namespace {

constexpr double shrink_seconds = 20;

// Has the program answer once beforehand, so that its start is not taken for time to partition.
void warm_up(const Heuristic& heuristic) try {
  heuristic({.devices = {{"npu"}, {host_name, {.compute = 1}}},
             .nodes = {{.op = "Relu", .name = "y", .devices = {0, 1}, .inputs = {0}, .outputs = {1}, .elements = 1}},
             .values = {{.name = "x", .bytes = 4}, {.name = "y", .bytes = 4, .producer = 0, .is_output = true}},
             .has_host_cpu = true});
} catch (const HeuristicFailure&) {
  return;  // only the real problems count
}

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
      return check_command(command);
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
                  {"--html", "FILE", "Write a page with plots", into(html_)}}};
    generator_.declare(usage);
    devices_.declare(usage);
    declare_worker_flags(usage, workers_);
    return usage;
  }

  Result<Exit> run(const Context& context, Output& output) override {
    catch_interrupts();
    FAKENPU_LET(contenders, find_contenders(context));
    Contest contest(contenders, metrics(), context.operators, workers_);
    FAKENPU_TRY(play(contest, context, output));
    Comparison comparison = contest.finish(shrink_seconds);
    if (comparison.problems == 0) return fail(Status::invalid_input, "no problem was compared{}", first_skip_);

    const Result<> saved = out_.empty() ? Result<>() : save_losses(comparison);  // a failure must not lose the report
    const std::vector<std::string> regressions = find_regressions(comparison);
    output.print("{}", comparison_text(comparison));
    for (const std::string& regression : regressions) output.print("\nRegression: {}\n", regression);
    output.json = comparison_json(comparison).set("regressions", regressions);
    if (used_seed_) output.json.set("seed", generator_.seed);
    if (!html_.empty()) FAKENPU_TRY(write_file(html_, comparison_html(comparison)));
    FAKENPU_TRY(saved);
    const bool all_valid = std::ranges::none_of(comparison.standings, &Standing::invalid_plans);
    return all_valid && regressions.empty() ? Exit::held : Exit::finding;
  }

 private:
  std::vector<Metric> metrics() const {
    return metric_ ? std::vector{*metric_} : std::vector{Metric::steps, Metric::time};
  }

  Result<std::vector<Contender>> find_contenders(const Context& context) {
    if (wanted_.empty()) {
      for (const std::string_view name : builtin_heuristic_names) wanted_.push_back({.name = std::string(name)});
      for (const NamedHeuristic& own : context.extensions.heuristics) wanted_.push_back({.name = own.name});
    }
    if (wanted_.size() == 1 && wanted_[0].name != default_heuristic) {
      wanted_.insert(wanted_.begin(), {.name = std::string(default_heuristic)});
    }

    std::vector<Contender> contenders;
    for (const HeuristicFlags& flags : wanted_) {
      const std::string name = flags.name + flags.command;
      if (std::ranges::contains(contenders, name, &Contender::name)) {
        return fail(Status::invalid_input, "the heuristic \"{}\" is given twice", name);
      }
      if (flags.command.empty()) {
        FAKENPU_LET(heuristic, flags.find(name, context));
        contenders.push_back({name, name, std::move(heuristic)});
      } else {
        const Heuristic heuristic = external_heuristic(flags.command);
        contenders.push_back(
            {name, std::string(external_heuristic_name), heuristic, [heuristic] { warm_up(heuristic); }});
      }
    }
    return contenders;
  }

  Result<> play(Contest& contest, const Context& context, Output& output) {
    FAKENPU_TRY(devices_.apply(generator_.options));
    if (files_.empty() && devices_.bounds) return fail(Status::invalid_input, "--bounds needs a model");
    if (files_.empty()) play_generated(contest, "case", context, output);
    for (const std::string& file : files_) {
      FAKENPU_LET(scenario, load_model_or_scenario(file, devices_));
      if (is_scenario_path(file) || !scenario.devices.empty()) {
        FAKENPU_TRY(play_given(contest, scenario, file));
      } else {
        generator_.options.around = std::move(scenario);
        play_generated(contest, file + ", case", context, output);
      }
    }
    return {};
  }

  static Result<> play_given(Contest& contest, const Scenario& scenario, const std::string& file) {
    const Result<> played = contest.play(scenario, file, never);
    if (played) return {};
    // Devices that take too little are no fault of the file, and nor is a failure that the scenario is about.
    if (played.error().status != Status::unsupported && scenario.expect.status != played.error().status) {
      return fail(played.error().status, "{}: {}", file, played.error().message);
    }
    print_note(fmt::format("skipped {}: {}", file, played.error().message));
    return {};
  }

  void play_generated(Contest& contest, const std::string& label, const Context& context, Output& output) {
    if (!std::exchange(used_seed_, true)) output.print("Comparing with seed {}\n", generator_.seed);
    ProgressLine progress;
    const auto shares = static_cast<double>(std::max<std::size_t>(files_.size(), 1));
    const double deadline = seconds_now() + generator_.seconds().value_or(never) / shares;
    for (std::uint64_t index = 0; index < generator_.cases.value_or(UINT64_MAX) && !is_over(deadline); ++index) {
      const std::string name = fmt::format("{} {}", label, index);
      progress.show(seconds_now(), name);
      const Scenario scenario = generate(generator_.seed, index, generator_.options, context.operators);
      const Result<> played = contest.play(scenario, name, deadline);
      if (!played && first_skip_.empty()) first_skip_ = fmt::format(": {}: {}", name, played.error().message);
    }
  }

  Result<> save_losses(Comparison& comparison) const {
    const auto word = [&](std::size_t player) {
      std::string name = wanted_[player].command.empty() ? wanted_[player].name : fmt::format("external{}", player + 1);
      std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
      return name;
    };
    for (Loss& loss : comparison.losses) {
      const std::string path =
          fmt::format("{}/{}_loses_to_{}_on_{}.yaml", out_, word(loss.loser), word(loss.winner), name_of(loss.metric));
      FAKENPU_TRY(save_scenario(loss.scenario, path));
      loss.path = path;
    }
    return {};
  }

  std::vector<std::string> find_regressions(const Comparison& comparison) const {
    std::vector<std::string> regressions;
    const Standing& baseline = comparison.standings[0];
    if (!threshold_ || !baseline.is_ranked) return regressions;
    for (const Standing& standing : comparison.standings) {
      for (const Metric metric : metrics()) {
        const double own = value_of(metric, standing.total);
        const double base = value_of(metric, baseline.total);
        if (!exceeds(own, base * (1 + *threshold_ / 100))) continue;
        regressions.push_back(fmt::format("{} is {:.2f}% above {} in {}, past the threshold of {:g}%", standing.name,
                                          100 * (own / base - 1), baseline.name, name_of(metric), *threshold_));
      }
    }
    return regressions;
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
  std::string first_skip_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace fakenpu
