#include <algorithm>

#include "drivers_fake/fake_driver.h"

namespace fakenpu {
namespace {

class RecordedExecutable final : public Executable {
 public:
  RecordedExecutable(std::unique_ptr<Executable> inner, DeviceId device, int step, Journal& journal)
      : inner_(std::move(inner)), device_(device), step_(step), journal_(journal) {}

  Reply execute(std::span<const Tensor* const> inputs, std::span<OutputSlot> outputs) override {
    journal_.during_call();
    Reply reply = inner_->execute(inputs, outputs);
    journal_.record({.kind = EntryKind::execute, .device = device_, .step = step_, .reply = reply.status});
    return reply;
  }

 private:
  std::unique_ptr<Executable> inner_;
  DeviceId device_;
  int step_;
  Journal& journal_;
};

class RecordedDriver final : public Driver {
 public:
  RecordedDriver(std::unique_ptr<Driver> inner, DeviceId id, Journal& journal)
      : inner_(std::move(inner)), id_(id), journal_(journal) {}

  const DeviceInfo& info() const override { return inner_->info(); }

  QueryReply query(const Query& query) override {
    QueryReply reply = inner_->query(query);
    LogEntry call{.kind = EntryKind::query, .device = id_, .reply = reply.status, .nodes_asked = query.nodes.size()};
    if (reply.status == DriverStatus::ok && reply.refusals.size() == query.nodes.size()) {
      for (std::size_t i = 0; i < query.nodes.size(); ++i) {
        if (!reply.refusals[i]) call.nodes.push_back(query.nodes[i]);
      }
    } else {
      // The runtime would quietly do without the device, and the driver's author would never know.
      journal_.record_breach(id_, "failed query: the device gave no answer for each node. " + reply.message);
    }
    journal_.record(std::move(call));
    return reply;
  }

  CompileReply compile(const CompileRequest& request) override {
    CompileReply reply = inner_->compile(request);
    const int step = steps_++;
    LogEntry call{.kind = EntryKind::compile, .device = id_, .reply = reply.status};
    describe_step(request, step, call);
    journal_.record(std::move(call));
    if (reply.executable)
      reply.executable = std::make_unique<RecordedExecutable>(std::move(reply.executable), id_, step, journal_);
    return reply;
  }

 private:
  std::unique_ptr<Driver> inner_;
  DeviceId id_;
  Journal& journal_;
  int steps_ = 0;
};

}  // namespace

std::unique_ptr<Driver> make_recorded_driver(std::unique_ptr<Driver> driver, DeviceId id, Journal& journal) {
  return std::make_unique<RecordedDriver>(std::move(driver), id, journal);
}

}  // namespace fakenpu
