#include <algorithm>
#include <cmath>

#include "fuzz/properties/compare.h"
#include "fuzz/properties/distributions.h"
#include "fuzz/properties/half_nodes.h"
#include "fuzz/properties/precisions.h"
#include "fuzz/properties/properties.h"
#include "fuzz/properties/undefined.h"
#include "fuzz/rounding/bounds.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

// docs/rounding.md gives these rules in words.
namespace fakenpu {
namespace {

using rounding::Comparison;

bool is_wrong(const Comparison& comparison) {
  return comparison.outcome == Comparison::Outcome::wrong_shape ||
         comparison.outcome == Comparison::Outcome::wrong_value;
}

// For a wrong value that is within the bounds of any correct kernel.
Finding shown_by(Finding::ShownBy experiment, Finding finding) {
  finding.shown_by = experiment;
  finding.message += experiment == Finding::ShownBy::same_kernels ? " (the CPU and the devices round alike here)"
                                                                  : " (as without the injected fault)";
  return finding;
}

// The outputs of one run, against the reference.
class RunOutputs {
 public:
  RunOutputs(const Evidence& evidence, std::size_t run)
      : evidence_(evidence),
        model_(evidence.scenario.model),
        run_(run),
        reference_(evidence.truths[run].reference),
        result_(evidence.observation.runs[run]) {}

  Judgement judge() {
    if (result_.outputs.size() != model_.main().outputs.size()) {
      return broken("count", "run {} gives {} outputs, expected {}", run_ + 1, result_.outputs.size(),
                    model_.main().outputs.size());
    }
    Judgement doubt;
    for (std::size_t output = 0; output < result_.outputs.size(); ++output) {
      Judgement finding = judge_output(output);
      if (!finding) continue;
      const NodeId cause = undefined_cause(output);
      if (!cause) return with_control(output, *std::move(finding));
      doubt = broken(beyond_target_rule, "{}{}, and so a difference in output \"{}\" proves nothing", undefined_reason,
                     describe(model_, cause), model_.values[model_.main().outputs[output]].name);
    }
    if (doubt) return doubt;
    if (maybe_rounded_.empty() || !has_call([](const LogEntry& call) { return call.kind == EntryKind::execute; }))
      return std::nullopt;
    if (auto finding = judge_by_measured_kernels()) return finding;
    return judge_without_corruption();
  }

 private:
  NodeId undefined_cause(std::size_t output) const {
    const Tensor& actual = result_.outputs[output];
    const bool could_be_right = actual.dtype() == expected(output).dtype() && actual.rank() == expected(output).rank();
    if (evidence_.traits.rounding == Rounding::exact || !could_be_right) return {};
    return undefined_causes(model_, reference_)[model_.main().outputs[output]];
  }

  // A NaN stays one whatever went wrong before it.
  void note_compared(std::size_t output) const {
    const Tensor& due = expected(output);
    for (std::size_t i = 0; i < due.size() && !evidence_.compared_outputs[output]; ++i)
      evidence_.compared_outputs[output] = !is_float(due.dtype()) || !std::isnan(due.number(i));
  }

  Judgement judge_output(std::size_t output) {
    const Tensor& actual = result_.outputs[output];
    const Tensor& due = expected(output);
    if (!actual) return broken("missing", "{} has no value", place(output));
    if (!due) return std::nullopt;
    if (reference_.random[model_.main().outputs[output]]) return judge_draws(output);
    const bool same_shape = actual.shape() == due.shape();
    const bool rounds =
        (evidence_.traits.rounding != Rounding::exact || has_untraced_half(evidence_)) && !result_.error;
    if (actual.dtype() != due.dtype() || (!same_shape && !rounds)) return wrong_shape(output);
    if (result_.error) return std::nullopt;  // after `output_too_small`, only the shapes are promised

    const std::optional<Tolerance>& tolerance = evidence_.observation.tolerance;
    if (!rounds || actual == due || (tolerance && same_shape && is_float(due.dtype()))) {
      const bool accepts_all =
          tolerance && is_float(due.dtype()) && std::isinf(tolerance->absolute + tolerance->relative);
      if (!accepts_all) note_compared(output);
      const auto difference = first_difference(actual, due, tolerance);
      return difference ? broken("values", "{}: {}", place(output), *difference) : Judgement();
    }

    if (!bounds_)
      bounds_.emplace(evidence_.scenario, run_, reference_, evidence_.operators, stated_precisions(evidence_));
    const Comparison comparison = bounds_->compare(output, actual);
    if (comparison.outcome != Comparison::Outcome::unbounded) note_compared(output);
    if (is_wrong(comparison)) return wrong_output(output, comparison);
    if (!tolerance) maybe_rounded_.push_back(output);
    return std::nullopt;
  }

  Judgement judge_draws(std::size_t output) const {
    const Tensor& actual = result_.outputs[output];
    if (actual.dtype() != expected(output).dtype()) return wrong_shape(output);
    const auto impossible =
        result_.error ? std::nullopt : impossible_draw(model_, reference_, model_.main().outputs[output], actual);
    return impossible ? broken("values", "{}: {}", place(output), *impossible) : Judgement();
  }

  // Devices that are only claims compute with the runtime's own kernels, so a control run tells those from the cuts.
  Finding with_control(std::size_t output, Finding finding) const {
    if (evidence_.observation.refused_by.empty() || !result_.outputs[output]) return finding;
    const Tensor* alone = output_of(evidence_.control(evidence_.scenario.optimize), output);
    if (alone != nullptr && *alone == result_.outputs[output]) finding.message += " (the same without devices)";
    return finding;
  }

  // Tighter bounds, which leave out the nodes that round alike on every device.
  Judgement judge_by_measured_kernels() const {
    std::optional<rounding::Precisions> precisions = measured_precisions(evidence_, run_);
    if (!precisions) return std::nullopt;
    rounding::OutputBounds tight(evidence_.scenario, run_, reference_, evidence_.operators, *std::move(precisions));
    for (const std::size_t output : maybe_rounded_) {
      const Comparison comparison = tight.compare(output, result_.outputs[output]);
      if (!is_wrong(comparison)) continue;
      // A runtime may pick other kernels when not every value is an output. Then the measurement does not apply.
      const Tensor* alone = output_of(evidence_.control(false), output);
      if (alone != nullptr && (!is_wrong(tight.compare(output, *alone)) || is_right_in_float32(output, *alone)))
        return shown_by(Finding::ShownBy::same_kernels, wrong_output(output, comparison));
    }
    return std::nullopt;
  }

  // Without its devices a run has no half precision, and so another reference.
  bool is_right_in_float32(std::size_t output, const Tensor& tensor) const {
    const Scenario& scenario = evidence_.scenario;
    if (reference_.half.empty()) return false;
    const Reference plain = run_reference(model_, scenario.runs[run_].inputs, scenario.options, evidence_.operators);
    return plain.values[model_.main().outputs[output]] == tensor;
  }

  // An injected wrong value may be smaller than rounding by the time that it reaches an output.
  Judgement judge_without_corruption() const {
    if (!has_call([](const LogEntry& call) { return call.fault == FaultKind::corrupt; })) return std::nullopt;
    Scenario healthy = evidence_.scenario;
    for (Profile& device : healthy.devices)
      std::erase_if(device.faults, [](const Fault& fault) { return fault.kind == FaultKind::corrupt; });
    const Observation again = observe(evidence_.target, healthy, evidence_.experiment);
    for (const std::size_t output : maybe_rounded_) {
      const Tensor& actual = result_.outputs[output];
      const Tensor* due = output_of(again, output);
      if (due == nullptr || *due == actual) continue;
      evidence_.compared_outputs[output] = true;
      return shown_by(Finding::ShownBy::no_corruption,
                      due->shape() != actual.shape()
                          ? broken("shape", "{} has shape {}, expected {}", place(output), to_string(actual.shape()),
                                   to_string(due->shape()))
                          : broken("values", "{}: {}", place(output), *first_difference(actual, *due, std::nullopt)));
    }
    return std::nullopt;
  }

  template <class Predicate>
  bool has_call(Predicate holds) const {
    return evidence_.log && std::ranges::any_of(evidence_.log->of_run(run_), holds);
  }

  // The same output in another observation. Null if that has none of the right type.
  const Tensor* output_of(const Observation& other, std::size_t output) const {
    if (run_ >= other.runs.size() || other.runs[run_].error || output >= other.runs[run_].outputs.size())
      return nullptr;
    const Tensor& tensor = other.runs[run_].outputs[output];
    return tensor.dtype() == expected(output).dtype() ? &tensor : nullptr;
  }

  const Tensor& expected(std::size_t output) const { return reference_.values[model_.main().outputs[output]]; }

  std::string place(std::size_t output) const {
    return "run " + std::to_string(run_ + 1) + ": output \"" + model_.values[model_.main().outputs[output]].name + '"';
  }

  Finding wrong_shape(std::size_t output) const {
    const Tensor& actual = result_.outputs[output];
    return broken("shape", "{} is {}{}, expected {}{}", place(output), name_of(actual.dtype()),
                  to_string(actual.shape()), name_of(expected(output).dtype()), to_string(expected(output).shape()));
  }

  Finding wrong_output(std::size_t output, const Comparison& comparison) const {
    if (comparison.outcome == Comparison::Outcome::wrong_shape) return wrong_shape(output);
    Finding finding = broken("values", "{}: {}", place(output),
                             describe_element(result_.outputs[output], expected(output), comparison.element));
    if (comparison.bound > 0) finding = broken("values", "{} within {:.2g}", finding.message, comparison.bound);
    return finding;
  }

  const Evidence& evidence_;
  const Model& model_;
  std::size_t run_;
  const Reference& reference_;
  const RunResult& result_;
  std::optional<rounding::OutputBounds> bounds_;  // made once bits differ
  std::vector<std::size_t> maybe_rounded_;        // outputs that differ from the reference, but within their bounds
};

}  // namespace

Judgement same_results(const Evidence& evidence) {
  Judgement first;
  // A run that proves nothing must not hide a later one that does.
  for (std::size_t run = 0; run < evidence.truths.size() && (!first || first->rule == beyond_target_rule); ++run) {
    const Status status = status_of(evidence.observation.runs[run].error);
    const bool has_outputs =
        status == Status::ok || (status == Status::output_too_small && evidence.traits.caller_buffers == Support::yes);
    if (!has_outputs || evidence.truths[run].reference.misfit) continue;
    if (auto finding = RunOutputs(evidence, run).judge()) first = std::move(finding);
  }
  return first;
}

}  // namespace fakenpu
