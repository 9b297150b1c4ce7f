#include "drivers_fake/hosted/hosted_fake.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

std::vector<Constant> constants_of(const Program& program, const Step& step) {
  std::vector<Constant> constants;
  for (const ValueId value : step.constants) constants.push_back({value, program.facts[value].value});
  return constants;
}

}  // namespace

HostedFake::HostedFake(const Profile& profile, const Operators& operators, Journal& journal, WriteEntry write,
                       const Options& options)
    : profile_(profile),
      journal_(journal),
      write_(std::move(write)),
      devices_(std::span(&profile, 1), operators, options, journal) {}

Claims HostedFake::ask(const Program& program) {
  Claims claims = ask_devices(program, drivers(), Options());
  const DriverStatus status = claims.answers[id].reply.status;
  dead_ = status == DriverStatus::dead;
  if (status == DriverStatus::reset) steps_lost_ = steps_compiled_;
  return claims;
}

void HostedFake::log_query(const Model& model, const Claims& claims, std::span<const NodeId> on_offer,
                           std::span<const Step> steps, bool after_layout) {
  LogEntry& query = *std::ranges::find(journal_.log.entries, id, &LogEntry::device);
  query.nodes.clear();
  query.after_layout = after_layout;
  for (const NodeId node : on_offer) {
    if (const std::optional<Refusal>& refusal = claims.refusal(id, node)) {
      query.refusals.push_back({node, refusal->rule, refusal->reason});
    } else {
      query.nodes.push_back(node);
    }
  }
  for (const Step& step : steps) query.groups.push_back(step.nodes);
  const Reply& reply = claims.answers[id].reply;
  write_log({{EventKind::query, id, StepId(), reply.status, reply.message, reply.duration}}, model);
}

StepResult<HostedFake::Compiled> HostedFake::compile(const Program& program, const Step& step) {
  const int number = steps_compiled_++;
  FAKENPU_TRY(check_alive(number));
  const std::vector<Constant> constants = constants_of(program, step);
  Trace trace;
  auto executable =
      compile_step(driver(), {program.model, program.facts, step.nodes, step.inputs, step.outputs, constants},
                   {id, profile_, StepId(number), trace});
  write_log(trace, program.model);
  if (!executable) return give_up(executable.error(), number);
  return Compiled{number, std::move(*executable), std::vector<std::atomic<std::size_t>>(step.outputs.size())};
}

StepResult<HostedFake::Compiled> HostedFake::load(const Program& program, const Step& step, std::vector<NodeId> fused,
                                                  int number) {
  steps_compiled_ = std::max(steps_compiled_, number + 1);
  FAKENPU_TRY(check_alive(number));
  const std::vector<Constant> constants = constants_of(program, step);
  const CompileRequest request{program.model, program.facts, step.nodes, step.inputs, step.outputs, constants};
  LogEntry entry{.kind = EntryKind::load, .device = id};
  describe_step(request, number, entry);
  write_(entry, program.model);
  return Compiled{number, driver().load(request, std::move(fused), number),
                  std::vector<std::atomic<std::size_t>>(step.outputs.size())};
}

StepResult<std::vector<Tensor>> HostedFake::execute(const Program& program, const Step& step, Compiled& compiled,
                                                    std::span<const Tensor* const> inputs) {
  FAKENPU_TRY(check_alive(compiled.number));
  Trace trace;
  std::vector<Tensor> results(step.outputs.size());
  const std::function<Buffer(std::size_t)> allocate = allocate_buffer;
  const StepCall call{program.model, program.facts,       step.inputs, inputs, step.outputs, compiled.learned_bytes, {},
                      allocate,      limits::tensor_bytes};
  const auto done = execute_step(*compiled.executable, call, {id, profile_, StepId(compiled.number), trace}, results);
  write_log(trace, program.model);
  if (!done) return give_up(done.error(), compiled.number);
  return results;
}

std::unexpected<StepFailure> HostedFake::give_up(const StepFailure& failure, std::optional<int> step) {
  dead_ |= failure.device_died && !failure.comes_back;
  if (failure.comes_back) steps_lost_ = steps_compiled_;
  write_({.kind = EntryKind::failure, .step = step, .status = failure.error.status, .cause = failure.error.message},
         {});
  return std::unexpected(failure);
}

StepResult<> HostedFake::check_alive(int step) {
  if (!dead_ && step >= steps_lost_) return {};
  const std::string_view state = dead_ ? "is dead" : "was reset, and has lost this step";
  return give_up({{Status::device_failed, fmt::format("device \"{}\" {}", profile_.name, state)}}, step);
}

// Empties the journal, since a session may run for days. The step runner's trace adds causes, durations and retries.
void HostedFake::write_log(const Trace& trace, const Model& model) {
  auto event = trace.begin();
  for (LogEntry& entry : std::exchange(journal_.log.entries, {})) {
    if (entry.device != id) continue;
    if (entry.is_call() && event != trace.end()) {
      entry.cause = event->cause;
      entry.duration = event++->duration;
    }
    write_(entry, model);
    for (; entry.is_call() && event != trace.end() && event->kind == EventKind::retry; ++event)
      write_({.kind = EntryKind::retry, .step = entry.step, .cause = event->cause}, model);
  }
}

}  // namespace fakenpu
