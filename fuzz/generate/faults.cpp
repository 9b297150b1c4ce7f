#include "fuzz/generate/faults.h"

namespace fakenpu::generation {
namespace {

void draw_form(Choices& choices, Fault& fault) {
  SmallVector<ReplyForm, 16> forms;
  for (std::size_t i = 0; i < enum_names(ReplyForm{}).size(); ++i) {
    if (has_form(fault.at, fault.kind, static_cast<ReplyForm>(i))) forms.push_back(static_cast<ReplyForm>(i));
  }
  if (!forms.empty() && (fault.kind == FaultKind::bad_reply || choices.one_in(3))) fault.form = choices.element(forms);
}

Fault draw_fault(Choices& choices, const Features& features, const Model& model, bool users_model) {
  using enum FaultKind;
  Fault fault;
  fault.at = choices.one_of({Phase::query, Phase::compile, Phase::compile, Phase::compile, Phase::execute,
                             Phase::execute, Phase::execute, Phase::execute});
  // A bad reply has the most forms at execute.
  const bool has_buffers = fault.at == Phase::execute;
  fault.kind = choices.one_of(
      {error, dead, reset, timeout, bad_reply, has_buffers ? bad_reply : dead, has_buffers ? never_enough : error});
  if (choices.one_in(64)) {
    fault.kind = slow;
    fault.seconds = 1e-5;
  }
  draw_form(choices, fault);
  fault.once = features.traits.earlier_sessions && choices.one_in(10);
  // A user's model has no tiny max_tensor_bytes to end the retries.
  if (choices.one_in(2) || (users_model && fault.kind == never_enough)) {
    fault.call = choices.mostly_low(1, fault.at == Phase::execute ? 6 : fault.at == Phase::compile ? 3 : 2);
  }
  if (!model.nodes.empty() && choices.one_in(3))
    fault.op = qualified_op(model.nodes[NodeId(choices.below(model.nodes.size()))]);
  return fault;
}

}  // namespace

std::vector<Fault> draw_faults(Choices& choices, const Features& features, const Model& model, bool users_model) {
  std::vector<Fault> faults;
  for (int left = choices.one_of({0, 1, 1, 1, 2}); left > 0; --left)
    faults.push_back(draw_fault(choices, features, model, users_model));
  return faults;
}

}  // namespace fakenpu::generation
