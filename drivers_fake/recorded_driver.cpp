#include <algorithm>

#include "drivers_fake/fake_driver.h"

namespace fakenpu {
namespace {

Call call_of(DeviceId device, Phase phase, const Reply& reply) {
  const bool model_failed = reply.status == DriverStatus::model_failed;
  return {.device = device,
          .phase = phase,
          .status = reply.status,
          .model_status = model_failed ? reply.model_status : Status::ok};
}

class RecordedExecutable final : public Executable {
 public:
  RecordedExecutable(std::unique_ptr<Executable> inner, DeviceId device, std::size_t compiled_by, Journal& journal)
      : inner_(std::move(inner)), device_(device), compiled_by_(compiled_by), journal_(journal) {}

  Reply execute(std::span<const Tensor* const> inputs, std::span<OutputSlot> outputs) override {
    Reply reply = inner_->execute(inputs, outputs);
    Call call = call_of(device_, Phase::execute, reply);
    call.compiled_by = compiled_by_;
    journal_.record(std::move(call));
    return reply;
  }

 private:
  std::unique_ptr<Executable> inner_;
  DeviceId device_;
  std::size_t compiled_by_;
  Journal& journal_;
};

class RecordedDriver final : public Driver {
 public:
  RecordedDriver(std::unique_ptr<Driver> inner, DeviceId id, Journal& journal)
      : inner_(std::move(inner)), id_(id), journal_(journal) {}

  const DeviceInfo& info() const override { return inner_->info(); }

  QueryReply query(const Query& query) override {
    QueryReply reply = inner_->query(query);
    Call call = call_of(id_, Phase::query, reply);
    call.nodes_asked = query.nodes.size();
    if (reply.status == DriverStatus::ok && reply.refusals.size() == query.nodes.size()) {
      for (std::size_t i = 0; i < query.nodes.size(); ++i) {
        if (!reply.refusals[i]) call.nodes.push_back(query.nodes[i]);
      }
    } else {
      // The runtime would quietly do without the device, and the driver's author would never know.
      journal_.record_breach("failed query: device \"" + info().name + "\" gave no answer for each node. " +
                             reply.message);
    }
    journal_.record(std::move(call));
    return reply;
  }

  CompileReply compile(const CompileRequest& request) override {
    CompileReply reply = inner_->compile(request);
    Call call = call_of(id_, Phase::compile, reply);
    call.nodes.assign_range(request.nodes);
    const std::size_t position = journal_.record(std::move(call));
    if (reply.executable)
      reply.executable = std::make_unique<RecordedExecutable>(std::move(reply.executable), id_, position, journal_);
    return reply;
  }

 private:
  std::unique_ptr<Driver> inner_;
  DeviceId id_;
  Journal& journal_;
};

}  // namespace

std::unique_ptr<Driver> make_recorded_driver(std::unique_ptr<Driver> driver, DeviceId id, Journal& journal) {
  return std::make_unique<RecordedDriver>(std::move(driver), id, journal);
}

}  // namespace fakenpu
