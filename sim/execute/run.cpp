#include "sim/execute/run.h"

#include <algorithm>
#include <bit>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/base/id_table.h"
#include "sim/driver/control_flow.h"

namespace fakenpu {
namespace {

class PlanRun final : Steering {
 public:
  PlanRun(CompiledPlan& compiled, const CheckedRequest& request, const Options& options, RunResult& result)
      : Steering(compiled.program().model, options.max_loop_iterations),
        compiled_(compiled),
        main_(compiled.program().model.main()),
        request_(request),
        result_(result),
        values_(compiled.program().model.values.size()),
        moved_(compiled.plan().steps.size()) {}

  Result<> run() {
    for (std::size_t i = 0; i < main_.inputs.size(); ++i) values_[main_.inputs[i]] = *request_.inputs[i];
    FAKENPU_TRY(run_graph(main_graph));
    result_.outputs.reserve(main_.outputs.size());
    for (const ValueId output : main_.outputs) result_.outputs.push_back(read(output));
    return {};
  }

 private:
  const Tensor& read(ValueId value) override {
    return compiled_.program().facts[value].constant ? compiled_.constants()[value] : values_[value];
  }

  void write(ValueId value, Tensor tensor) override { values_[value] = std::move(tensor); }

  Result<> run_graph(GraphId graph) override {
    for (const Stage& stage : compiled_.plan().stages[graph]) {
      FAKENPU_TRY(stage.step ? run_step(stage.step) : steer(stage.steered));
      for (const ValueId value : stage.releases) values_[value] = {};
    }
    return {};
  }

  Result<> run_step(StepId id) {
    const Step& step = compiled_.plan().steps[id];
    SmallVector<const Tensor*, 8> inputs;
    for (const ValueId input : step.inputs) inputs.push_back(&values_[input]);
    SmallVector<const Buffer*, 8> offered;
    for (const ValueId output : step.outputs) offered.push_back(callers_buffer(output));
    step_results_.resize(step.outputs.size());

    CompiledPlan::Execution execution{inputs, offered, step_results_, result_.trace};
    const Result<> executed = compiled_.execute(id, execution);
    if (execution.moved && !moved_[id]) {
      moved_[id] = true;
      ++result_.fallbacks;
    }
    // A tensor carries its shape, so every later reader gets the one that the driver reported.
    for (std::size_t i = 0; i < step.outputs.size(); ++i)
      values_[step.outputs[i]] = std::exchange(step_results_[i], {});
    return executed;
  }

  const Buffer* callers_buffer(ValueId value) const {
    if (!has_callers_buffers_) return nullptr;
    const auto output = std::ranges::find(main_.outputs, value);
    return output == main_.outputs.end() ? nullptr : request_.output_buffers[output - main_.outputs.begin()];
  }

  CompiledPlan& compiled_;
  const Graph& main_;
  const CheckedRequest& request_;
  RunResult& result_;
  IdVector<ValueId, Tensor> values_;
  IdTable<StepId, bool> moved_;
  std::vector<Tensor> step_results_;
  bool has_callers_buffers_ =
      std::ranges::any_of(request_.output_buffers, [](const Buffer* buffer) { return buffer != nullptr; });
};

// A step writes straight into a caller's buffer where it can. One that proved too small was replaced like any
// other, so the run went on and every shape is known here.
Result<> deliver(const Signature& signature, const CheckedRequest& request, std::vector<Tensor>& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Buffer* buffer = request.output_buffers[i];
    const std::span<const std::byte> bytes = outputs[i].bytes();
    if (buffer == nullptr || bytes.data() == buffer->data.get()) continue;
    if (bytes.size() > buffer->size) {
      return fail(Status::output_too_small, "output \"{}\" is {}{} and needs {} bytes, but its buffer has {}",
                  signature.outputs[i], name_of(outputs[i].dtype()), to_string(outputs[i].shape()), bytes.size(),
                  buffer->size);
    }
    std::ranges::copy(bytes, buffer->data.get());
    outputs[i] = Tensor(outputs[i].dtype(), outputs[i].shape(), buffer->data);
  }
  return {};
}

}  // namespace

RunResult run_plan(CompiledPlan& compiled, const Signature& signature, const CheckedRequest& request,
                   const Options& options) {
  RunResult result;
  result.trace.reserve(std::bit_ceil(compiled.plan().steps.size() + 2));  // with room for a retry or a fallback
  Result<> outcome = PlanRun(compiled, request, options, result).run();
  if (outcome) outcome = deliver(signature, request, result.outputs);
  if (!outcome) result.error = std::move(outcome.error());
  return result;
}

}  // namespace fakenpu
