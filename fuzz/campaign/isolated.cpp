#include "fuzz/campaign/isolated.h"

#include <array>
#include <map>
#include <utility>

#include "fuzz/campaign/guarded.h"
#include "fuzz/campaign/messages.h"
#include "sim/base/fail.h"
#include "support/process/shared_memory.h"

namespace fakenpu {
namespace {

[[noreturn]] void serve(const Harness& harness, Startup& startup, process::Link& link) {
  std::map<TargetKind, std::unique_ptr<Target>> targets;
  while (true) {
    CheckRequest request = decode<CheckRequest>(link.receive());
    std::unique_ptr<Target>& target = targets[request.scenario.target];
    if (!target) {
      startup.begin();
      target = start_target(request.scenario.target, harness, link);
    }
    if (!target) continue;
    if (request.failure) {
      link.send(encode(WorkerReply(
          blame_worker_failure(*request.failure, request.scenario, *target, request.options, harness, link))));
      continue;
    }
    link.send(encode(WorkerReply(startup.check(request.scenario, *target, request.options, harness, link))));
  }
}

}  // namespace

// One worker, and those that replace it, with its current job.
class IsolatedChecker::Slot {
 public:
  Slot(const Harness& harness, StartMode mode) : harness_(harness) { startup_->set_mode(mode); }

  bool is_busy() const { return request_.has_value(); }
  std::size_t number() const { return number_; }
  process::Worker* worker() { return worker_.get(); }

  void start(std::size_t number, Job job) {
    number_ = number;
    request_ = CheckRequest{std::move(job.scenario), job.options};
    send_request();
  }

  void abandon() {
    worker_.reset();
    request_.reset();
  }

  // Nothing while the job is under way.
  std::optional<Result<Checked>> take_result() {
    std::optional<Result<Checked>> result = read_replies();
    if (!result && worker_->has_ended()) result = handle_failure(worker_->failure().value());
    if (result) request_.reset();
    return result;
  }

 private:
  void send_request() {
    if (!worker_ || worker_->has_ended()) {
      target_names_.clear();
      worker_ = std::make_unique<process::Worker>([this](process::Link& link) { serve(harness_, *startup_, link); },
                                                  harness_.workers.echo);
    }
    worker_->send(encode(*request_));
  }

  std::optional<Result<Checked>> read_replies() {
    while (const auto message = worker_->next_message()) {
      WorkerReply reply = decode<WorkerReply>(*message);
      if (auto* error = std::get_if<Error>(&reply)) return std::unexpected(std::move(*error));
      std::string& name = target_names_[request_->scenario.target];
      if (auto* verdict = std::get_if<Verdict>(&reply)) return Checked{std::move(*verdict), name};
      name = std::get<TargetStarted>(reply).name;
    }
    return std::nullopt;
  }

  // Only a target can say whether a crash is a known fault, so the next worker is asked. After a slow start, that
  // worker checks the scenario again instead.
  std::optional<Result<Checked>> handle_failure(const process::Failure& failure) {
    const auto name = target_names_.find(request_->scenario.target);
    if (name == target_names_.end()) return std::unexpected(start_error(finding_of(failure)));
    if (request_->failure) return Checked{{.findings = {*request_->failure}}, name->second};
    request_->failure = startup_->finding_for(failure, harness_.workers);
    send_request();
    return std::nullopt;
  }

  const Harness& harness_;
  const std::shared_ptr<Startup> startup_ = make_process_shared<Startup>();
  std::unique_ptr<process::Worker> worker_;
  std::map<TargetKind, std::string> target_names_;  // of those that this worker has started
  std::optional<CheckRequest> request_;
  std::size_t number_ = 0;
};

IsolatedChecker::IsolatedChecker(Harness harness, StartMode mode) : harness_(std::move(harness)) {
  slots_.resize(harness_.workers.jobs);
  for (auto& slot : slots_) slot = std::make_unique<Slot>(harness_, mode);
}

IsolatedChecker::~IsolatedChecker() = default;

Result<Checked> IsolatedChecker::check(const Scenario& scenario, const CheckOptions& options, double deadline) {
  Result<Checked> result = fail(Status::timeout, "stopped before the scenario was checked");
  check_each(
      1, [&](std::size_t) { return Job{scenario, options}; },
      [&](std::size_t, Result<Checked> checked) { result = std::move(checked); }, deadline);
  return result;
}

void IsolatedChecker::check_each(std::size_t count, const std::function<std::optional<Job>(std::size_t)>& job,
                                 const std::function<void(std::size_t, Result<Checked>)>& done, double deadline) {
  for (std::size_t next = 0; !is_over(deadline);) {
    std::vector<process::Worker*> busy;
    for (const auto& slot : slots_) {
      for (; !slot->is_busy() && next < count; ++next) {
        if (std::optional<Job> given = job(next)) slot->start(next, std::move(*given));
      }
      if (slot->is_busy()) busy.push_back(slot->worker());
    }
    if (busy.empty()) return;
    wait_for_any(busy);
    for (const auto& slot : slots_) {
      if (!slot->is_busy()) continue;
      if (auto result = slot->take_result()) done(slot->number(), std::move(*result));
    }
  }
  for (const auto& slot : slots_) {
    if (slot->is_busy()) slot->abandon();
  }
}

Result<std::string> call_in_worker(const std::function<Result<std::string>()>& work, const process::Limits& limits,
                                   double deadline) {
  const auto body = [&](process::Link& link) {
    link.begin_case(limits);
    link.send(encode(work()));
  };
  process::Worker worker(body, false);
  while (!worker.has_ended() && !is_over(deadline)) {
    wait_for_any(std::array{&worker});
    if (const auto message = worker.next_message()) return decode<Result<std::string>>(*message);
  }
  if (!worker.failure()) return fail(Status::timeout, "stopped before the end");
  return fail(Status::device_failed, "{}", finding_of(*worker.failure()).message);
}

}  // namespace fakenpu
