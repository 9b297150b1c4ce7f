#include "drivers_fake/tflite/device.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "drivers_fake/tflite/operator_rules.h"
#include "sim/graph/walk.h"
#include "sim/partition/step_rules.h"

namespace fakenpu::tflite {
namespace {

template <class T>
T or_throw(StepResult<T> result) {
  if (!result) throw_error(result.error().error);
  return *std::move(result);
}

std::vector<int> claimed_indices(const Subgraph& subgraph, const Claims& claims) {
  std::vector<int> indices;
  for (const NodeId node : claims.nodes) {
    if (!claims.refusal(HostedFake::id, node)) indices.push_back(subgraph.origins[node].index);
  }
  std::ranges::sort(indices);
  return indices;
}

}  // namespace

Device::Device(Settings settings)
    : settings_(std::move(settings)),
      trace_({.provider = profile().name, .device = profile().name}),
      fake_(profile(), *this, journal_, [this](const LogEntry& entry, const Model& model) { write(entry, model); }) {
  journal_.history = DeviceHistory::of_process(settings_.fault_scope);
  if (const Result<> opened = trace_.open(settings_.trace_path); !opened) throw_error(opened.error());
}

Device::~Device() {
  try {
    write({.kind = EntryKind::release});
  } catch (const std::exception&) {
    // Nobody is left to tell; readers see that the entry is missing.
  }
}

std::shared_ptr<Offer> Device::make_offer(abi::Context& context) {
  const std::unique_lock lock = begin_call();
  auto offer = std::make_shared<Offer>(import_subgraph(context, needs_fixed_shapes()));
  const Subgraph& subgraph = offer->subgraph;
  const Model& model = subgraph.program.model;
  const auto steers = [](const Node& node) { return node.op == "IF" || node.op == "WHILE"; };
  if (profile().control_flow == ControlFlow::whole && std::ranges::any_of(model.nodes, steers)) {
    throw_error({Status::invalid_input,
                 "`control_flow: whole` cannot apply in TFLite, and this model has IF or WHILE: use bodies or none"});
  }
  if (fake_.is_dead() || model.nodes.empty()) return offer;

  Claims claims = fake_.ask(subgraph.program);
  restrict_claims(context, subgraph, claims);
  take_weights_along(subgraph, claims);
  // The interpreter forms the steps. The device looks at them first, as real delegates do, and may give some up.
  Plan plan;
  do {
    plan = {};
    offer->claimed = claimed_indices(subgraph, claims);
    for (const abi::Partition& partition : preview_partitions(context, offer->claimed))
      plan.steps.add(step_of(subgraph, partition));
  } while (give_up_steps(subgraph.program, plan, fake_.drivers(), claims));
  fake_.log_query(model, claims, model.main().nodes, {plan.steps.begin(), plan.steps.end()});
  return offer;
}

// Adds the refusals that the fake could not make from TFLite's names alone. They come before its own.
void Device::restrict_claims(abi::Context& context, const Subgraph& subgraph, Claims& claims) {
  const bool is_off_limits = profile().control_flow == ControlFlow::none && is_body(context, bodies_);
  const auto by_operator = judge_operators(settings_.operator_rules, context, subgraph);
  for (std::size_t i = 0; i < claims.nodes.size(); ++i) {
    std::optional<Refusal>& refusal = claims.answers[HostedFake::id].refusals[i];
    if (refusal && refusal->rule == "query") continue;
    if (by_operator[claims.nodes[i]]) refusal = by_operator[claims.nodes[i]];
    if (subgraph.origins[claims.nodes[i]].obstacle) refusal = subgraph.origins[claims.nodes[i]].obstacle;
    if (is_off_limits) refusal = Refusal{"control_flow", "the device takes no node inside IF or WHILE"};
  }
}

// A delegate that takes all other nodes expands the weights itself, whatever operators and types its device has.
void Device::take_weights_along(const Subgraph& subgraph, Claims& claims) {
  std::vector<NodeId> left;
  for (const NodeId node : claims.nodes) {
    const std::optional<Refusal>& refusal = claims.refusal(HostedFake::id, node);
    if (!refusal) continue;
    const bool is_ruled_out = refusal->rule == "except" || refusal->rule == "nodes" || subgraph.origins[node].obstacle;
    if (is_ruled_out || !subgraph.origins[node].expands_weights) return;
    left.push_back(node);
  }
  if (left.size() == claims.nodes.size()) return;
  std::ranges::fill(claims.answers[HostedFake::id].refusals, std::nullopt);
  fake_.driver().keep_claims(subgraph.program.model, left);
}

HostedFake::Compiled Device::compile(const Offer& offer, const Step& step) {
  // The fake cannot tell: it has claimed more than the rules about operators and steps have left.
  for (const NodeId node : step.nodes) {
    if (!std::ranges::binary_search(offer.claimed, offer.subgraph.origins[node].index))
      breach("unclaimed node: " + describe(offer.subgraph.program.model, node));
  }
  const std::unique_lock lock = begin_call();
  return or_throw(fake_.compile(offer.subgraph.program, step));
}

std::vector<Tensor> Device::execute(Offer& offer, const Step& step, HostedFake::Compiled& compiled,
                                    StepKernels& kernels, std::span<const Facts> boundary,
                                    std::span<const Tensor* const> inputs) {
  const std::unique_lock lock = begin_call();
  // Steps share the program's facts, but a value that one step cannot size may be fixed when the next is prepared.
  auto facts = boundary.begin();
  for (const auto* values : {&step.inputs, &step.outputs}) {
    for (const ValueId value : *values) offer.subgraph.program.facts[value] = *facts++;
  }
  executing_ = &kernels;
  kernels.forget_results();
  return or_throw(fake_.execute(offer.subgraph.program, step, compiled, inputs));
}

std::unique_lock<std::mutex> Device::begin_call() {
  std::unique_lock lock(mutex_);
  if (const Result<> taken = take_injected_faults(settings_); !taken) throw_error(taken.error());
  return lock;
}

Result<> Device::compute(const ComputeCall& call) const {
  return executing_->compute(NodeId(&call.node - std::to_address(call.model.nodes.begin())), call);
}

void Device::give_up(const Error& error, std::optional<int> step) {
  const std::scoped_lock lock(mutex_);
  throw_error(fake_.give_up({error}, step).error().error);
}

void Device::breach(const std::string& cause) {
  write({.kind = EntryKind::breach, .cause = cause});
  throw std::runtime_error(fmt::format("the interpreter broke its contract with {}: {}", profile().name, cause));
}

void Device::write(LogEntry entry, const Model& model) const {
  if (entry.fault) {
    entry.fault_index = settings_.fault_origins.at(entry.fault_index);
    // A fault about `Conv` has a copy for each of TFLite's convolutions, and they strike `once` between them.
    for (std::size_t i = 0; i < profile().faults.size(); ++i) {
      if (profile().faults[i].once && settings_.fault_origins[i] == entry.fault_index)
        journal_.history->spend(profile(), i);
    }
  }
  if (const Result<> written = trace_.write(entry, model); !written) throw_error(written.error());
}

}  // namespace fakenpu::tflite
