#include "fuzz/targets/ort/audit.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/base/enum_names.h"
#include "sim/passes/bounds.h"
#include "sim/passes/inputs.h"

namespace fakenpu {
namespace {

const Record* first_of(const std::vector<Record>& records, RecordKind kind) {
  const auto found = std::ranges::find(records, kind, &Record::kind);
  return found != records.end() ? &*found : nullptr;
}

// The status that a fault forces, ONNX Runtime having no fallback. A retry can outlast `never_enough`.
std::optional<Status> status_due(const Record& call) {
  if (!call.fault || call.kind == RecordKind::query) return std::nullopt;
  switch (*call.fault) {
    case FaultKind::error:
    case FaultKind::dead:
      return call.kind == RecordKind::compile ? Status::compile_failed : Status::device_failed;
    case FaultKind::timeout:
      return Status::timeout;
    case FaultKind::bad_reply:
      return Status::bad_driver_reply;
    default:
      return std::nullopt;
  }
}

// The inputs of the run that do not have the types and shapes that these bounds leave them.
std::set<std::string> inputs_outside(const Model& model, std::string_view bounds, const Run& run) {
  Symbols symbols;
  const std::vector<Facts> facts = input_facts(model, bounds, symbols).value_or(std::vector<Facts>());
  std::set<std::string> outside;
  std::map<SymbolId, std::int64_t> sizes;
  for (std::size_t i = 0; i < facts.size(); ++i) {
    const Value& input = model.values[model.main().inputs[i]];
    const auto given = std::ranges::find(run.inputs, input.name, &Input::name);
    const Tensor& tensor = given != run.inputs.end() ? given->tensor : input.initializer;
    bool fits = tensor.dtype() == facts[i].dtype && facts[i].admits(tensor.shape());
    for (std::size_t axis = 0; fits && facts[i].dims && axis < tensor.rank(); ++axis) {
      const std::optional<Product>& product = (*facts[i].dims)[axis].product;
      fits = !product || sizes.emplace(product->symbols[0], tensor.shape()[axis]).first->second == tensor.shape()[axis];
    }
    if (!fits) outside.insert(input.name);
  }
  return outside;
}

// Whether the input breaks its own entry in the bounds, and not just one that reaches it through a named dimension.
bool breaks_own_bounds(const Scenario& scenario, const Run& run, const std::string& input) {
  Bounds own = parse_bounds(scenario.options.bounds).value_or(Bounds());
  std::erase_if(own, [&](const InputBounds& entry) { return entry.name != input; });
  return inputs_outside(scenario.model, to_string(own), run).contains(input);
}

bool is_in_a_body(const Model& model, const Record& step) {
  const auto is_its = [&](NodeId node) { return std::ranges::contains(step.nodes, label(model, node)); };
  return model.graphs.size() > 1 && std::ranges::none_of(model.main().nodes, is_its);
}

// What ONNX Runtime's message is about, free of names and numbers.
std::string gist(const std::string& message) {
  for (const char* phrase : {"not acyclic", "Missing Input", "Shape mismatch",
                             "is not a graph input, initializer, or output of a previous node",
                             "Could not find OrtValue", "ShapeInferenceError", "Type Error"}) {
    if (message.contains(phrase)) return phrase;
  }
  // A failed assertion begins with the path of its source file.
  const std::size_t end = std::min(message.find(".cc:"), message.find(".h:"));
  if (end == std::string::npos) return "other";
  const std::size_t start = message.find_last_of("/ ", end) + 1;
  return message.substr(start, end - start);
}

// The plugin's own messages begin with the status, which reports give again.
Error error_of(Status status, const std::string& message) {
  const std::string prefix = fmt::format("{}: ", name_of(status));
  return {status, message.starts_with(prefix) ? message.substr(prefix.size()) : message};
}

class Auditor {
 public:
  explicit Auditor(const AuditCase& judged) : case_(judged), scenario_(judged.scenario), trial_(judged.trial) {}

  Observation run() {
    judge_creation();
    for (std::size_t i = 0; i < trial_.runs.size() && is_clean(); ++i) judge_run(i);
    if (is_clean()) judge_release();
    if (observation_.skipped) return {.skipped = std::move(observation_.skipped)};
    return std::move(observation_);
  }

 private:
  bool is_clean() const { return observation_.findings.empty() && !observation_.skipped; }
  void report(std::string property, std::string rule, std::string message) {
    observation_.findings.push_back({std::move(property), std::move(message), std::move(rule)});
  }

  // Returns whether there was one.
  bool report_breach(const Attempt& attempt) {
    const Record* breach = first_of(attempt.records, RecordKind::breach);
    if (breach == nullptr) return false;
    report("driver-contract", breach->cause.substr(0, breach->cause.find(':')),
           fmt::format("device \"{}\": {}", breach->device, breach->cause));
    return true;
  }

  void judge_creation() {
    note_deaths(trial_.creation);
    const Attempt& creation = trial_.creation;
    const Record* failure = first_of(creation.records, RecordKind::failure);
    const bool lacks_cpu =
        creation.error && creation.error->contains("fallback to CPU EP has been explicitly disabled");
    if (creation.error) {
      const Status status = failure ? *failure->status : lacks_cpu ? Status::unsupported : Status::compile_failed;
      observation_.prepare_error = error_of(status, *creation.error);
    }
    if (report_breach(creation)) return;
    observation_.findings = audit_placement(case_);
    if (!is_clean()) return;
    if (judge_faults(creation, "creating the session")) return skip_if_fallback_is_expected(creation);
    if (!creation.error) return;

    Symbols symbols;
    if (failure != nullptr && !input_facts(scenario_.model, scenario_.options.bounds, symbols)) return;
    if (lacks_cpu && (!case_.with_fakes || leaves_a_node())) {
      if (scenario_.model.graphs.size() > 1) skip_if_outputs_are_expected(creation, "needs its CPU for If and Loop");
      return;
    }
    if (creation.error->contains("Conflicting with a registered kernel")) {  // only fused nodes add kernels
      report("expected-status", "session: kernel conflict", "the session cannot be created: " + *creation.error);
    } else if (const auto& error = case_.control(false).creation.error) {
      observation_.skipped = "ONNX Runtime does not take the model, even without a provider: " + *error;
    } else if (const auto& optimised = case_.control(scenario_.optimize).creation.error) {
      blame_optimiser("the session cannot be created", *optimised);
    } else {
      report(creation.error->contains("not acyclic") ? "valid-plan" : "expected-status",
             "session: " + gist(*creation.error),
             "the session cannot be created, though it can on the CPU alone: " + *creation.error);
    }
  }

  void blame_optimiser(const std::string& what, const std::string& error) {
    report("expected-status", "optimiser: " + gist(error),
           fmt::format("with the optimiser, and even without a provider, {}: {}", what, error));
  }

  // Whether some node was offered to no fake that took it.
  bool leaves_a_node() const {
    std::set<std::string_view> left;
    for (const Record& record : trial_.creation.records) {
      for (const RefusedNode& refusal : record.refusals) left.insert(refusal.node);
      // Bodies may use one name twice, so there a node of that name need not be the refused one.
      if (record.kind != RecordKind::compile || scenario_.model.graphs.size() > 1) continue;
      for (const std::string& node : record.nodes) left.erase(node);
    }
    return case_.fakes.empty() || !dead_.empty() || !left.empty();
  }

  // A fault that took effect must end the attempt with its status. Returns whether there was one.
  bool judge_faults(const Attempt& attempt, const std::string& when) {
    const Record* failure = first_of(attempt.records, RecordKind::failure);
    const auto call =
        std::ranges::find_if(attempt.records, [](const Record& record) { return status_due(record).has_value(); });
    if (failure != nullptr && !attempt.error) {
      report("expected-status", "failure ignored", fmt::format("{} succeeds, though {}", when, failure->cause));
      return true;
    }
    if (call == attempt.records.end()) return false;
    if (failure == nullptr || failure->status != status_due(*call) || !attempt.error->contains(failure->cause)) {
      report(
          "expected-status", "fault not reported",
          fmt::format("{} gives \"{}\", though \"{}\" had the fault {}, which is {}", when,
                      attempt.error.value_or("ok"), call->device, name_of(*call->fault), name_of(*status_due(*call))));
    }
    return true;
  }

  // For a failure that is right in ONNX Runtime, but that our own runtime avoids in the way that `lack` names.
  void skip_if_outputs_are_expected(const Attempt& failed, std::string_view lack) {
    for (std::size_t i = 0; i < scenario_.runs.size(); ++i) {
      const bool is_lost = &failed == &trial_.creation || &failed == &trial_.runs[i];
      if (!is_lost || scenario_.runs[i].expect.outputs.empty()) continue;
      observation_.skipped = fmt::format("it expects outputs, but ONNX Runtime {}: {}", lack, *failed.error);
    }
  }

  void skip_if_fallback_is_expected(const Attempt& failed) {
    if (scenario_.options.fallback && is_clean()) skip_if_outputs_are_expected(failed, "has no fallback");
  }

  void judge_run(std::size_t i) {
    const Attempt& attempt = trial_.runs[i];
    const std::string when = fmt::format("run {}", i + 1);
    const Record* failure = first_of(attempt.records, RecordKind::failure);
    RunResult result{.outputs = attempt.outputs};
    if (attempt.error) result.error = error_of(failure ? *failure->status : Status::invalid_input, *attempt.error);

    if (!inputs_outside(scenario_.model, "", scenario_.runs[i]).empty()) {
      if (!attempt.error && !control_error(i, scenario_.optimize))
        observation_.skipped = when + ": ONNX Runtime does not check that these inputs fit the model";
    } else if (!report_breach(attempt)) {
      const std::string& bounds = scenario_.options.bounds;
      std::set<std::string> outside;
      if (case_.with_fakes && !bounds.empty()) outside = inputs_outside(scenario_.model, bounds, scenario_.runs[i]);
      judge_bounds(i, outside, when);
      const bool has_cause =
          judge_faults(attempt, when) || (failure != nullptr && (!outside.empty() || is_excused(*failure, attempt)));
      if (attempt.error && has_cause) skip_if_fallback_is_expected(attempt);
      if (attempt.error && !has_cause) judge_unexplained(i, failure, when);
    }
    note_deaths(attempt);
    if (observation_.findings.empty()) observation_.runs.push_back(std::move(result));
  }

  void note_deaths(const Attempt& attempt) {
    for (const Record& record : attempt.records) {
      if (record.reply == DriverStatus::dead) dead_.insert(record.provider);
    }
  }

  std::optional<std::string> control_error(std::size_t run, bool optimize) const {
    const Trial& control = case_.control(optimize);
    return control.creation.error ? control.creation.error : control.runs[run].error;
  }

  bool is_excused(const Record& failure, const Attempt& attempt) const {
    const auto any_call = [&](auto holds) {
      return std::ranges::any_of(attempt.records,
                                 [&](const Record& call) { return call.provider == failure.provider && holds(call); });
    };
    const Profile& fake = case_.fake_of(failure);
    // Whether the model does fail on these inputs is for the reference to say.
    if (any_call([](const Record& call) { return call.reply == DriverStatus::model_failed; })) return true;
    if (failure.status == Status::device_failed) return dead_.contains(failure.provider);
    if (failure.status == Status::out_of_bounds)
      return (fake.max_dim || !fake.empty_tensors) && failure.cause.contains("cannot take");
    return failure.status == Status::bad_driver_reply &&
           any_call([](const Record& call) { return call.fault == FaultKind::never_enough; });
  }

  void judge_unexplained(std::size_t run, const Record* failure, const std::string& when) {
    const std::string& error = *trial_.runs[run].error;
    if (const auto alone = control_error(run, false)) {
      if (!scenario_.runs[run].expect.status)
        observation_.skipped = when + " fails on ONNX Runtime's CPU alone: " + *alone;
    } else if (const auto optimised = control_error(run, scenario_.optimize)) {
      blame_optimiser(when + " fails", *optimised);
    } else if (failure != nullptr && failure->status == Status::out_of_bounds) {
      report("bounds", "refused inside", fmt::format("{} is inside the bounds, but {}", when, failure->cause));
    } else {
      report("expected-status", "run: " + (failure ? std::string(name_of(*failure->status)) : gist(error)),
             fmt::format("{} fails without cause, and succeeds on the CPU alone: {}", when, error));
    }
  }

  void judge_bounds(std::size_t run, const std::set<std::string>& outside, const std::string& when) {
    for (const Record& step : trial_.creation.records) {
      // ONNX Runtime shows a device each body by itself, without the other inputs of the model.
      const auto input = std::ranges::find_if(step.inputs, [&](const std::string& name) {
        return outside.contains(name) &&
               (!is_in_a_body(scenario_.model, step) || breaks_own_bounds(scenario_, scenario_.runs[run], name));
      });
      const auto executes = [&](const Record& call) {
        return call.kind == RecordKind::execute && call.provider == step.provider && call.step == step.step;
      };
      if (input == step.inputs.end() || std::ranges::none_of(trial_.runs[run].records, executes)) continue;
      report("bounds", "reached a device",
             fmt::format("{}: \"{}\" is outside the bounds, yet reached \"{}\"", when, *input, step.device));
    }
  }

  void judge_release() {
    std::map<std::string_view, const Record*> last;
    for (const std::vector<Record>* records : {&trial_.creation.records, &trial_.last_records}) {
      for (const Record& record : *records) last[record.provider] = &record;
    }
    for (const auto& [provider, record] : last) {
      if (record->kind != RecordKind::release) {
        report("no-leak", "provider",
               fmt::format("the provider or the allocator of \"{}\" outlives its session", record->device));
      } else if (!record->cause.empty()) {
        report("no-leak", "left over", fmt::format("\"{}\": {}", record->device, record->cause));
      }
    }
  }

  const AuditCase& case_;
  const Scenario& scenario_;
  const Trial& trial_;
  Observation observation_;
  std::set<std::string> dead_;  // providers
};

}  // namespace

const Profile& AuditCase::fake_of(const Record& record) const {
  std::size_t position = 0;
  while (position < fakes.size() && provider_name(position) != record.provider) ++position;
  return *fakes.at(position);
}

Observation audit(const AuditCase& judged) { return Auditor(judged).run(); }

}  // namespace fakenpu
