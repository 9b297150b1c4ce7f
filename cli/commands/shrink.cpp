#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/commands/commands.h"
#include "cli/findings.h"
#include "cli/flags.h"
#include "cli/input.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/campaign/shrink_isolated.h"
#include "fuzz/test_command/shrink_by_command.h"
#include "fuzz/test_command/test_data.h"
#include "scenarios/format/file.h"
#include "scenarios/format/seeded.h"
#include "scenarios/outputs/outputs.h"
#include "sim/graph/walk.h"
#include "sim/onnx/write/writer.h"
#include "support/text/escape.h"

namespace fakenpu {
namespace {

std::size_t count_nodes(const Scenario& scenario) { return nested_nodes(scenario.model).size(); }

// A saved finding goes on being that finding, even where the scenario breaks more. Known faults come last.
Finding chosen_finding(const Scenario& scenario, const Verdict& verdict, bool report_known_faults) {
  return std::ranges::min(verdict.findings, {}, [&](const Finding& finding) {
    return std::pair(!finding.known_fault.empty() && !report_known_faults,
                     !scenario.finding || finding.property != scenario.finding->property);
  });
}

class ShrinkCommand final : public Command {
 public:
  Usage usage() override {
    Usage usage{
        .name = "shrink",
        .summary = "Find the smallest scenario that fails in the same way",
        .examples = {"shrink failing.yaml --out small", "shrink model.onnx --out small --test-cmd './check.py {}'"},
        .flags = {
            {.name = "FILE", .help = "A scenario, or an ONNX model", .read = into(path_), .required = true},
            {.name = "--out",
             .placeholder = "DIR",
             .help = "Where the result goes",
             .read = into(out_),
             .required = true},
            {"--test-cmd", "CMD",
             "A shell command that exits non-zero while the failure is there. It gets a model in place of {}, or as "
             "its last argument, with input_N.pb beside it",
             into(command_)},
            {"--time", "DURATION", "Stop after this long, with the smallest so far", into(seconds_, read_seconds)}}};
    declare_worker_flags(usage, workers_);
    target_.declare(usage);
    devices_.declare(usage);
    return usage;
  }

  Result<Exit> run(const Context& context, Output& output) override {
    deadline_ = seconds_now() + seconds_;
    FAKENPU_TRY(refuse_idle_flags(context));
    catch_interrupts();
    FAKENPU_LET(scenario, load());
    output.json.set("nodes_before", count_nodes(scenario)).set("findings", Json::array());
    return command_.empty() ? shrink_finding(scenario, context, output) : shrink_test(scenario, context, output);
  }

 private:
  Result<> refuse_idle_flags(const Context& context) const {
    // Without fake devices, bounds only size the seeded inputs of a model.
    if (is_scenario_path(path_) && (!command_.empty() || target_.has_provider())) {
      FAKENPU_TRY(context.refuse_flags({"--bounds"}, "on a scenario with --test-cmd, --ep-lib or --ep"));
    }
    if (command_.empty()) return {};
    return context.refuse_flags(
        {"--target", "--ort-lib", "--optimize", "--ep-lib", "--ep", "--ep-option", "--tolerance", "--known-faults",
         "--heuristic", "--heuristic-cmd", "--device", "--no-host-cpu", "--cpu-devices", "--case-memory",
         "--start-timeout", "--target-cmd", "--python", "--partitioner"},
        "with --test-cmd, which gets only the model and its inputs");
  }

  Result<Scenario> load() const {
    FAKENPU_LET(scenario, load_model_or_scenario(path_, devices_));
    if (is_scenario_path(path_)) return std::move(scenario);
    FAKENPU_LET(folder, read_test_inputs(path_, scenario));
    if (folder) print_note("using the inputs in " + *folder);
    if (std::error_code absent; folder && !command_.empty() && std::filesystem::equivalent(*folder, out_, absent)) {
      return fail(Status::invalid_input, "--out {}: the result would replace the input_N.pb files there", out_);
    }
    if (scenario.runs.empty()) FAKENPU_TRY(seeded_run(scenario.model, scenario.options.bounds));
    return std::move(scenario);
  }

  Result<Exit> shrink_finding(Scenario& scenario, const Context& context, Output& output) const {
    FAKENPU_LET(options, target_.apply(scenario, context));
    options.given_devices = !devices_.devices.empty();
    FAKENPU_TRY(target_.check_heeded(scenario.target));
    const Harness harness{target_.factory(context), context.operators, workers_};
    const Result<Checked> checked = IsolatedChecker(harness).check(scenario, options, deadline_);
    if (!checked && is_over(deadline_)) {
      return fail(Status::timeout,
                  "{}: stopped before it ended even once; if a hang is the failure, give a "
                  "--case-timeout below --time",
                  path_);
    }
    if (!checked) return std::unexpected(checked.error());
    const Verdict& verdict = checked->verdict;
    if (verdict.bad_input) return fail(verdict.bad_input->status, "{}: {}", path_, verdict.bad_input->message);
    if (verdict.skipped) return fail(Status::unsupported, "{} cannot be run: {}", path_, *verdict.skipped);
    if (verdict.untested) return fail(Status::invalid_input, "{} does not fail, but {}", path_, *verdict.untested);
    if (verdict.findings.empty()) {
      output.print("{} does not fail on {}: every check holds, so there is nothing to shrink\n", path_,
                   checked->target);
      if (!verdict.unchecked.empty()) output.print("not checked there: {}\n", fmt::join(verdict.unchecked, ", "));
      output.json.set("unchecked", verdict.unchecked);
      return Exit::held;
    }
    const Finding finding = chosen_finding(scenario, verdict, target_.known_faults);
    ShrunkFinding result = shrink_isolated(scenario, finding, harness, options, deadline_);
    if (!result.recurs) print_note("the failure did not recur, so the scenario is left as it was");
    FAKENPU_LET(saved, save(scenario, result.shrunk, result.finding, context, output));
    output.print("{}", saved.how_to_use);
    return Exit::finding;
  }

  Result<Exit> shrink_test(Scenario& scenario, const Context& context, Output& output) const {
    if (scenario.model_error) return std::unexpected(*scenario.model_error);
    if (scenario.runs.empty()) {
      FAKENPU_LET(run, seeded_run(scenario.model, scenario.options.bounds));
      scenario.runs.push_back(std::move(run));
    }
    FAKENPU_LET(result, shrink_by_command(scenario, command_, context.operators, workers_, deadline_));
    if (!result) {
      output.print("{} does not fail: --test-cmd exits with 0 on it, so there is nothing to shrink\n", path_);
      return Exit::held;
    }
    // A command that is merely broken fails on every model, and only its words tell.
    if (!result->printed.empty()) print_note(fmt::format("On the original, --test-cmd prints:\n{}", result->printed));
    const Finding finding{"test-cmd", result->outcome};
    result->shrunk.scenario.finding = FindingNote{finding.property, finding.message};
    FAKENPU_LET(saved, save(scenario, result->shrunk, finding, context, output));
    const auto write = [&](const std::string& stem) {
      return write_test_case(result->shrunk.scenario, stem + ".onnx");
    };
    FAKENPU_LET(stem, save_test_data(saved.stem, write));
    const std::string model_path = stem + ".onnx";
    output.json.set("model", model_path);
    output.print("model: {}\n", model_path);
    return Exit::finding;
  }

  Result<SavedFiles> save(const Scenario& original, Shrunk& shrunk, const Finding& finding, const Context& context,
                          Output& output) const {
    // The old description was about the original.
    shrunk.scenario.description = "Shrunk from " + std::filesystem::path(path_).filename().string();
    const std::string name = std::filesystem::path(path_).stem().string() + "-shrunk";
    Result<SavedFiles> saved = save_with_reproducer(shrunk.scenario, finding, out_, name, target_, context);
    if (!saved) {
      const std::string text = fmt::format("The result could not be saved. This is its scenario file:\n---\n{}...\n",
                                           to_yaml(shrunk.scenario).value_or(""));
      output.as_json() ? print_note(text) : output.print("{}", text);
      return saved;
    }

    const std::string path = saved->stem + ".yaml";
    const std::size_t nodes = count_nodes(shrunk.scenario);
    const Json summary = to_json(finding).set("nodes", nodes).set("scenario", path);
    output.json.set("findings", Json::array().push(summary)).set("nodes", nodes).set("scenario", path);
    output.json.set("has_original_weights", shrunk.has_original_weights).set("stopped_early", shrunk.stopped_early);

    constexpr std::size_t text_bytes_max = 4000;
    output.print("{}: {}\n", finding.property, finding.message);
    const auto text = shrunk.stopped_early ? std::string() : to_onnx_text(shrunk.scenario.model).value_or("");
    if (!text.empty() && text.size() <= text_bytes_max) output.print("\n{}\n", text);
    output.print("nodes: {} of {}{}\n", nodes, count_nodes(original),
                 shrunk.stopped_early ? " (stopped early: shrink the result to go on)" : "");
    output.print("weights: {}\n",
                 shrunk.has_original_weights ? "original weights remain" : "no original weights remain");
    output.print("scenario: {}\n", path);
    return saved;
  }

  std::string path_;
  std::string out_;
  std::string command_;
  double seconds_ = never;
  double deadline_ = never;
  WorkerOptions workers_;
  TargetFlags target_;
  DeviceFlags devices_;
};

}  // namespace

std::unique_ptr<Command> make_shrink_command() { return std::make_unique<ShrinkCommand>(); }

}  // namespace fakenpu
