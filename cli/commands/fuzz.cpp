#include <fmt/format.h>

#include "cli/campaign_report.h"
#include "cli/commands/commands.h"
#include "cli/drawing.h"
#include "cli/input.h"
#include "cli/report/progress.h"
#include "fuzz/campaign/faults_gone.h"
#include "fuzz/campaign/model_trial.h"
#include "sim/base/files.h"
#include "sim/ops/result_cache.h"
#include "support/process/clock.h"

namespace fakenpu {
namespace {

Result<Shard> read_shard(std::string_view text) {
  constexpr std::uint64_t shards_max = std::uint64_t{1} << 40;
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return fail(Status::invalid_input, "expected I/N, as in 0/4");
  FAKENPU_LET(index, read_integer(text.substr(0, slash), 0, shards_max));
  FAKENPU_LET(count, read_integer(text.substr(slash + 1), 0, shards_max));
  if (index >= count) return fail(Status::invalid_input, "I counts from 0, so it must be less than N");
  return Shard{index, count};
}

class FuzzCommand final : public Command {
 public:
  Usage usage() override {
    Usage usage{.name = "fuzz",
                .summary = "Check the properties on random scenarios, and shrink what fails",
                .examples = {"fuzz --time 1m", "fuzz --heuristic-cmd 'python3 mine.py' --fail-fast",
                             "fuzz --model net.onnx --bounds 'x[1..8,3,224,224]'",
                             "fuzz --target ort --seed 7 --cases 100000 --shard 0/4"}};
    generator_.declare(usage);
    usage.flags.append_range(std::vector<Flag>{
        {"--shard", "I/N", "Only every Nth case, from case I; I counts from 0", into(options_.shard, read_shard)},
        {"--fail-fast", "", "Stop at the first finding", into(options_.fail_fast)},
        {"--marks", "", "Print how many cases reached each coverage mark", into(shows_marks_)},
        {"--model", "FILE", "Keep to this model, or to that of this scenario", into(model_)},
        {"--out", "DIR", "Where shrunk findings go (default: findings)", into(out_)},
        output_flag("--junit", OutputKind::junit, "Write a JUnit report", junit_)});
    drawing_.declare(usage);
    devices_.declare(usage);
    target_.declare(usage);
    declare_worker_flags(usage, workers_);
    return usage;
  }

  Result<Exit> run(const Context& given, Output& output) override {
    catch_interrupts();
    FAKENPU_TRY(complete_options(given));
    const Context context{given.program, given.extensions, cache_ ? *cache_ : given.operators, given.given_flags};
    const Harness harness{target_.factory(context), context.operators, workers_};
    output.print("Fuzzing with seed {}\n\n", options_.seed);
    FAKENPU_LET(tally, search_and_save(harness, context, output));

    CampaignReport report{options_, tally, saved_};
    if (!target_.has_provider()) report.faults_gone = faults_gone(options_.generator.target, tally, harness);
    output.print("{}", report.text(shows_marks_));
    output.json = report.json();
    if (!junit_.empty()) FAKENPU_TRY(write_file(junit_, report.junit()));
    if (drawing_.wanted()) FAKENPU_TRY(draw_first(tally, context));
    if (!tally.discoveries.empty()) return Exit::finding;
    std::optional<std::string> why = why_nothing_was_tested(options_, tally);
    if (!why) return Exit::held;
    if (!model_.empty() && tally.shows_offload && tally.offloaded == 0 && tally.compared > 0) {
      *why += "; `explain`, with the same model and devices, says why each node is refused";
    } else if (!obstacles_.empty()) {
      *why += "; " + obstacles_.front();
    }
    return fail(Status::invalid_input, "{}", *why);
  }

 private:
  Result<> complete_options(const Context& context) {
    options_.seed = generator_.seed;
    options_.cases = generator_.cases;
    options_.seconds = generator_.seconds();
    options_.known_faults = target_.known_faults;
    GeneratorOptions& generator = options_.generator = generator_.options;
    FAKENPU_TRY(devices_.apply(generator));

    FAKENPU_LET(kind, target_.target_for(TargetKind::native, context));
    FAKENPU_LET(heuristic, target_.heuristic.chosen(context));
    generator.target = kind;
    generator.optimize = target_.optimize;
    generator.heuristic = heuristic;
    const std::vector<NamedHeuristic>& own = context.extensions.heuristics;
    if (!heuristic && !own.empty()) generator.heuristic = own.front().name;
    FAKENPU_TRY(target_.check_heeded(kind));

    if (model_.empty()) {
      if (devices_.bounds) return fail(Status::invalid_input, "--bounds needs --model");
      return {};
    }
    if (generator.nodes || !generator.ops.empty()) {
      return fail(Status::invalid_input, "{} and --model exclude each other", generator.nodes ? "--nodes" : "--ops");
    }
    FAKENPU_LET(around, load_model_or_scenario(model_, devices_));
    // Other targets compute with kernels of their own, so a cache would spare them nothing.
    const std::size_t cache_bytes = kind == TargetKind::native ? result_cache_bytes(workers_) : 0;
    auto tried = try_model(around, context.operators, workers_, cache_bytes);
    if (!tried) return fail(tried.error().status, "{}: {}", model_, tried.error().message);
    obstacles_ = std::move(tried->obstacles);
    for (const std::string& warning : tried->warnings) print_warning(warning);
    for (const std::string& note : tried->notes) print_note(note);
    if (cache_bytes > 0) cache_ = make_result_cache(context.operators, around.model, cache_bytes);
    generator.input_rules = std::move(tried->rules);
    generator.around = std::move(around);
    return {};
  }

  Result<Tally> search_and_save(const Harness& harness, const Context& context, Output& output) {
    ProgressLine progress;
    const auto on_progress = [&](const Tally& tally) { progress.show(tally.seconds, describe_progress(tally)); };
    const auto on_discovery = [&](const Tally& /*tally*/, const Discovery& discovery) {
      progress.clear();
      saved_.push_back(discovery.scenario ? save_finding(*discovery.scenario, discovery.finding, out_, target_, context)
                                          : how_to_repeat(discovery.index));
      output.print("{}\n", describe_discovery(discovery, saved_.back()));
    };
    return run_campaign(options_, harness, {on_progress, on_discovery});
  }

  Result<> draw_first(const Tally& tally, const Context& context) const {
    for (const Discovery& discovery : tally.discoveries) {
      if (discovery.scenario)
        return drawing_.write(*discovery.scenario, discovery.scenario->description, target_, context);
    }
    print_note("there is no finding to draw");
    return {};
  }

  SavedFinding how_to_repeat(std::uint64_t index) const {
    return {.text = fmt::format("  It has no scenario. To repeat it, use --seed {} --cases {} --shard {}/{}\n",
                                options_.seed, index + 1, index, index + 1)};
  }

  GeneratorFlags generator_;
  DrawingFlags drawing_;
  DeviceFlags devices_;
  TargetFlags target_;
  WorkerOptions workers_;
  CampaignOptions options_;
  std::string model_;
  std::string out_ = "findings";
  std::string junit_;
  bool shows_marks_ = false;
  std::vector<std::string> obstacles_;  // of --model
  std::unique_ptr<Operators> cache_;    // likewise
  std::vector<SavedFinding> saved_;
};

}  // namespace

std::unique_ptr<Command> make_fuzz_command() { return std::make_unique<FuzzCommand>(); }

}  // namespace fakenpu
