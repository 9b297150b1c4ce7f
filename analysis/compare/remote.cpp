#include "analysis/compare/remote.h"

#include <array>

#include "fuzz/campaign/messages.h"

namespace fakenpu::compare {

std::optional<Result<std::string>> Remote::call(const Scenario& scenario, double deadline) {
  const auto serve = [this](process::Link& link) {
    for (bool is_starting = true;;) {
      const CheckRequest request = decode<CheckRequest>(link.receive());
      process::Limits limits = limits_for(request.scenario, options_);
      limits.seconds += is_starting ? start_seconds_ : 0;
      link.begin_case(limits);
      const Result<std::string> reply = work_(request.scenario);
      link.end_case();
      is_starting = !reply;  // an external heuristic starts again after a failure
      link.send(encode(reply));
    }
  };
  if (!worker_) worker_ = std::make_unique<process::Worker>(serve, options_.echo);
  worker_->send(encode(CheckRequest{scenario}));
  while (!worker_->has_ended() && !is_over(deadline)) {
    wait_for_any(std::array{worker_.get()});
    if (const auto message = worker_->next_message()) {
      has_answered_ = true;
      return decode<Result<std::string>>(*message);
    }
  }

  const std::optional<Finding> failure = worker_->failure().transform(finding_of);
  worker_.reset();
  if (!failure) return std::nullopt;
  if (failure->property == hang_property && !has_answered_) start_seconds_ = 0;  // it was no slow start
  return fail(failure->property == hang_property ? Status::timeout : Status::device_failed, "{}", failure->message);
}

}  // namespace fakenpu::compare
