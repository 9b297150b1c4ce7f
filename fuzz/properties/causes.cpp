#include "fuzz/properties/causes.h"

#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

using Statuses = Causes::Statuses;

Statuses only(Status status, bool applies = true) { return Statuses().set(static_cast<std::size_t>(status), applies); }

Statuses after_fault(FaultKind kind, bool at_compile) {
  if (kind == FaultKind::timeout) return only(Status::timeout);
  if (is_honest_failure(kind)) return only(at_compile ? Status::compile_failed : Status::device_failed);
  return only(Status::bad_driver_reply, kind == FaultKind::bad_reply || kind == FaultKind::never_enough);
}

bool is_past_limits(const DeviceInfo& device, const Tensor& tensor) {
  return std::ranges::any_of(tensor.shape(), [&](std::int64_t size) {
    return size > device.max_dim.value_or(size) || (size == 0 && !device.empty_tensors);
  });
}

template <class Predicate>
bool any_value(const Reference& reference, Predicate holds) {
  return std::ranges::any_of(reference.values, [&](const Tensor& tensor) { return tensor && holds(tensor); }) ||
         std::ranges::any_of(reference.earlier_values, [&](const auto& earlier) { return holds(earlier.second); });
}

}  // namespace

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

Causes::Causes(const Evidence& evidence) : evidence_(evidence) {}

Causes::Causes(const Evidence& evidence, std::size_t run)
    : evidence_(evidence), run_(run), truth_(&evidence.truths[run]) {}

bool Causes::explain(Status status) const {
  // `driver-contract` reports a breach, and the fake has failed the call because of it.
  if (evidence_.log && std::ranges::contains(entries(), EntryKind::breach, &LogEntry::kind)) return true;
  Statuses statuses = truth_ != nullptr ? of_model() : only(Status::unsupported, has_unclaimed_node());
  if (truth_ == nullptr || !truth_->goes_to_host) statuses |= evidence_.log ? of_logged_steps() : of_profiles();
  return (evidence_.traits.exact_statuses ? statuses & only(status) : statuses).any();
}

bool Causes::has_unclaimed_node() const {
  const std::optional<LogIndex>& log = evidence_.log;
  const auto is_unclaimed = [&](std::span<const NodeId> nodes) { return !log->best_claimant(nodes); };
  if (evidence_.planning != nullptr) {
    const Program& program = evidence_.planning->program;
    return std::ranges::any_of(evidence_.planning->claims.whole_groups, is_unclaimed) ||
           std::ranges::any_of(nested_nodes(program.model), [&](NodeId node) {
             return !program.model.nodes[node].is_control_flow() && is_unclaimed({&node, 1});
           });
  }
  const auto breaks_promise = [](const LogEntry& entry) {
    return std::ranges::contains(entry.refusals, layout_rule, &RefusedNode::rule);
  };
  if (log && std::ranges::any_of(entries(), breaks_promise)) return true;
  if (evidence_.scenario.options.host_cpu) return false;
  if (!log || !log->is_hosted || evidence_.scenario.model.graphs.size() > 1) return true;
  const auto leaves_a_node = [&](const LogEntry& entry) {
    return std::ranges::any_of(entry.refusals,
                               [&](const RefusedNode& refused) { return is_unclaimed({&refused.node, 1}); });
  };
  return entries().empty() || std::ranges::any_of(entries(), leaves_a_node);
}

Statuses Causes::of_model() const {
  const Reference& reference = truth_->reference;
  const bool fails = !reference.failures.empty();
  const bool must_go_to_host = truth_->goes_to_host && evidence_.traits.falls_back == Support::yes;
  const bool has_buffers = !evidence_.scenario.runs[run_].output_capacity.empty();
  const bool is_uncertain = fails || std::ranges::contains(reference.random, true);
  const auto is_too_large = [&](const Tensor& tensor) { return tensor.bytes().size() > evidence_.tensor_bytes_max(); };
  // One failing node hides from the reference what fails after it, so any failure of the model may come first.
  Statuses statuses =
      only(Status::invalid_input, fails) | only(Status::timeout, fails) | only(Status::unsupported, fails);
  statuses |= only(Status::limit_exceeded, fails || any_value(reference, is_too_large));
  statuses |= only(Status::output_too_small, has_buffers && (is_uncertain || short_buffer(evidence_, run_) != nullptr));
  statuses |= only(Status::out_of_bounds, truth_->outside_bounds && !must_go_to_host);
  // Planning afresh for the host CPU also looks at branches that this run does not take.
  return statuses |
         only(Status::invalid_model, truth_->goes_to_host && (fails || evidence_.scenario.model.graphs.size() > 1));
}

// With no log, a fault or a limit counts if it can apply to this model and these inputs.
Statuses Causes::of_profiles() const {
  const Scenario& scenario = evidence_.scenario;
  const bool host_takes_over =
      evidence_.traits.falls_back == Support::yes && scenario.options.fallback && scenario.options.host_cpu;
  Statuses statuses;
  if (host_takes_over || evidence_.traits.fake_devices == Support::no) return statuses;
  for (std::size_t i = 0; i < scenario.devices.size(); ++i) {
    const Profile& device = scenario.devices[i];
    if (!is_usable(scenario, DeviceId(i))) continue;
    for (const Fault& fault : device.faults) {
      const auto is_about = [&](const Node& node) { return fault.op.empty() || fault.op == qualified_op(node); };
      const bool is_in_time = truth_ != nullptr ? fault.at != Phase::query : fault.at != Phase::execute;
      if (is_in_time && std::ranges::any_of(scenario.model.nodes, is_about))
        statuses |= after_fault(fault.kind, fault.at != Phase::execute) | after_fault(fault.kind, truth_ == nullptr) |
                    only(Status::limit_exceeded, fault.form == ReplyForm::growing);
    }
    if (truth_ == nullptr) continue;
    const auto is_refused = [&](const Tensor& tensor) { return is_past_limits(device, tensor); };
    const auto outgrows = [&](const Tensor& tensor) { return tensor.bytes().size() > evidence_.tensor_bytes_max(); };
    statuses |= only(Status::out_of_bounds, any_value(truth_->reference, is_refused));
    statuses |= only(Status::bad_driver_reply,
                     device.shape_reports == ShapeReports::none && any_value(truth_->reference, outgrows));
  }
  return statuses;
}

// Those of each step that had cause to fail wherever it could go.
Statuses Causes::of_logged_steps() const {
  const LogIndex& log = *evidence_.log;
  const bool must_move_on = evidence_.traits.falls_back == Support::yes;
  Statuses statuses;
  for (const StepId step : log.steps.ids()) {
    if (!own_device(step)) continue;
    Statuses last = of(step, own_device(step));
    if (last.none()) continue;
    for (const DeviceId device : log.fallbacks(step, own_device(step))) {
      if (!must_move_on) statuses |= last;
      if (last.any()) last = of(step, device);
    }
    statuses |= last;
  }
  // No runtime can tell a shape that grows with every buffer from a tensor that really is too large.
  for (const LogEntry& call : entries()) {
    if (const Fault* fault = log.fault_of(call))
      statuses |= only(Status::limit_exceeded, fault->form == ReplyForm::growing);
  }
  // A step that was meant for a dead device leaves no call.
  const bool may_hide_a_step = truth_ == nullptr && !log.knows_all_steps;
  return statuses | only(Status::compile_failed,
                         may_hide_a_step && std::ranges::contains(entries(), DriverStatus::dead, &LogEntry::reply));
}

LogIndex::Entries Causes::entries() const {
  return truth_ != nullptr ? evidence_.log->of_run(run_) : evidence_.log->of_prepare();
}

DeviceId Causes::own_device(StepId step) const {
  const LoggedStep& logged = evidence_.log->steps[step];
  return truth_ != nullptr ? logged.compiled_on : logged.planned;
}

// Past a failure, a random operator or a rewrite, the reference does not know what the runtime saw.
template <class Predicate>
bool Causes::may_have(std::span<const ValueId> values, Predicate holds) const {
  if (truth_ == nullptr) return false;
  const Reference& reference = truth_->reference;
  return !reference.failures.empty() || evidence_.is_rewritten() || std::ranges::any_of(values, [&](ValueId value) {
    const ValueId original = evidence_.original(value);
    return !original || reference.random[original] || any_tensor(reference, original, holds);
  });
}

Statuses Causes::of_call(const LogEntry& call) const {
  const LogIndex& log = *evidence_.log;
  const Statuses injected = call.fault ? after_fault(*call.fault, call.kind == EntryKind::compile) : Statuses();
  if (injected.any()) return injected;
  if (call.reply == DriverStatus::shape_refused) return only(Status::out_of_bounds);
  // A device that never tells shapes cannot say that no buffer within the limit will do.
  const auto outgrows = [&](const Tensor& tensor) { return tensor.bytes().size() > evidence_.tensor_bytes_max(); };
  return only(Status::bad_driver_reply,
              call.reply == DriverStatus::too_small && call.device != log.host &&
                  evidence_.scenario.devices[call.device.index()].shape_reports == ShapeReports::none &&
                  may_have(log.steps[log.step_of(call)].outputs, outgrows));
}

// Most runs need no cause, so this waits for the first question.
void Causes::gather() const {
  const LogIndex& log = *evidence_.log;
  table_.resize(log.steps.size() * (log.host.index() + 1));
  IdVector<DeviceId, bool> died(log.host.index() + 1);
  for (const LogEntry& call : truth_ != nullptr ? log.up_to(run_) : entries()) {
    // A hosted fake cannot have its steps compiled again, so a reset ends it for this session.
    if (call.fault == FaultKind::dead || (call.fault == FaultKind::reset && log.is_hosted)) died[call.device] = true;
    // A failed compile counts for good, since it is not tried again.
    const bool is_own = &call >= entries().data() && &call < entries().data() + entries().size();
    const bool counts = is_own || call.kind == EntryKind::compile;
    const StepId step = log.step_of(call);
    if (counts && step) table_[call.device.index() * log.steps.size() + step.index()] |= of_call(call);
  }
  for (const DeviceId device : log.devices()) {
    const DeviceInfo& info = log.device(device);
    const auto is_refused = [&](const Tensor& tensor) { return is_past_limits(info, tensor); };
    for (const StepId step : log.steps.ids()) {
      table_[device.index() * log.steps.size() + step.index()] |=
          only(truth_ != nullptr ? Status::device_failed : Status::compile_failed, died[device]) |
          only(Status::out_of_bounds,
               (info.max_dim || !info.empty_tensors) && may_have(log.steps[step].inputs, is_refused));
    }
  }
}

Statuses Causes::of(StepId step, DeviceId device) const {
  if (table_.empty()) gather();
  return table_[device.index() * evidence_.log->steps.size() + step.index()];
}

}  // namespace fakenpu
