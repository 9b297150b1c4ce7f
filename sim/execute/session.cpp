#include "sim/execute/session.h"

#include <algorithm>
#include <mutex>

#include "sim/base/fail.h"
#include "sim/execute/compiled_plan.h"
#include "sim/execute/request.h"
#include "sim/execute/run.h"

namespace fakenpu {
namespace {

std::shared_ptr<const Planning> plan_and_trace(const Model& model, const Runtime& runtime, Trace& trace) {
  auto planning = std::make_shared<const Planning>(
      plan_model(model, runtime.drivers, runtime.options, runtime.heuristic, *runtime.operators));
  trace.reserve(trace.size() + runtime.drivers.size() + planning->plan.steps.size());
  for (const DeviceId device : planning->claims.answers.ids()) {
    const Claims::Answer& answer = planning->claims.answers[device];
    if (answer.usable)
      trace.push_back(
          {EventKind::query, device, StepId(), answer.reply.status, answer.reply.message, answer.reply.duration});
  }
  return planning;
}

// The whole model on the host CPU, for runs outside the bounds. It is planned afresh and without them, since
// whatever was folded or inferred from the bounds is wrong for such a run.
class UnboundedPlan {
 public:
  UnboundedPlan(Model model, const Runtime& bounded) : model_(std::move(model)), runtime_(bounded) {
    runtime_.drivers = Drivers(1, bounded.drivers[host_of(bounded.drivers)]);
    runtime_.heuristic = [](const Problem&) { return Grouping(); };
    runtime_.options.bounds.clear();
  }

  RunResult run(const Signature& signature, const CheckedRequest& request) {
    Trace trace;
    std::call_once(once_, [&] {
      const auto planning = plan_and_trace(model_, runtime_, trace);
      compiled_ =
          planning->error ? std::unexpected(*planning->error) : CompiledPlan::compile(planning, runtime_, trace);
    });
    RunResult result =
        compiled_ ? run_plan(**compiled_, signature, request, runtime_.options) : RunResult{compiled_.error()};
    result.trace.insert_range(result.trace.begin(), trace);
    return result;
  }

 private:
  Model model_;
  Runtime runtime_;
  std::once_flag once_;
  Result<std::unique_ptr<CompiledPlan>> compiled_;
};

class PlannedSession final : public Session {
 public:
  PlannedSession(const Model& model, Runtime runtime) : runtime_(std::move(runtime)), signature_(model) {
    const Options& options = runtime_.options;
    if (options.out_of_bounds == OutOfBounds::cpu && options.host_cpu && !options.bounds.empty())
      unbounded_.emplace(model, runtime_);
  }

  Result<> prepare(const Model& model, Prepared& prepared) {
    prepared.planning = plan_and_trace(model, runtime_, prepared.trace);
    if (prepared.planning->error) return std::unexpected(*prepared.planning->error);
    FAKENPU_LET(compiled, CompiledPlan::compile(prepared.planning, runtime_, prepared.trace));
    compiled_ = std::move(compiled);
    prepared.placement = compiled_->placement();
    return {};
  }

  RunResult run(const RunRequest& request) override {
    const auto checked = check_request(signature_, request);
    if (!checked) return {checked.error()};
    const auto inside = check_bounds(compiled_->program(), *checked);
    if (inside) return run_plan(*compiled_, signature_, *checked, runtime_.options);
    return unbounded_ ? run_on_host(*checked, inside.error().message) : RunResult{inside.error()};
  }

 private:
  RunResult run_on_host(const CheckedRequest& request, const std::string& cause) {
    const DeviceId host = host_of(runtime_.drivers);
    RunResult result = unbounded_->run(signature_, request);
    for (Event& event : result.trace) {
      event.device = host;
      event.step = StepId();
    }
    Trace moves;
    for (const StepId step : compiled_->placement().ids()) {
      if (compiled_->placement()[step] != host)
        moves.push_back({EventKind::fallback, host, step, DriverStatus::ok, cause});
    }
    result.fallbacks = static_cast<int>(moves.size());
    result.trace.insert_range(result.trace.begin(), moves);
    return result;
  }

  Runtime runtime_;
  Signature signature_;
  std::unique_ptr<CompiledPlan> compiled_;
  std::optional<UnboundedPlan> unbounded_;
};

}  // namespace

Prepared prepare(const Model& model, Runtime runtime) {
  Prepared prepared;
  auto session = std::make_unique<PlannedSession>(model, std::move(runtime));
  prepared.session =
      session->prepare(model, prepared).transform([&]() -> std::unique_ptr<Session> { return std::move(session); });
  return prepared;
}

}  // namespace fakenpu
