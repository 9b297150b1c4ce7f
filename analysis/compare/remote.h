#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>

#include "fuzz/campaign/limits.h"
#include "scenarios/format/scenario.h"
#include "sim/base/fail.h"

namespace fakenpu::compare {

// A function of a scenario that runs in a worker process, which lives from call to call.
class Remote {
 public:
  using Work = std::function<Result<std::string>(const Scenario&)>;

  Remote(Work work, WorkerOptions options) : work_(std::move(work)), options_(options) {}

  // A crash is `device_failed` and a hang `timeout`; the next call gets a new worker. Nothing once `is_over(deadline)`.
  std::optional<Result<std::string>> call(const Scenario& scenario, double deadline);

 private:
  Work work_;
  WorkerOptions options_;
  double start_seconds_ = options_.start_seconds;  // extra time for the first call of a worker
  bool has_answered_ = false;
  std::unique_ptr<process::Worker> worker_;
};

// The same for a function that gives a plain value.
template <class T>
class RemoteFunction {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  RemoteFunction(std::function<Result<T>(const Scenario&)> work, const WorkerOptions& options)
      : remote_([work = std::move(work)](const Scenario& scenario) { return work(scenario).transform(to_bytes); },
                options) {}

  std::optional<Result<T>> operator()(const Scenario& scenario, double deadline) {
    const std::optional<Result<std::string>> reply = remote_.call(scenario, deadline);
    if (!reply) return std::nullopt;
    return reply->transform(from_bytes);
  }

 private:
  static std::string to_bytes(const T& value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
  static T from_bytes(const std::string& bytes) {
    T value;
    std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    return value;
  }

  Remote remote_;
};

}  // namespace fakenpu::compare
