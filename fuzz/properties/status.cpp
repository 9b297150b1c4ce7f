#include "fuzz/properties/excuses.h"
#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"
#include "sim/base/id_table.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

bool contains(const StatusSet& set, Status status) { return set.test(static_cast<std::size_t>(status)); }

// For a target that keeps no records: whether anything in the scenario could make it fail.
bool invites_failure(const Scenario& scenario) {
  const auto may_fail = [](const Profile& device) {
    return !device.faults.empty() || device.max_dim || !device.empty_tensors;
  };
  return !scenario.options.host_cpu || scenario.options.max_tensor_bytes < limits::tensor_bytes ||
         std::ranges::any_of(scenario.devices, may_fail);
}

bool has_unclaimed_node(const Records& records) {
  const auto is_unclaimed = [&](std::span<const NodeId> nodes) { return !records.best_claimant(nodes); };
  const Model& model = records.program.model;
  return std::ranges::any_of(records.program.quantised_groups, is_unclaimed) ||
         std::ranges::any_of(nested_nodes(model), [&](NodeId node) {
           return !model.nodes[node].is_control_flow() && is_unclaimed({&node, 1});
         });
}

Judgement audit_prepare(const Evidence& evidence) {
  const std::optional<Error>& error = evidence.observation.prepare_error;
  // `check` reports a scenario that is itself at fault, and `valid-plan` a bad grouping.
  if (!error || blames_the_scenario(evidence) || error->status == Status::invalid_plan) return std::nullopt;
  bool has_cause = invites_failure(evidence.scenario);
  if (evidence.records) {
    has_cause = error->status == Status::unsupported ? has_unclaimed_node(*evidence.records)
                                                     : contains(Excuses(evidence).unrecoverable(), error->status);
  }
  if (has_cause) return std::nullopt;
  return broken("prepare: " + std::string(name_of(error->status)),
                "prepare fails without cause, or could have recovered: {}", describe(error));
}

const std::string* short_buffer(const Evidence& evidence, std::size_t run) {
  const Model& model = evidence.scenario.model;
  const Reference& reference = evidence.truths[run].reference;
  for (const auto& [name, capacity] : evidence.scenario.runs[run].output_capacity) {
    for (const ValueId output : model.main().outputs) {
      if (model.values[output].name == name && reference.values[output].bytes().size() > capacity) return &name;
    }
  }
  return nullptr;
}

bool has_tensor_past(const Reference& reference, std::size_t bytes_max) {
  const auto is_past = [&](const Tensor& tensor) { return tensor.bytes().size() > bytes_max; };
  return std::ranges::any_of(reference.values, is_past) ||
         std::ranges::any_of(reference.earlier_values, [&](const auto& earlier) { return is_past(earlier.second); });
}

bool failure_has_cause(const Evidence& evidence, std::size_t run, Status status) {
  const Truth& truth = evidence.truths[run];
  const Reference& reference = truth.reference;
  const bool is_uncertain = !reference.failures.empty() || std::ranges::contains(reference.random, true);
  if (!evidence.records)
    return is_uncertain || invites_failure(evidence.scenario) || short_buffer(evidence, run) != nullptr;

  if (status == Status::output_too_small) return is_uncertain || short_buffer(evidence, run) != nullptr;
  // One failing node hides from the reference what fails after it, so any failure of the model may come first.
  const bool is_the_models = status == Status::invalid_input || status == Status::timeout ||
                             status == Status::limit_exceeded || status == Status::unsupported ||
                             (status == Status::invalid_model && truth.goes_to_host);
  if (is_the_models && !reference.failures.empty()) return true;
  if (status == Status::limit_exceeded) return has_tensor_past(reference, evidence.scenario.options.max_tensor_bytes);
  // Planning afresh also looks at branches that this run does not take.
  if (truth.goes_to_host) return status == Status::invalid_model && evidence.scenario.model.graphs.size() > 1;
  return contains(Excuses(evidence, run).unrecoverable(), status);
}

Judgement audit_success(const Evidence& evidence, std::size_t run) {
  const Truth& truth = evidence.truths[run];
  if (const std::string* name = short_buffer(evidence, run)) {
    return broken("short buffer accepted", "run {} is ok, though the buffer for \"{}\" is too small", run + 1, *name);
  }
  if (!evidence.records || !truth.runs_as_planned()) return std::nullopt;
  const Records& records = *evidence.records;

  for (const Reference::Failure& failure : truth.reference.failures) {
    const auto runs_it = [&](const Step& step) { return std::ranges::contains(step.nodes, failure.node); };
    if (failure.error.status != Status::timeout && std::ranges::any_of(records.plan.steps, runs_it)) {
      return broken("model failure ignored", "run {} is ok, though {} fails: {}", run + 1,
                    describe(evidence.scenario.model, failure.node), failure.error.message);
    }
  }
  // A call that did not do its work must be followed by another for the same step.
  const std::span<const Call> calls = records.run_calls(run);
  for (const Call& call : calls) {
    if (call.status == DriverStatus::ok && call.fault != FaultKind::bad_reply) continue;
    const StepId step = records.step_of(call);
    if (step && (&call == &calls.back() || records.step_of(*(&call + 1)) != step)) {
      return broken("device failure ignored", "run {} is ok, though {} failed on \"{}\" and was not run again", run + 1,
                    records.describe_step(step), records.device(call.device).name);
    }
  }
  return std::nullopt;
}

Judgement audit_run(const Evidence& evidence, std::size_t run) {
  const Truth& truth = evidence.truths[run];
  const std::optional<Error>& error = evidence.observation.runs[run].error;
  if (!truth.should_run()) {
    const Status due = truth.reference.misfit ? Status::invalid_input : Status::out_of_bounds;
    // Other runtimes have statuses of their own.
    if (error && (error->status == due || !evidence.records)) return std::nullopt;
    // And they learn of the bounds only through their devices, which their targets must judge.
    if (!evidence.records && !truth.reference.misfit) return std::nullopt;
    return broken("missed " + std::string(name_of(due)), "run {} is {}, expected {}: {}", run + 1, describe(error),
                  name_of(due), truth.reference.misfit ? *truth.reference.misfit : *truth.outside_bounds);
  }
  if (!error) return audit_success(evidence, run);
  if (failure_has_cause(evidence, run, error->status)) return std::nullopt;
  return broken("run: " + std::string(name_of(error->status)),
                "run {} fails without cause, or could have recovered: {}", run + 1, describe(error));
}

// Every device that comes before the one that was called must have had cause to fail.
Judgement audit_moves(const Records& records, const Excuses& excuses, const std::string& when) {
  for (const Call& call : excuses.calls()) {
    const StepId step = records.step_of(call);
    if (!step || call.device == excuses.own_device(step)) continue;
    std::vector<DeviceId> order = records.fallbacks(step, excuses.own_device(step));
    if (!std::ranges::contains(order, call.device)) {
      return broken("not allowed", "{}: {} moved to \"{}\", where it may not fall back", when,
                    records.describe_step(step), records.device(call.device).name);
    }
    order.insert(order.begin(), excuses.own_device(step));
    for (auto passed = order.begin(); *passed != call.device; ++passed) {
      if (excuses.of(step, *passed).any()) continue;
      return broken(passed == order.begin() ? "no cause" : "skipped a device",
                    "{}: {} moved to \"{}\", though nothing was wrong with \"{}\"", when, records.describe_step(step),
                    records.device(call.device).name, records.device(*passed).name);
    }
  }
  return std::nullopt;
}

int steps_moved(const Records& records, const Truth& truth, std::size_t run) {
  IdTable<StepId, bool> moved(records.plan.steps.size());
  if (truth.goes_to_host) {
    for (const StepId step : moved.ids()) moved[step] = records.compiled_on(step) != records.host;
  } else {
    for (const Call& call : records.run_calls(run)) {
      const StepId step = records.step_of(call);
      if (step && call.phase == Phase::execute && call.device != records.compiled_on(step)) moved[step] = true;
    }
  }
  return static_cast<int>(std::ranges::count(moved, true));
}

}  // namespace

bool blames_the_scenario(const Evidence& evidence) {
  const Status status = status_of(evidence.observation.prepare_error);
  // With a plan in hand, `unsupported` is a constant that no kernel can compute.
  const bool lacks_kernel =
      status == Status::unsupported && evidence.records && !evidence.records->internals.planning->error;
  return status == Status::invalid_model || status == Status::invalid_input || status == Status::limit_exceeded ||
         lacks_kernel;
}

Judgement expected_status(const Evidence& evidence) {
  if (auto finding = audit_prepare(evidence)) return finding;
  if (evidence.records && !evidence.observation.prepare_error) {
    for (const StepId step : evidence.records->plan.steps.ids()) {
      if (evidence.records->compiled_on(step)) continue;
      return broken("compile failure ignored", "prepare is ok, though {} compiled nowhere",
                    evidence.records->describe_step(step));
    }
  }
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    if (auto finding = audit_run(evidence, run)) return finding;
  }
  return std::nullopt;
}

Judgement no_needless_fallback(const Evidence& evidence) {
  const Records& records = *evidence.records;
  if (auto finding = audit_moves(records, Excuses(evidence), "prepare")) return finding;
  for (const StepId step : records.internals.placement.ids()) {
    if (!records.compiled_on(step)) return std::nullopt;  // `expected-status` has that
    if (records.internals.placement[step] != records.compiled_on(step)) {
      return broken("placement", "{} is reported on another device than it compiled on", records.describe_step(step));
    }
  }
  for (std::size_t run = 0; run < evidence.truths.size(); ++run) {
    const Truth& truth = evidence.truths[run];
    if (!truth.goes_to_host) {
      if (auto finding = audit_moves(records, Excuses(evidence, run), "run " + std::to_string(run + 1))) return finding;
    }
    const int reported = evidence.observation.runs[run].fallbacks;
    if (const int moved = steps_moved(records, truth, run); moved != reported) {
      return broken("count", "run {} reports {} fallbacks, but {} steps moved", run + 1, reported, moved);
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
