#include "drivers_fake/fake_driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "drivers_fake/contract.h"
#include "drivers_fake/interpreter.h"
#include "drivers_fake/outputs.h"
#include "drivers_fake/profile/support.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

constexpr double deadline = 1000;  // in simulated time

bool has_operator(const Model& model, std::span<const NodeId> nodes, std::string_view op) {
  return std::ranges::any_of(nodes, [&](NodeId id) {
    return qualified_op(model.nodes[id]) == op || std::ranges::any_of(bodies(model.nodes[id]), [&](GraphId body) {
             return has_operator(model, model.graphs[body].nodes, op);
           });
  });
}

std::vector<NodeId> fused_nodes(const Query& query, const QueryReply& reply) {
  std::vector<NodeId> nodes;
  for (std::size_t i = 0; i < query.quantised_groups.size(); ++i) {
    if (!reply.unfused[i]) nodes.append_range(query.quantised_groups[i]);
  }
  std::ranges::sort(nodes);
  return nodes;
}

// A model may be moved between query and compile; its nodes stay where they are.
const void* identity(const Model& model) { return std::to_address(model.nodes.begin()); }

// A call from its arrival to its entry in the log.
struct PendingCall {
  LogEntry entry;
  std::int64_t number = 0;
  std::optional<Reply> failure;  // what a fault or a breach has already decided
};

class FakeDriver final : public Fake {
 public:
  FakeDriver(const Profile& profile, DeviceId id, const Operators& operators, const Options& options, Journal& journal,
             bool is_host)
      : profile_(profile), id_(id), operators_(operators), options_(options), journal_(journal), is_host_(is_host) {}

  const DeviceInfo& info() const override { return profile_; }

  QueryReply query(const Query& query) override {
    PendingCall call = begin_call(Phase::query, query.model, query.nodes);
    call.entry.nodes_asked = query.nodes.size();
    QueryReply reply{call.failure.value_or(Reply())};
    if (call.entry.fault == FaultKind::bad_reply) {
      // Claims of everything, one too many or too few.
      reply.refusals.resize(query.nodes.size() % 2 == 0 ? query.nodes.size() + 1 : query.nodes.size() - 1);
    } else if (!call.failure) {
      reply.refusals =
          is_host_ ? std::vector<std::optional<Refusal>>(query.nodes.size()) : judge_nodes(profile_, query);
      reply.unfused = unfused_groups(profile_, query);
      call.entry.nodes.reserve(query.nodes.size());
      for (std::size_t i = 0; i < query.nodes.size(); ++i) {
        if (!reply.refusals[i]) call.entry.nodes.push_back(query.nodes[i]);
      }
      std::ranges::sort(call.entry.nodes);
      const std::scoped_lock lock(mutex_);
      claimed_[identity(query.model)] = call.entry.nodes;
      if (profile_.precision == DType::float16) fused_[identity(query.model)] = fused_nodes(query, reply);
    }
    end_call(call, reply);
    return reply;
  }

  CompileReply compile(const CompileRequest& request) override {
    PendingCall call = begin_call(Phase::compile, request.model, request.nodes);
    const auto step = static_cast<int>(call.number - 1);
    describe_step(request, step, call.entry);
    {
      const std::scoped_lock lock(mutex_);
      refuse_on(breach_in(request, claimed_[identity(request.model)]), call);
    }
    CompileReply reply{call.failure.value_or(Reply())};
    const bool succeeds = !call.failure && call.entry.fault != FaultKind::bad_reply;
    end_call(call, reply);
    if (succeeds) reply.executable = std::make_unique<Compiled>(*this, request, step);
    return reply;
  }

  void keep_claims(const Model& model, std::span<const NodeId> nodes) override {
    const std::scoped_lock lock(mutex_);
    std::vector<NodeId>& claimed = claimed_[identity(model)];
    claimed.append_range(nodes);
    std::ranges::sort(claimed);
  }

  std::vector<NodeId> fused_in(const Model& model) override {
    const std::scoped_lock lock(mutex_);
    const auto found = fused_.find(identity(model));
    return found != fused_.end() ? found->second : std::vector<NodeId>();
  }

  std::unique_ptr<Executable> load(const CompileRequest& request, std::vector<NodeId> fused, int step) override {
    {
      const std::scoped_lock lock(mutex_);
      fused_[identity(request.model)] = std::move(fused);
    }
    return std::make_unique<Compiled>(*this, request, step);
  }

 private:
  class Compiled final : public Executable {
   public:
    Compiled(FakeDriver& driver, const CompileRequest& request, int step)
        : driver_(driver),
          model_(request.model),
          facts_(request.facts),
          interpreter_(request, driver.profile_, driver.operators_, driver.options_, driver.fused_in(model_)),
          output_count_(request.outputs.size()),
          step_(step) {
      ++driver_.journal_.executables_alive;
    }
    Compiled(const Compiled&) = delete;
    Compiled& operator=(const Compiled&) = delete;
    ~Compiled() override { --driver_.journal_.executables_alive; }

    Reply execute(std::span<const Tensor* const> inputs, std::span<OutputSlot> slots) override {
      PendingCall call = driver_.begin_call(Phase::execute, model_, interpreter_.nodes());
      call.entry.step = step_;
      driver_.refuse_on(breach_in(inputs, interpreter_.inputs(), model_, facts_, driver_.profile_), call);
      if (slots.size() != output_count_) driver_.refuse_on("missing output: the number of buffers is wrong", call);
      Reply reply = call.failure ? *call.failure : compute(call, inputs, slots);
      driver_.end_call(call, reply);
      return reply;
    }

   private:
    Reply compute(PendingCall& call, std::span<const Tensor* const> inputs, std::span<OutputSlot> slots) const {
      std::optional<FaultKind>& fault = call.entry.fault;
      if (fault == FaultKind::never_enough) {
        for (OutputSlot& slot : slots) slot.too_small = true;
        return {DriverStatus::too_small};
      }
      auto [reply, outputs] = interpreter_.run(inputs);
      if (reply.status != DriverStatus::ok) {
        fault.reset();
      } else if (fault == FaultKind::bad_reply) {
        report_impossible_shape(outputs, static_cast<std::size_t>(call.number) + outputs[0].size(), slots);
      } else {
        if (fault == FaultKind::corrupt) corrupt_outputs(outputs);
        reply.status = deliver_outputs(outputs, driver_.profile_.shape_reports, slots);
      }
      return reply;
    }

    FakeDriver& driver_;
    const Model& model_;
    const ValueFacts& facts_;
    Interpreter interpreter_;
    std::size_t output_count_;
    int step_;
  };

  PendingCall begin_call(Phase phase, const Model& model, std::span<const NodeId> nodes) {
    const std::scoped_lock lock(mutex_);
    PendingCall call{{.kind = kind_of(phase), .device = id_}, ++calls_[static_cast<std::size_t>(phase)]};
    if (dead_) {
      refuse_on(fmt::format("work after death: a call to {}", name_of(phase)), call);
      call.failure->status = DriverStatus::dead;
      return call;
    }
    const auto fault = std::ranges::find_if(profile_.faults, [&](const Fault& candidate) {
      return candidate.at == phase && candidate.call.value_or(call.number) == call.number &&
             (candidate.op.empty() || has_operator(model, nodes, candidate.op));
    });
    if (fault == profile_.faults.end()) return call;

    call.entry.fault = fault->kind;
    call.entry.fault_index = static_cast<std::size_t>(fault - profile_.faults.begin());
    const std::string message = fmt::format("injected fault \"{}\" in call {}", name_of(fault->kind), call.number);
    if (fault->kind == FaultKind::error) call.failure = {DriverStatus::error, message};
    if (fault->kind == FaultKind::timeout)
      call.failure = {.status = DriverStatus::timeout, .message = message, .duration = deadline};
    if (fault->kind == FaultKind::dead) call.failure = {DriverStatus::dead, message};
    dead_ = fault->kind == FaultKind::dead;
    return call;
  }

  void refuse_on(const std::optional<std::string>& breach, PendingCall& call) {
    if (!breach) return;
    journal_.record_breach(id_, *breach);
    if (!call.failure) call.failure = {DriverStatus::error, *breach};
  }

  void end_call(PendingCall& call, const Reply& reply) {
    call.entry.reply = reply.status;
    journal_.record(std::move(call.entry));
  }

  const Profile& profile_;
  DeviceId id_;
  const Operators& operators_;
  Options options_;
  Journal& journal_;
  bool is_host_;

  std::mutex mutex_;
  std::array<std::int64_t, 3> calls_{};
  bool dead_ = false;
  std::map<const void*, std::vector<NodeId>> claimed_;
  std::map<const void*, std::vector<NodeId>> fused_;  // only for a device in half precision
};

const Profile& host_profile() {
  static const Profile host{{.name = std::string(host_name), .kind = DeviceKind::cpu, .cost = {.compute = 1}}};
  return host;
}

}  // namespace

std::unique_ptr<Driver> make_fake_driver(const Profile& profile, DeviceId id, const Operators& operators,
                                         const Options& options, Journal& journal) {
  return std::make_unique<FakeDriver>(profile, id, operators, options, journal, false);
}

FakeDevices::FakeDevices(std::span<const Profile> profiles, const Operators& operators, const Options& options,
                         Journal& journal)
    : owned_(profiles.size() + 1), drivers_(profiles.size() + 1) {
  for (const DeviceId id : drivers_.ids()) {
    const bool is_host = id == host_of(drivers_);
    replace(id, std::make_unique<FakeDriver>(is_host ? host_profile() : profiles[id.index()], id, operators, options,
                                             journal, is_host));
  }
}

void FakeDevices::replace(DeviceId id, std::unique_ptr<Driver> driver) {
  drivers_[id] = driver.get();
  owned_[id.index()] = std::move(driver);
}

}  // namespace fakenpu
