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

constexpr DeviceId fake = HostedFake::id;

template <class T>
T value_or_throw(StepResult<T>&& result) {
  if (!result) throw callback_failure(result.error().error, result.error().is_the_devices);
  return *std::move(result);
}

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
      fake_(settings_.profile, operators_, recorder_->journal,
            [this](const LogEntry& entry, const Model& model) { recorder_->write(entry, model); },
            {.host_cpu = settings_.host_cpu}) {
  recorder_->journal.history = DeviceHistory::of_process(settings_.fault_scope);
}

Result<std::shared_ptr<const Offer>> Device::make_offer(ImportedGraph& graph) {
  const std::scoped_lock lock(mutex_);
  take_injected_faults();
  auto offer = std::make_shared<Offer>();
  if (fake_.is_dead() || (graph.is_body && profile().control_flow != ControlFlow::bodies)) return offer;

  const std::size_t output_count = graph.model.main().outputs.size();
  FAKENPU_LET(program, lower_in_place(graph, settings_.bounds, operators_));
  offer->program = std::move(program);
  Claims claims = fake_.ask(offer->program);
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
  offer->fused = fake_.driver().fused_in(offer->program.model);
  // No promised node is left if all were transposes that cancelled out. A refused one stays for every later query.
  const bool is_second = first_query_.has_claimed() || (has_promises(graph) && !has_broken_promise_);
  has_broken_promise_ |= name_broken_promises(graph, fake, claims);
  log_query(graph, *offer, claims, is_second);
  first_query_ =
      profile().layout == Layout::nhwc && !is_second ? FirstQuery(graph, *offer, fake, claims) : FirstQuery();
  return offer;
}

Result<Plan> Device::plan_steps(const ImportedGraph& graph, const Program& program, Claims& claims) {
  if (graph.is_body && settings_.context.saves) {
    claims.withdraw(fake, claimed_nodes(claims, fake), {"plugin", "ONNX Runtime saves no compiled step in a body"});
  }
  const std::vector<NodeId> kept = first_query_.keep_promises(graph, program.model, profile(), fake, claims);
  if (kept.empty()) return make_plan(program, claims, fake_.drivers(), settings_.heuristic);

  // It is too late to give these nodes up, so the rules about steps yield if they would have to.
  fake_.driver().keep_claims(program.model, kept);
  Claims by_rules = claims;
  Result<Plan> plan = make_plan(program, by_rules, fake_.drivers(), settings_.heuristic);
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
  const Program& program = offer->program;
  auto compiled =
      offer->saved_as ? fake_.load(program, step, offer->fused, *offer->saved_as) : fake_.compile(program, step);
  return {value_or_throw(std::move(compiled)), std::move(offer), &step};
}

std::vector<Tensor> Device::execute(CompiledStep& compiled, std::span<const Tensor* const> inputs) {
  const std::scoped_lock lock(mutex_);
  take_injected_faults();
  const Program& program = compiled.offer->program;
  const Step& step = *compiled.step;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (const auto outside = outside_of(program.facts[step.inputs[i]], *inputs[i])) {
      const std::string message = fmt::format("input \"{}\" {}", program.model.values[step.inputs[i]].name, *outside);
      give_up({{Status::out_of_bounds, message}, false}, compiled.number);
    }
  }
  return value_or_throw(fake_.execute(program, step, compiled, inputs));
}

void Device::give_up(const StepFailure& failure, std::optional<int> step) {
  throw callback_failure(fake_.give_up(failure, step).error().error, failure.is_the_devices);
}

void Device::take_injected_faults() { settings_.profile.faults.append_range(or_throw(settings_.injected.take_new())); }

// The fake was asked about all graphs at once, but the log says what was claimed in this call.
void Device::log_query(const ImportedGraph& graph, const Offer& offer, const Claims& claims, bool is_second) {
  const Model& model = offer.program.model;
  std::vector<NodeId> on_offer = recorder_->is_on() ? model.main().nodes : std::vector<NodeId>();
  std::erase_if(on_offer, [&](NodeId node) { return graph.origins[node].taken; });
  fake_.log_query(model, claims, on_offer, offer.steps, is_second);
}

}  // namespace fakenpu
