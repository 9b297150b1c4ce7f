#include "fuzz/targets/command/command_target.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fuzz/reference/reference.h"
#include "fuzz/targets/command/handshake.h"
#include "fuzz/targets/command/reply.h"
#include "fuzz/targets/command/request.h"
#include "fuzz/targets/command/step_rules.h"
#include "sim/base/fail.h"
#include "support/process/clock.h"
#include "support/process/dialogue.h"
#include "support/process/worker.h"

namespace fakenpu {
namespace {

constexpr std::size_t mebibyte = 1 << 20;

bool has_host_only_value(const AdapterRequest& request) {
  const auto is_declared_so = [](const Value& value) {
    return is_host_only(value.dtype) || is_host_only(value.initializer.dtype());
  };
  return std::ranges::any_of(request.model.values, is_declared_so) ||
         std::ranges::any_of(request.program.facts, is_host_only, &Facts::dtype);
}

class CommandTarget final : public Target, public ListsFaults {
 public:
  CommandTarget(const std::string& command, const Operators& operators) : program_(command), operators_(operators) {}

  Result<> start(const TargetOptions& options) {
    const double began = seconds_now();
    FAKENPU_LET(handshake, greet());
    seconds_to_start_ = seconds_now() - began;
    handshake_ = std::move(handshake);
    if (options.optimize && !traits().optimises)
      return fail(Status::invalid_input, "--optimize: {} has no optimiser", name());
    if (options.partitioner.empty()) return {};
    std::vector<std::string>& partitioners = handshake_.traits.partitioners;
    if (!std::ranges::contains(partitioners, options.partitioner)) {
      return fail(Status::invalid_input, "--partitioner {}: {} has {}", options.partitioner, name(),
                  partitioners.empty() ? "no choice of them" : fmt::format("only {}", fmt::join(partitioners, ", ")));
    }
    partitioners = {options.partitioner};
    return {};
  }

  std::string name() const override { return handshake_.name; }
  const Traits& traits() const override { return handshake_.traits; }
  const FaultList& fault_list() const override { return handshake_.known_faults; }
  std::string kind_of_failure(const Error& error) const override { return rule_of(error); }
  Observation observe(const Scenario& scenario) override { return observe_with(scenario, {}); }

  Observation observe_with(const Scenario& scenario, const Experiment& experiment) override {
    if (const auto lack = experiment.without_devices ? std::nullopt : lack_for_devices(scenario))
      return {.skipped = name() + " has " + *lack};
    const Result<AdapterRequest> request = make_request(scenario, experiment, handshake_, operators_);
    if (!request) return {.prepare_error = request.error()};
    if (has_host_only_value(*request)) return {.skipped = "an adapter gets no strings or containers"};
    if (!program_.has_started()) {
      // An experiment may follow a crash within one case, and a slow start is no hang.
      process::extend_case(2 * seconds_to_start_);
      if (const auto again = greet(); !again) return failed("no-crash", "restart", again.error().message);
    }

    using enum process::Outcome;
    const process::Answer answer = program_.ask(request->line, reply_bytes_max(scenario));
    if (answer.outcome == ended) return give_up("no-crash", answer.trouble, answer.trouble);
    if (answer.outcome == too_long) return give_up("valid-observation", "reply too long", answer.trouble);
    Result<Observation> seen = read_observation(answer.text, scenario, *request, traits());
    if (!seen) return give_up("valid-observation", "reply", bad_reply("reply", seen.error(), answer));
    if (answer.outcome == extra_output) return give_up("valid-observation", "reply", answer.trouble);
    if (!takes_claims() || seen->skipped || seen->prepare_error) return std::move(*seen);
    if (const auto device = device_against_its_rules(seen->steps, scenario, *request)) {
      return {.skipped =
                  fmt::format("{} has no rules about whole steps, and does not show steps that meet those of \"{}\"",
                              name(), *device)};
    }
    return std::move(*seen);
  }

 private:
  Result<Handshake> greet() {
    const process::Answer answer = program_.ask(greeting(), 4 * mebibyte, {}, process::Banner::skipped);
    std::string trouble = answer.trouble;
    if (answer.outcome == process::Outcome::ended && !answer.text.empty())
      trouble += ", and printed: " + process::excerpt(answer.text);
    if (answer.outcome == process::Outcome::answered || answer.outcome == process::Outcome::extra_output) {
      Result<Handshake> handshake = read_handshake(answer.text);
      if (handshake && trouble.empty()) return handshake;
      if (!handshake) trouble = bad_reply("handshake", handshake.error(), answer);
    }
    return fail(Status::invalid_input, "{}", program_.abandon("the adapter did not start: it " + trouble));
  }

  bool takes_claims() const { return traits().fake_devices == Support::unstated; }

  // Claims tell a runtime only where nodes may go. Precision has no say in that, so a plan alone can do without it.
  std::optional<std::string> lack_for_devices(const Scenario& scenario) const {
    if (!takes_claims()) return std::nullopt;
    for (const Profile& device : scenario.devices) {
      if (!device.faults.empty()) return "no fake devices to inject faults into";
      if (device.precision == DType::float16 && !scenario.runs.empty()) return "no devices with `precision: float16`";
    }
    return std::nullopt;
  }

  // As for a heuristic, with room for the right outputs and for a log.
  std::size_t reply_bytes_max(const Scenario& scenario) const {
    std::size_t bytes = 4 * mebibyte + 256 * scenario.model.nodes.size();
    if (traits().fake_devices == Support::yes) bytes += 64 * mebibyte;
    for (const Run& run : scenario.runs) {
      const Reference reference = run_reference(scenario.model, run.inputs, scenario.options, operators_);
      if (reference.misfit) continue;
      for (const ValueId output : scenario.model.main().outputs) bytes += 2 * reference.values[output].bytes().size();
    }
    return bytes;
  }

  static std::string bad_reply(std::string_view what, const Error& error, const process::Answer& answer) {
    return fmt::format("gave a bad {}: {}: {}", what, error.message, process::excerpt(answer.text));
  }

  Observation give_up(const char* property, const std::string& rule, const std::string& what) {
    return failed(property, rule, program_.abandon("the adapter " + what));
  }

  static Observation failed(const char* property, const std::string& rule, const std::string& message) {
    return {.prepare_error = Error{Status::device_failed, message}, .findings = {{property, message, rule}}};
  }

  process::Dialogue program_;
  const Operators& operators_;
  Handshake handshake_;
  double seconds_to_start_ = 0;
};

}  // namespace

Result<std::unique_ptr<Target>> make_command_target(const std::string& command, const TargetOptions& options,
                                                    const Operators& operators) {
  auto target = std::make_unique<CommandTarget>(command, operators);
  FAKENPU_TRY(target->start(options));
  return target;
}

}  // namespace fakenpu
