#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/explain/gates.h"
#include "analysis/explain/guarded.h"
#include "analysis/explain/half_precision.h"
#include "analysis/explain/reports.h"
#include "analysis/explain/table.h"
#include "analysis/explain/wording.h"
#include "analysis/rewrite/sizes.h"
#include "cli/commands/commands.h"
#include "cli/input.h"
#include "scenarios/outputs/outputs.h"
#include "sim/base/files.h"
#include "sim/onnx/read/dry_run.h"
#include "sim/passes/inputs.h"
#include "support/text/escape.h"

namespace fakenpu {
namespace {

using explainer::Explanation;

constexpr std::string_view default_device = "nnapi";

bool blames_the_input(Status status) {
  return status == Status::invalid_model || status == Status::invalid_input || status == Status::limit_exceeded;
}

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

int steps_moved(const Trace& trace) {
  std::set<StepId> moved;
  for (const Event& event : trace) {
    if (event.kind == EventKind::fallback) moved.insert(event.step);
  }
  return static_cast<int>(moved.size());
}

class ExplainCommand final : public Command {
 public:
  Usage usage() override {
    Usage usage{.name = "explain",
                .summary = "Show what runs where, why, and what would improve it",
                .examples = {"explain model.onnx --device nnapi --html plan.html --save-fixed fixed.onnx",
                             "explain bert.onnx --device qnn-htp --bounds batch=1,seq=128 --min-offload-work 90",
                             "explain a.onnx b.onnx --device nnapi --device coreml"},
                .flags = {{"FILE", "", "A model or a scenario; several give a table", into(paths_), true, true}}};
    devices_.declare(usage);
    target_.declare(usage);
    usage.flags.append_range(std::vector<Flag>{
        {"--as-written", "", "Plan the model's own graph, and not the one that ONNX Runtime shows a provider",
         into(as_written_)},
        {"--table", "", "A row for each FILE on each --device alone", into(table_)},
        {"--no-fixes", "", "Look for no fixes, which takes runs of the model", into(no_fixes_)},
        {"--max-steps", "N", "Exit 1 if the plan has more steps, counting all devices",
         into(gates_.max_steps, read_count)},
        {"--min-offload", "PERCENT", "Exit 1 if fewer nodes run on accelerators",
         into(gates_.min_offload, read_percent)},
        {"--min-offload-work", "PERCENT", "Exit 1 if less of the arithmetic does",
         into(gates_.min_offload_work, read_percent)},
        output_flag("--html", OutputKind::html, "Write a page with the partition and the timeline of a run", html_),
        output_flag("--dot", OutputKind::dot, "Write the partition for Graphviz", dot_),
        output_flag("--save-fixed", OutputKind::fixed_model,
                    "Write the model with the best fix to it applied; as text if FILE ends in txt", fixed_),
        output_flag("--save-folded", OutputKind::folded_model,
                    "Write the model after folding; as text if FILE ends in txt", folded_),
        output_flag("--save-scenario", OutputKind::saved_scenario, "Write a scenario that expects this placement",
                    saved_scenario_)});
    return usage;
  }

  Result<Exit> run(const Context& context, Output& output) override {
    kernels_ = &context.operators;
    const DryRunKernels operators(context.operators);  // folding and --html compute in this process
    auto exit = explain_files({context.program, context.extensions, operators, context.given_flags}, output);
    if (!exit && !explained_) output.json.set("status", name_of(exit.error().status));
    return exit;
  }

 private:
  Result<Exit> explain_files(const Context& context, Output& output) {
    FAKENPU_TRY(context.refuse_flags({"--tolerance", "--known-faults"}, "in explain, which judges no results"));
    FAKENPU_TRY(devices_.refuse_corruption("explain"));
    if (as_written_) FAKENPU_TRY(context.refuse_flags({"--optimize"}, "with --as-written"));
    if (no_fixes_) FAKENPU_TRY(context.refuse_flags({"--save-fixed"}, "with --no-fixes"));
    if (devices_.devices.empty() && !target_.has_provider() && !std::ranges::all_of(paths_, is_scenario_path))
      print_note(fmt::format("no --device given, so using {}; `devices` lists the others", default_device));
    return table_ || paths_.size() > 1 ? tabulate(context, output) : explain_file(paths_[0], context, output);
  }

  Result<Exit> explain_file(const std::string& path, const Context& context, Output& output) {
    FAKENPU_LET(scenario, load(path, devices_, context));
    const bool timelines = !html_.empty() || !saved_scenario_.empty();
    FAKENPU_LET(explanation, explain_on_target(scenario, context,
                                               {.timelines = timelines,
                                                .onnx_runtime = runtime_for(path, scenario),
                                                .fixes = !no_fixes_,
                                                .kernels = kernels_}));
    if (output.as_json()) output.json = to_json(explanation);
    explained_ = true;
    if (is_bad_input(explanation, scenario))
      return fail(explanation.status(), "{}: {}", path, explanation.error->message);
    output.print("{}", to_text(explanation, path));
    const Scenario& planned = explanation.shown ? *explanation.shown : scenario;
    if (const auto half = explainer::measure_half_precision(planned, explanation, *kernels_)) {
      output.print("{}", to_text(*half));
      output.json.set("half_precision", to_json(*half));
    }
    const std::vector<std::string> missed = missed_gates(gates_, explanation);
    for (const std::string& gate : missed) output.print("{}missed {}\n", &gate == missed.data() ? "\n" : "", gate);
    output.json.set("missed", missed);
    FAKENPU_TRY(write_files(path, scenario, explanation, context));
    return !explanation.error && missed.empty() ? Exit::held : Exit::finding;
  }

  // Every file gets its rows, whatever is wrong with another.
  Result<Exit> tabulate(const Context& context, Output& output) {
    FAKENPU_TRY(context.refuse_flags({"--dot", "--save-fixed", "--save-folded", "--save-scenario"}, "on a table"));
    FAKENPU_LET(bounds, parse_bounds(devices_.bounds.value_or("")));
    Bounds unused = bounds;
    std::vector<explainer::Row> rows;
    Exit exit = Exit::held;
    for (const std::string& path : paths_) {
      DeviceFlags flags = devices_;
      flags.bounds.reset();
      const Result<Scenario> scenario = load(path, flags, context);
      if (scenario && devices_.bounds) {
        const Bounds own = bounds_that_apply(scenario->model, bounds);
        std::erase_if(unused, [&](const InputBounds& entry) { return std::ranges::contains(own, entry); });
        if (!own.empty()) flags.bounds = to_string(own);
      }
      for (std::size_t i = 0; i < std::max<std::size_t>(devices_.devices.size(), 1); ++i) {
        if (!devices_.devices.empty()) flags.devices = {devices_.devices[i]};
        exit = std::max(exit, add_row(path, scenario, flags, context, rows));
      }
    }
    if (!unused.empty() && exit != Exit::bad_input) {
      return fail(Status::invalid_input, "--bounds: no model has an input or a dimension \"{}\"", unused[0].name);
    }
    output.json = explainer::to_json(rows);
    explained_ = true;
    output.print("{}", explainer::to_text(rows));
    if (!html_.empty()) FAKENPU_TRY(write_file(html_, explainer::to_html(rows)));
    return exit;
  }

  Exit add_row(const std::string& path, Result<Scenario> scenario, const DeviceFlags& flags, const Context& context,
               std::vector<explainer::Row>& rows) const {
    const auto explain = [&]() -> Result<Explanation> {
      if (!scenario) return std::unexpected(scenario.error());
      FAKENPU_TRY(flags.apply(*scenario));
      return explain_on_target(
          *scenario, context,
          {.timelines = false, .onnx_runtime = runtime_for(path, *scenario), .fixes = false, .runs = false});
    };
    Result<Explanation> explanation = explain();
    const bool is_bad = !explanation || is_bad_input(*explanation, *scenario);
    if (!explanation) explanation = Explanation{.error = explanation.error()};
    std::string devices = target_.provider_name();
    for (const Profile& device : scenario ? scenario->devices : flags.profiles().value_or(std::vector<Profile>()))
      devices += (devices.empty() ? "" : "+") + device.name;
    rows.push_back(make_row(path, devices, *explanation,
                            is_bad ? std::vector<std::string>() : missed_gates(gates_, *explanation)));
    return is_bad ? Exit::bad_input : explanation->error || !rows.back().missed.empty() ? Exit::finding : Exit::held;
  }

  static bool is_bad_input(const Explanation& explanation, const Scenario& scenario) {
    return blames_the_input(explanation.status()) && scenario.expect.status != explanation.status();
  }

  Result<Scenario> load(const std::string& path, DeviceFlags flags, const Context& context) const {
    if (!is_scenario_path(path) && flags.devices.empty() && !target_.has_provider())
      flags.devices.emplace_back(default_device);
    FAKENPU_LET(scenario, load_model_or_scenario(path, flags));
    FAKENPU_TRY(target_.apply(scenario, context));
    FAKENPU_TRY(target_.check_heeded(scenario.target));
    if (target_.has_provider()) scenario.devices.clear();
    if (as_written_) scenario.optimize = false;
    return std::move(scenario);
  }

  // A scenario for our own runtime is explained as `replay` runs it.
  std::optional<std::string> runtime_for(const std::string& path, const Scenario& scenario) const {
    const bool stands_for_provider =
        scenario.target == TargetKind::native && !is_scenario_path(path) &&
        std::ranges::contains(scenario.devices, HostRuntime::onnxruntime, &Profile::runtime);
    if (scenario.target != TargetKind::ort && (as_written_ || !stands_for_provider)) return std::nullopt;
    return target_.runtime_library;
  }

  Result<Explanation> explain_on_target(Scenario& scenario, const Context& context,
                                        const explainer::ExplainOptions& options) const {
    FAKENPU_LET(heuristic, target_.heuristic.find(scenario.heuristic, context));
    const Extensions& own = context.extensions;
    return explainer::explain_guarded(
        scenario, heuristic, {target_.factory(context), context.operators, {.jobs = 1}},
        {.own_heuristic = std::ranges::contains(own.heuristics, scenario.heuristic, &NamedHeuristic::name),
         .own_target = static_cast<bool>(own.make_target),
         .explain = options});
  }

  Result<> write_files(const std::string& path, const Scenario& scenario, const Explanation& explanation,
                       const Context& context) const {
    if (!saved_scenario_.empty()) FAKENPU_TRY(save_record(path, scenario, explanation, context));
    if (!html_.empty()) FAKENPU_TRY(write_file(html_, to_html(explanation, scenario, file_name(path))));
    if (!dot_.empty()) FAKENPU_TRY(write_file(dot_, to_dot(explanation)));
    if (folded_.empty() && fixed_.empty()) return {};
    if (!explanation.written) return std::unexpected(explanation.planning->error.value_or(Error()));
    if (!fixed_.empty()) FAKENPU_TRY(save_fixed(path, scenario, explanation));
    if (folded_.empty()) return {};
    FAKENPU_LET(model, folded_model(scenario.model, *explanation.written, context.operators));
    return write_folded_model(model, folded_);
  }

  Result<> save_fixed(const std::string& path, const Scenario& scenario, const Explanation& explanation) const {
    const auto fix = std::ranges::find_if(explanation.fixes, &Explanation::Fix::can_be_saved);
    if (fix == explanation.fixes.end()) {
      FAKENPU_TRY(write_fixed_model(scenario.model, rewrite::with_fixed_sizes(scenario).model, path, fixed_));
      print_note(fmt::format("no fix to the model keeps its outputs and helps, so {} has the same nodes", fixed_));
      return {};
    }
    FAKENPU_TRY(write_fixed_model(scenario.model, *fix->model, path, fixed_));
    print_note(fmt::format("{} has this fix: {}", fixed_, fix->change));
    if (fix->bounds.contains(".."))
      print_note("a model cannot hold ranges, so it still needs --bounds " + shell_word(fix->bounds));
    if (!fix->is_verified) print_warning(fmt::format("{} is not verified: {}", fixed_, fix->check));
    return {};
  }

  // `replay` hands the model to its target as it is written.
  Result<> save_record(const std::string& path, Scenario scenario, const Explanation& explanation,
                       const Context& context) const {
    if (!explanation.shown) return write_saved_scenario(to_record(path, scenario, explanation), path, saved_scenario_);
    FAKENPU_LET(replayed, explain_on_target(scenario, context, {.fixes = false}));
    if (replayed.steps.size() != explanation.steps.size()) {
      print_note(fmt::format("{} expects {}, since replay takes the model as it is written", saved_scenario_,
                             counted(replayed.steps.size(), "step")));
    }
    return write_saved_scenario(to_record(path, scenario, replayed), path, saved_scenario_);
  }

  Scenario to_record(const std::string& path, const Scenario& scenario, const Explanation& explanation) const {
    Scenario record = with_expectations(scenario, explanation);
    if (record.description.empty()) record.description = "The placement of " + file_name(path);
    // How a run ends was written for the file's own devices and options.
    const bool is_changed = !devices_.devices.empty() || devices_.bounds || devices_.no_host_cpu ||
                            devices_.cpu_devices || target_.kind || !target_.command.empty() || target_.has_provider();
    // Replay fails a run that does not succeed, unless the file says how it ends. The last timelines are of the runs.
    const auto& timelines = explanation.timelines;
    const bool has_faults = std::ranges::any_of(record.devices, [](const Profile& one) { return !one.faults.empty(); });
    for (std::size_t i = record.runs.size(), last = timelines.size(); i-- > 0 && last-- > 0;) {
      RunExpectation& expect = record.runs[i].expect;
      if (is_changed) expect = {};
      // This tells `replay` that a fault which did not fire here is not meant to.
      if (has_faults && !timelines[last].error && !expect.fallbacks)
        expect.fallbacks = steps_moved(timelines[last].trace);
      if (!timelines[last].error || expect != RunExpectation()) continue;
      expect.status = timelines[last].error->status;
      print_note(fmt::format("run {} ends with {}, and {} expects that: {}", i + 1, name_of(*expect.status),
                             saved_scenario_, timelines[last].error->message));
    }
    return record;
  }

  std::vector<std::string> paths_;
  DeviceFlags devices_;
  TargetFlags target_;
  bool as_written_ = false;
  bool table_ = false;
  bool no_fixes_ = false;
  explainer::Gates gates_;
  std::string html_;
  std::string dot_;
  std::string fixed_;
  std::string folded_;
  std::string saved_scenario_;
  const Operators* kernels_ = nullptr;  // without their dry runs, for workers
  bool explained_ = false;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace fakenpu
