#include "drivers_fake/fake_driver.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "drivers_fake/bad_replies.h"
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
  const void* session = nullptr;  // the identity of its model
  std::optional<Reply> failure;   // what a fault or a breach has already decided
  std::optional<ReplyForm> form;

  // A failure can come with all that a success would bring.
  bool does_its_work() const { return !failure || form == ReplyForm::like_success; }
};

Reply failure_for(FaultKind kind, std::int64_t number) {
  const std::string message = fmt::format("injected fault \"{}\" in call {}", name_of(kind), number);
  if (kind == FaultKind::timeout) return {.status = DriverStatus::timeout, .message = message, .duration = deadline};
  if (kind == FaultKind::reset) return {DriverStatus::reset, message};
  return {kind == FaultKind::dead ? DriverStatus::dead : DriverStatus::error, message};
}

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
      reply = bad_query_reply(call.form, query.nodes.size());
    } else if (call.form == ReplyForm::like_success) {
      reply.refusals.resize(query.nodes.size());
    } else if (!call.failure) {
      reply.refusals = is_host_ ? std::vector<std::optional<Refusal>>(query.nodes.size())
                                : judge_nodes(profile_, query, options_.host_cpu);
      reply.unfused = unfused_groups(profile_, query, options_.host_cpu);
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
    if (call.entry.fault == FaultKind::bad_reply) {
      reply = bad_compile_reply(call.form);
    } else if (call.does_its_work()) {
      reply.executable = std::make_unique<Compiled>(*this, request, step);
    }
    end_call(call, reply);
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
          outputs_(request.outputs.begin(), request.outputs.end()),
          step_(step),
          resets_before_(driver.resets()) {
      ++driver_.journal_.executables_alive;
    }
    Compiled(const Compiled&) = delete;
    Compiled& operator=(const Compiled&) = delete;
    ~Compiled() override { --driver_.journal_.executables_alive; }

    Reply execute(std::span<const Tensor* const> inputs, std::span<OutputSlot> slots) override {
      PendingCall call = driver_.begin_call(Phase::execute, model_, interpreter_.nodes(), resets_before_);
      call.entry.step = step_;
      driver_.refuse_on(breach_in(inputs, interpreter_.inputs(), model_, facts_, driver_.profile_), call);
      if (slots.size() != outputs_.size()) driver_.refuse_on("missing output: the number of buffers is wrong", call);
      Reply reply = call.does_its_work() ? compute(call, inputs, slots) : Reply();
      if (call.failure) reply = *call.failure;
      driver_.end_call(call, reply);
      return reply;
    }

   private:
    Reply compute(PendingCall& call, std::span<const Tensor* const> inputs, std::span<OutputSlot> slots) const {
      const std::optional<FaultKind> fault = call.entry.fault;
      if (fault == FaultKind::never_enough) return never_enough_reply(call.form, outputs_, facts_, slots);
      auto [reply, outputs] = interpreter_.run(inputs);
      if (reply.status != DriverStatus::ok) {
        if (fault == FaultKind::bad_reply || fault == FaultKind::corrupt) driver_.take_back_fault(call);
      } else if (fault == FaultKind::bad_reply) {
        const std::size_t variety = static_cast<std::size_t>(call.number) + outputs[0].size();
        return bad_execute_reply(call.form, variety, outputs, outputs_, facts_, slots);
      } else {
        if (fault == FaultKind::corrupt) corrupt_outputs(outputs);
        reply.status = deliver_outputs(outputs, driver_.profile_.shape_reports, slots);
        const bool has_delivered = reply.status == DriverStatus::ok && std::ranges::any_of(outputs, &Tensor::size);
        if (fault == FaultKind::corrupt && !has_delivered) driver_.take_back_fault(call);
      }
      return reply;
    }

    FakeDriver& driver_;
    const Model& model_;
    const ValueFacts& facts_;
    Interpreter interpreter_;
    ValueIds outputs_;
    int step_;
    int resets_before_;
  };

  int resets() const { return is_host_ ? 0 : journal_.history->resets(profile_); }

  // `resets_before` is the number of resets before the step was compiled, if the call is about a compiled one.
  PendingCall begin_call(Phase phase, const Model& model, std::span<const NodeId> nodes,
                         std::optional<int> resets_before = {}) {
    PendingCall call{.entry = {.kind = kind_of(phase), .device = id_}, .session = identity(model)};
    {
      const std::scoped_lock lock(mutex_);
      call.number = ++calls_[static_cast<std::size_t>(phase)];
      if (!is_host_) admit(phase, resets_before, call);
      if (!call.failure) inject_fault(phase, model, nodes, call);
    }
    journal_.during_call();
    if (call.entry.fault)
      std::this_thread::sleep_for(std::chrono::duration<double>(profile_.faults[call.entry.fault_index].seconds));
    return call;
  }

  void admit(Phase phase, std::optional<int> resets_before, PendingCall& call) {
    if (std::ranges::contains(calling_, call.session))
      refuse_on(fmt::format("overlapping calls: a call to {} while another is under way", name_of(phase)), call);
    calling_.push_back(call.session);
    if (dead_) {
      refuse_on(fmt::format("work after death: a call to {}", name_of(phase)), call);
      call.failure->status = DriverStatus::dead;
    } else if (resets_before && *resets_before < resets()) {
      // The call of another session may have met the reset. Then this one hears of it only now.
      if (*resets_before < resets_told_[call.session])
        refuse_on("lost step: a call to execute a step from before a reset", call);
      call.failure = {DriverStatus::reset, "the device was reset, and has lost this step"};
    }
  }

  void inject_fault(Phase phase, const Model& model, std::span<const NodeId> nodes, PendingCall& call) {
    for (std::size_t i = 0; i < profile_.faults.size(); ++i) {
      const Fault& fault = profile_.faults[i];
      if (fault.at != phase || fault.call.value_or(call.number) != call.number) continue;
      if (!fault.op.empty() && !has_operator(model, nodes, fault.op)) continue;
      if (fault.once && taken_back_.erase(i) == 0 && !journal_.history->spend(profile_, i)) continue;
      call.entry.fault = fault.kind;
      call.entry.fault_index = i;
      call.form = fault.form;
      if (is_honest_failure(fault.kind)) call.failure = failure_for(fault.kind, call.number);
      if (fault.kind == FaultKind::reset) journal_.history->note_reset(profile_);
      dead_ = fault.kind == FaultKind::dead;
      return;
    }
  }

  // The call's fault had no result to spoil. It is not logged, and one that strikes once waits for the next call.
  void take_back_fault(PendingCall& call) {
    const std::scoped_lock lock(mutex_);
    taken_back_.insert(std::exchange(call.entry.fault_index, 0));
    call.entry.fault.reset();
  }

  void refuse_on(const std::optional<std::string>& breach, PendingCall& call) {
    if (!breach) return;
    journal_.record_breach(id_, *breach);
    if (!call.failure) call.failure = {DriverStatus::error, *breach};
    call.form.reset();
  }

  void end_call(PendingCall& call, const Reply& reply) {
    call.entry.reply = reply.status;
    journal_.record(std::move(call.entry));
    if (is_host_) return;
    const std::scoped_lock lock(mutex_);
    calling_.erase(std::ranges::find(calling_, call.session));
    if (reply.status == DriverStatus::reset) resets_told_[call.session] = resets();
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
  std::set<std::size_t> taken_back_;  // positions in the profile's faults
  // By session, since several may share a driver.
  std::map<const void*, std::vector<NodeId>> claimed_;
  std::map<const void*, int> resets_told_;
  SmallVector<const void*, 2> calling_;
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
