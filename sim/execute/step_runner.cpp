#include "sim/execute/step_runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/driver/replies.h"

namespace fakenpu {
namespace {

constexpr std::size_t first_guess_bytes = 16;
// A wider bound says little about the size that will occur.
constexpr std::size_t guessable_bound_bytes_max = std::size_t{1} << 26;

[[gnu::cold]] std::unexpected<StepFailure> device_failure(Status status, const StepSite& site, std::string_view what,
                                                          std::string_view cause) {
  return std::unexpected(StepFailure{{status, fmt::format("device \"{}\" {}: {}", site.info.name, what, cause)}});
}

std::unexpected<StepFailure> bad_reply(const StepSite& site, std::string_view nonsense) {
  return device_failure(Status::bad_driver_reply, site, "gave a bad reply", nonsense);
}

std::unexpected<StepFailure> failure_of(const Reply& reply, Phase phase, const StepSite& site) {
  const std::string_view verb = name_of(phase);
  switch (reply.status) {
    case DriverStatus::model_failed:
      return std::unexpected(StepFailure{{reply.model_status, reply.message}, false});
    case DriverStatus::shape_refused:
      return device_failure(Status::out_of_bounds, site, "cannot take a shape", reply.message);
    case DriverStatus::timeout:
      return device_failure(Status::timeout, site, fmt::format("missed the deadline to {}", verb), reply.message);
    default: {
      const Status status = phase == Phase::compile ? Status::compile_failed : Status::device_failed;
      auto failure = device_failure(status, site, fmt::format("failed to {}", verb), reply.message);
      failure.error().comes_back = reply.status == DriverStatus::reset;
      failure.error().device_died = reply.status == DriverStatus::dead || failure.error().comes_back;
      return failure;
    }
  }
}

void note_call(EventKind kind, const Reply& reply, const std::optional<std::string>& nonsense, const StepSite& site) {
  site.trace.push_back({kind, site.device, site.step, reply.status, nonsense.value_or(reply.message), reply.duration});
}

// The output buffers of one execution, through its retries.
class OutputBuffers {
 public:
  OutputBuffers(const StepCall& call, const StepSite& site)
      : call_(call), site_(site), buffers_(call.outputs.size()), slots_(call.outputs.size()) {}

  StepResult<> guess() {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const std::size_t bound = bound_bytes(i);
      const bool fixed = facts(i).is_fixed();
      const Buffer* offered = call_.offered.empty() ? nullptr : call_.offered[i];
      if (offered != nullptr && (!fixed || offered->size >= bound)) {
        buffers_[i] = *offered;
      } else if (fixed && bound > call_.tensor_bytes_max) {
        return past_the_limit(i, *facts(i).fixed_shape());
      } else if (fixed || bound <= std::min(guessable_bound_bytes_max, call_.tensor_bytes_max)) {
        FAKENPU_TRY(allocate(i, bound));
      } else {
        FAKENPU_TRY(
            allocate(i, std::min(std::max(call_.learned_bytes[i].load(), first_guess_bytes), call_.tensor_bytes_max)));
      }
    }
    return {};
  }

  std::span<OutputSlot> fresh_slots() {
    for (std::size_t i = 0; i < slots_.size(); ++i) slots_[i] = {.buffer = {buffers_[i].data.get(), buffers_[i].size}};
    return slots_;
  }

  // Retries end: each at least doubles a buffer or takes it to its ceiling, and one at its ceiling cannot grow.
  StepResult<> grow() {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (!slots_[i].too_small) continue;
      const std::size_t size = buffers_[i].size;
      const std::size_t ceiling = std::min(bound_bytes(i), call_.tensor_bytes_max);
      std::size_t wanted = std::max(4 * size, first_guess_bytes);
      if (const std::optional<Shape>& shape = slots_[i].shape) {
        const std::size_t needed = *byte_size(facts(i).dtype, *shape);
        if (needed > call_.tensor_bytes_max) return past_the_limit(i, *shape);
        wanted = std::max(needed, 2 * size);
      } else if (size >= ceiling) {
        return bad_reply(
            site_,
            fmt::format(
                "output \"{}\" is still too small at {} bytes, the most that {} allows, and no shape is reported",
                name(i), size, ceiling == call_.tensor_bytes_max ? "max_tensor_bytes" : "the model"));
      }
      if (auto grown = allocate(i, std::min(wanted, ceiling)); !grown) {
        return slots_[i].shape ? grown : bad_reply(site_, grown.error().error.message + ", and no shape is reported");
      }
      site_.trace.push_back({EventKind::retry, site_.device, site_.step, DriverStatus::too_small,
                             fmt::format("\"{}\" grows from {} to {} bytes", name(i), size, buffers_[i].size)});
    }
    return {};
  }

  void hand_over(std::span<Tensor> results) {
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      results[i] = Tensor(facts(i).dtype, *slots_[i].shape, std::move(buffers_[i].data));
      if (slots_[i].host_only) results[i] = std::move(slots_[i].host_only);
      call_.learned_bytes[i].store(results[i].bytes().size(), std::memory_order_relaxed);
    }
  }

 private:
  const Facts& facts(std::size_t i) const { return call_.facts[call_.outputs[i]]; }
  const std::string& name(std::size_t i) const { return call_.model.values[call_.outputs[i]].name; }

  std::size_t bound_bytes(std::size_t i) const {
    const auto largest = facts(i).largest_shape();
    return largest ? byte_size(facts(i).dtype, *largest).value_or(SIZE_MAX) : SIZE_MAX;
  }

  StepResult<> allocate(std::size_t i, std::size_t size) {
    buffers_[i] = {};  // first, so that the old buffer and the new are never both held
    try {
      buffers_[i] = call_.allocate(size);
      return {};
    } catch (const std::bad_alloc&) {
      return std::unexpected(
          StepFailure{{Status::limit_exceeded, fmt::format("no memory for {} bytes of \"{}\"", size, name(i))}, false});
    }
  }

  std::unexpected<StepFailure> past_the_limit(std::size_t i, const Shape& shape) const {
    const std::string message = fmt::format("\"{}\" is {}{}, past the tensor size limit: max_tensor_bytes is {}",
                                            name(i), name_of(facts(i).dtype), to_string(shape), call_.tensor_bytes_max);
    return std::unexpected(StepFailure{{Status::limit_exceeded, message}, false});
  }

  const StepCall& call_;
  const StepSite& site_;
  std::vector<Buffer> buffers_;
  std::vector<OutputSlot> slots_;
};

}  // namespace

StepResult<std::unique_ptr<Executable>> compile_step(Driver& driver, const CompileRequest& request,
                                                     const StepSite& site) {
  CompileReply reply = driver.compile(request);
  const auto nonsense = nonsense_in(reply);
  note_call(EventKind::compile, reply, nonsense, site);
  if (nonsense) return bad_reply(site, *nonsense);
  if (reply.status != DriverStatus::ok) return failure_of(reply, Phase::compile, site);
  return std::move(reply.executable);
}

StepResult<> execute_step(Executable& executable, const StepCall& call, const StepSite& site,
                          std::span<Tensor> results) {
  for (std::size_t i = 0; i < call.inputs.size(); ++i) {
    if (const auto objection = shape_objection(site.info, call.input_tensors[i]->shape())) {
      const std::string what = fmt::format("cannot take \"{}\"", call.model.values[call.inputs[i]].name);
      return device_failure(Status::out_of_bounds, site, what, *objection);
    }
  }

  OutputBuffers buffers(call, site);
  FAKENPU_TRY(buffers.guess());
  while (true) {
    const std::span<OutputSlot> slots = buffers.fresh_slots();
    const Reply reply = executable.execute(call.input_tensors, slots);
    const auto nonsense = nonsense_in(reply, slots, call.outputs, call.model, call.facts);
    note_call(EventKind::execute, reply, nonsense, site);
    if (nonsense) return bad_reply(site, *nonsense);
    if (reply.status == DriverStatus::ok) break;
    if (reply.status != DriverStatus::too_small) return failure_of(reply, Phase::execute, site);
    FAKENPU_TRY(buffers.grow());
  }
  buffers.hand_over(results);
  return {};
}

}  // namespace fakenpu
