#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/guarded.h"
#include "analysis/explain/half_precision.h"
#include "analysis/explain/reports.h"
#include "analysis/explain/wording.h"
#include "cli/commands/commands.h"
#include "cli/input.h"
#include "scenarios/outputs/outputs.h"
#include "sim/base/files.h"
#include "sim/onnx/read/dry_run.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

using explainer::Explanation;

constexpr std::string_view default_device = "nnapi";

bool blames_the_input(Status status) {
  return status == Status::invalid_model || status == Status::invalid_input || status == Status::limit_exceeded;
}

class ExplainCommand final : public Command {
 public:
  Usage usage() override {
    Usage usage{.name = "explain",
                .summary = "Show what runs where, why, and what would improve it",
                .examples = {"explain model.onnx --device nnapi --html plan.html",
                             "explain model.onnx --device qnn-htp --bounds 'x[1,3,224,224]' --max-steps 1"},
                .flags = {{"FILE", "", "A model or a scenario", into(path_), false, true}}};
    devices_.declare(usage);
    target_.declare(usage);
    usage.flags.append_range(std::vector<Flag>{
        {"--max-steps", "N", "Exit 1 if the plan has more steps, counting all devices", into(max_steps_, read_count)},
        {"--min-offload", "PERCENT", "Exit 1 if fewer nodes run on accelerators", into(min_offload_, read_percent)},
        output_flag("--html", OutputKind::html, "Write a page with the partition and the timeline of a run", html_),
        output_flag("--dot", OutputKind::dot, "Write the partition for Graphviz", dot_),
        output_flag("--save-folded", OutputKind::folded_model,
                    "Write the model after folding; as text if FILE ends in txt", folded_),
        output_flag("--save-scenario", OutputKind::saved_scenario, "Write a scenario that expects this placement",
                    saved_scenario_)});
    return usage;
  }

  Result<Exit> run(const Context& context, Output& output) override {
    const DryRunKernels operators(context.operators);  // folding and --html compute in this process
    auto exit =
        explain_file({context.program, context.extensions, operators, context.given_flags}, context.operators, output);
    if (!exit && !explained_) output.json.set("status", name_of(exit.error().status));
    return exit;
  }

 private:
  // `in_worker` has the same kernels without their dry runs.
  Result<Exit> explain_file(const Context& context, const Operators& in_worker, Output& output) {
    FAKENPU_TRY(context.refuse_flags({"--tolerance", "--known-faults"}, "in explain, which judges no results"));
    FAKENPU_LET(scenario, load(context));
    FAKENPU_LET(explanation, explain_on_target(scenario, context));
    if (output.as_json()) output.json = to_json(explanation);
    explained_ = true;
    if (blames_the_input(explanation.status()) && scenario.expect.status != explanation.status()) {
      return fail(explanation.status(), "{}: {}", path_, explanation.error->message);
    }
    output.print("{}", to_text(explanation, path_));
    if (const auto half = explainer::measure_half_precision(scenario, explanation, in_worker)) {
      output.print("{}", to_text(*half));
      output.json.set("half_precision", to_json(*half));
    }
    const bool gates_held = check_gates(explanation, output);
    FAKENPU_TRY(write_files(scenario, explanation, context));
    return !explanation.error && gates_held ? Exit::held : Exit::finding;
  }

  Result<Scenario> load(const Context& context) {
    if (!is_scenario_path(path_) && devices_.devices.empty() && !target_.has_provider()) {
      print_note(fmt::format("no --device given, so using {}; `devices` lists the others", default_device));
      devices_.devices.emplace_back(default_device);
    }
    FAKENPU_LET(scenario, load_model_or_scenario(path_, devices_));
    FAKENPU_TRY(target_.apply(scenario, context));
    FAKENPU_TRY(target_.check_heeded(scenario.target));
    if (target_.has_provider()) scenario.devices.clear();
    return std::move(scenario);
  }

  Result<Explanation> explain_on_target(Scenario& scenario, const Context& context) const {
    FAKENPU_LET(heuristic, target_.heuristic.find(scenario.heuristic, context));
    const Extensions& own = context.extensions;
    return explainer::explain_guarded(
        scenario, heuristic, {target_.factory(context), context.operators, {.jobs = 1}},
        {.own_heuristic = std::ranges::contains(own.heuristics, scenario.heuristic, &NamedHeuristic::name),
         .own_target = static_cast<bool>(own.make_target),
         .timelines = !html_.empty() || !saved_scenario_.empty()});
  }

  bool check_gates(const Explanation& explanation, Output& output) const {
    std::vector<std::string> missed;
    if (max_steps_ && explanation.steps.size() > *max_steps_) {
      missed.push_back(
          fmt::format("--max-steps {}: the plan has {}", *max_steps_, counted(explanation.steps.size(), "step")));
    }
    if (min_offload_ && explanation.offload_percent() < *min_offload_) {
      missed.push_back(fmt::format("--min-offload {}: {} of the nodes are offloaded", *min_offload_,
                                   explainer::percent_text(explanation.offload_percent())));
    }
    for (const std::string& gate : missed) output.print("{}missed {}\n", &gate == missed.data() ? "\n" : "", gate);
    output.json.set("missed", missed);
    return missed.empty();
  }

  Result<> write_files(const Scenario& scenario, const Explanation& explanation, const Context& context) const {
    if (!saved_scenario_.empty())
      FAKENPU_TRY(write_saved_scenario(to_record(scenario, explanation), path_, saved_scenario_));
    if (!html_.empty())
      FAKENPU_TRY(write_file(html_, to_html(explanation, scenario, path_.substr(path_.rfind('/') + 1))));
    if (!dot_.empty()) FAKENPU_TRY(write_file(dot_, to_dot(explanation)));
    if (folded_.empty()) return {};
    if (explanation.planning->claims.answers.empty())
      return std::unexpected(explanation.planning->error.value_or(Error()));
    FAKENPU_LET(model, folded_model(scenario.model, explanation.planning->program, context.operators));
    return write_folded_model(model, folded_);
  }

  Scenario to_record(const Scenario& scenario, const Explanation& explanation) const {
    Scenario record = with_expectations(scenario, explanation);
    if (record.description.empty()) record.description = "The placement of " + path_.substr(path_.rfind('/') + 1);
    // How a run ends was written for the file's own devices and options.
    const bool is_changed = !devices_.devices.empty() || devices_.bounds || devices_.no_host_cpu ||
                            devices_.cpu_devices || target_.kind || !target_.command.empty() || target_.has_provider();
    // Replay fails a run that does not succeed, unless the file says how it ends. The last timelines are of the runs.
    const auto& timelines = explanation.timelines;
    for (std::size_t i = record.runs.size(), last = timelines.size(); i-- > 0 && last-- > 0;) {
      RunExpectation& expect = record.runs[i].expect;
      if (is_changed) expect = {};
      if (!timelines[last].error || expect != RunExpectation()) continue;
      expect.status = timelines[last].error->status;
      print_note(fmt::format("run {} ends with {}, and {} expects that: {}", i + 1, name_of(*expect.status),
                             saved_scenario_, timelines[last].error->message));
    }
    return record;
  }

  std::string path_;
  DeviceFlags devices_;
  TargetFlags target_;
  std::optional<std::uint64_t> max_steps_;
  std::optional<double> min_offload_;
  std::string html_;
  std::string dot_;
  std::string folded_;
  std::string saved_scenario_;
  bool explained_ = false;
};

}  // namespace

std::unique_ptr<Command> make_explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace fakenpu
