#include "drivers_fake/onnxruntime/device.h"

#include <fmt/format.h>

#include <algorithm>

#include "drivers_fake/onnxruntime/context_nodes.h"
#include "drivers_fake/onnxruntime/lowering.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/partition/planner.h"

namespace fakenpu {
namespace {

constexpr DeviceId fake{0};  // to the planner, the CPU and every later provider are its host

// Withdraws the claims that cannot be made in this call. ONNX Runtime asks about each body separately.
void restrict_claims(const ImportedGraph& graph, const Model& model, bool host_cpu, Claims& claims) {
  IdVector<NodeId, bool> on_offer(model.nodes.size());
  for (const NodeId node : model.main().nodes) on_offer[node] = !graph.origins[node].taken;
  for (std::size_t i = 0; i < claims.nodes.size(); ++i) {
    std::optional<Refusal>& refusal = claims.answers[fake].refusals[i];
    const std::string& obstacle = graph.origins[claims.nodes[i]].obstacle;
    if (!on_offer[claims.nodes[i]]) refusal = Refusal{"taken"};
    const bool is_opaque = model.nodes[claims.nodes[i]].domain == opaque_domain;
    if (!obstacle.empty() && (!refusal || is_opaque)) refusal = Refusal{"plugin", obstacle};
  }
  // With no CPU to fall back on, even a slower device must take what it can.
  claims.host_is_last_resort = !host_cpu;
}

std::vector<NodeId> claimed_nodes(const Claims& claims, DeviceId device) {
  std::vector<NodeId> nodes = claims.nodes;
  std::erase_if(nodes, [&](NodeId node) { return claims.refusal(device, node).has_value(); });
  return nodes;
}

// ONNX Runtime knows nothing of bounds, so each step checks what reaches it.
std::optional<std::string> outside_of(const Facts& facts, const Tensor& tensor) {
  if (facts.dims && facts.dims->size() != tensor.rank()) {
    return fmt::format("has rank {}, but was compiled as {}", tensor.rank(), to_string(facts));
  }
  for (std::size_t axis = 0; facts.dims && axis < tensor.rank(); ++axis) {
    const Dim& dim = (*facts.dims)[axis];
    const std::int64_t size = tensor.shape()[axis];
    if (!dim.contains(size)) return fmt::format("axis {} is {}, outside {}", axis, size, to_string(dim));
  }
  for (std::size_t i = 0; facts.elements && i < std::min(facts.elements->size(), tensor.size()); ++i) {
    const Dim& range = (*facts.elements)[i];
    const std::int64_t value = tensor.integer(i);
    if (!range.contains(value)) return fmt::format("element {} is {}, outside {}", i, value, to_string(range));
  }
  return std::nullopt;
}

}  // namespace

Device::Device(const OrtApi& api, Settings settings, std::shared_ptr<Recorder> recorder)
    : settings_(std::move(settings)),
      recorder_(std::move(recorder)),
      operators_(api),
      drivers_(std::span(&settings_.profile, 1), operators_, Options{.host_cpu = settings_.host_cpu},
               recorder_->journal) {
  recorder_->journal.history = DeviceHistory::of_process(settings_.fault_scope);
}

Result<std::shared_ptr<const Offer>> Device::make_offer(ImportedGraph& graph) {
  const std::scoped_lock lock(mutex_);
  take_injected_faults();
  auto offer = std::make_shared<Offer>();
  if (dead_ || (graph.is_body && profile().control_flow != ControlFlow::bodies)) return offer;

  const std::size_t output_count = graph.model.main().outputs.size();
  FAKENPU_LET(program, lower_in_place(graph, settings_.bounds, operators_));
  offer->program = std::move(program);
  Claims claims = ask_devices(offer->program, drivers_.drivers(), Options());
  const DriverStatus status = claims.answers[fake].reply.status;
  dead_ = status == DriverStatus::dead || status == DriverStatus::reset;
  restrict_claims(graph, offer->program.model, settings_.host_cpu, claims);
  FAKENPU_LET(plan, plan_steps(graph, offer->program, claims));
  const auto unread = std::span(offer->program.model.main().outputs).subspan(output_count);
  for (Step& step : plan.steps) {
    if (step.device != fake) continue;
    if (auto obstacle = settings_.context.saves ? obstacle_to_saving(offer->program, step, unread) : std::nullopt) {
      claims.withdraw(fake, step.nodes, {"plugin", *std::move(obstacle)});
    } else {
      offer->steps.push_back(std::move(step));
    }
  }
  offer->fused = driver().fused_in(offer->program.model);
  const bool is_second = first_query_.is_followed_by(graph);
  if (is_second) name_broken_promises(graph, fake, claims);
  log_query(graph, *offer, claims, is_second);
  first_query_ =
      profile().layout == Layout::nhwc && !is_second ? FirstQuery(graph, *offer, fake, claims) : FirstQuery();
  return offer;
}

Fake& Device::driver() const { return static_cast<Fake&>(*drivers_.drivers()[fake]); }

Result<Plan> Device::plan_steps(const ImportedGraph& graph, const Program& program, Claims& claims) {
  if (graph.is_body && settings_.context.saves) {
    claims.withdraw(fake, claimed_nodes(claims, fake), {"plugin", "ONNX Runtime saves no compiled step in a body"});
  }
  const std::vector<NodeId> kept = first_query_.keep_promises(graph, program.model, profile(), fake, claims);
  if (kept.empty()) return make_plan(program, claims, drivers_.drivers(), settings_.heuristic);

  // It is too late to give these nodes up, so the rules about steps yield if they would have to.
  driver().keep_claims(program.model, kept);
  Claims by_rules = claims;
  Result<Plan> plan = make_plan(program, by_rules, drivers_.drivers(), settings_.heuristic);
  if (plan && by_rules.claims_all(fake, kept)) {
    claims = std::move(by_rules);
    return plan;
  }
  const Profile without_rules{{.name = profile().name, .kind = profile().kind, .cost = profile().cost}};
  Journal unused;
  const FakeDevices lenient({&without_rules, 1}, operators_, Options(), unused);
  return make_plan(program, claims, lenient.drivers(), settings_.heuristic);
}

CompiledStep Device::compile(std::shared_ptr<const Offer> offer, const Step& step) {
  const std::scoped_lock lock(mutex_);
  take_injected_faults();
  const int number = offer->saved_as ? *offer->saved_as : steps_compiled_++;
  check_alive(number);
  const Program& program = offer->program;
  std::vector<Constant> constants;
  for (const ValueId value : step.constants) constants.push_back({value, program.facts[value].value});

  Trace trace;
  const CompileRequest request{program.model, program.facts, step.nodes, step.inputs, step.outputs, constants};
  auto executable = offer->saved_as ? driver().load(request, offer->fused, number)
                                    : compile_step(driver(), request, {fake, profile(), StepId(number), trace});
  if (offer->saved_as) {
    LogEntry entry{.kind = EntryKind::load, .device = fake};
    describe_step(request, number, entry);
    recorder_->journal.record(std::move(entry));
  }
  write_log(trace, program.model);
  if (!executable) give_up(executable.error(), number);
  return {number, std::move(offer), &step, std::move(*executable),
          std::vector<std::atomic<std::size_t>>(step.outputs.size())};
}

std::vector<Tensor> Device::execute(CompiledStep& compiled, std::span<const Tensor* const> inputs) {
  const std::scoped_lock lock(mutex_);
  take_injected_faults();
  check_alive(compiled.number);
  const Program& program = compiled.offer->program;
  const Step& step = *compiled.step;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto outside = outside_of(program.facts[step.inputs[i]], *inputs[i])) {
      const std::string message = fmt::format("input \"{}\" {}", program.model.values[step.inputs[i]].name, *outside);
      give_up({{Status::out_of_bounds, message}, false}, compiled.number);
    }
  }

  Trace trace;
  std::vector<Tensor> results(step.outputs.size());
  const std::function<Buffer(std::size_t)> allocate = allocate_buffer;
  const StepCall call{program.model, program.facts,       step.inputs, inputs, step.outputs, compiled.learned_bytes, {},
                      allocate,      limits::tensor_bytes};
  const auto done =
      execute_step(*compiled.executable, call, {fake, profile(), StepId(compiled.number), trace}, results);
  write_log(trace, program.model);
  if (!done) give_up(done.error(), compiled.number);
  return results;
}

void Device::give_up(const StepFailure& failure, std::optional<int> step) {
  dead_ |= failure.device_died;
  recorder_->write(
      {.kind = EntryKind::failure, .step = step, .status = failure.error.status, .cause = failure.error.message});
  throw callback_failure(failure.error, failure.is_the_devices);
}

void Device::take_injected_faults() { settings_.profile.faults.append_range(or_throw(settings_.injected.take_new())); }

void Device::check_alive(int step) {
  if (dead_) give_up({{Status::device_failed, fmt::format("device \"{}\" is dead", profile().name)}}, step);
}

// The fake was asked about all graphs at once, but the log says what was claimed in this call.
void Device::log_query(const ImportedGraph& graph, const Offer& offer, const Claims& claims, bool is_second) {
  const Model& model = offer.program.model;
  LogEntry& query = *std::ranges::find(recorder_->journal.log.entries, fake, &LogEntry::device);
  query.nodes.clear();
  query.after_layout = is_second;
  for (const NodeId node : model.main().nodes) {
    if (!recorder_->is_on() || graph.origins[node].taken) continue;
    if (const std::optional<Refusal>& refusal = claims.refusal(fake, node)) {
      query.refusals.push_back({node, refusal->rule, refusal->reason});
    } else {
      query.nodes.push_back(node);
    }
  }
  for (const Step& step : offer.steps) query.groups.push_back(step.nodes);
  const Reply& reply = claims.answers[fake].reply;
  write_log({{EventKind::query, fake, StepId(), reply.status, reply.message, reply.duration}}, model);
}

// Empties the journal, since a session may run for days. The step runner's trace adds causes, durations and retries.
void Device::write_log(const Trace& trace, const Model& model) {
  auto event = trace.begin();
  for (LogEntry& entry : std::exchange(recorder_->journal.log.entries, {})) {
    if (entry.device != fake) continue;
    if (entry.is_call() && event != trace.end()) {
      entry.cause = event->cause;
      entry.duration = event++->duration;
    }
    recorder_->write(entry, model);
    for (; entry.is_call() && event != trace.end() && event->kind == EventKind::retry; ++event)
      recorder_->write({.kind = EntryKind::retry, .step = entry.step, .cause = event->cause});
  }
}

}  // namespace fakenpu
