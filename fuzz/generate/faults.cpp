#include "fuzz/generate/faults.h"

namespace fakenpu::generation {
namespace {

Fault draw_fault(Choices& choices, const Model& model, bool users_model) {
  using enum FaultKind;
  Fault fault;
  fault.at = choices.one_of({Phase::query, Phase::compile, Phase::compile, Phase::compile, Phase::execute,
                             Phase::execute, Phase::execute, Phase::execute});
  const bool has_buffers = fault.at == Phase::execute;
  fault.kind = choices.one_of({error, dead, timeout, bad_reply, has_buffers ? never_enough : error});
  // A user's model has no tiny max_tensor_bytes to end the retries.
  if (choices.one_in(2) || (users_model && fault.kind == never_enough)) {
    fault.call = choices.mostly_low(1, fault.at == Phase::execute ? 6 : fault.at == Phase::compile ? 3 : 2);
  }
  if (!model.nodes.empty() && choices.one_in(3))
    fault.op = qualified_op(model.nodes[NodeId(choices.below(model.nodes.size()))]);
  return fault;
}

}  // namespace

std::vector<Fault> draw_faults(Choices& choices, const Features& /*features*/, const Model& model, bool users_model) {
  std::vector<Fault> faults;
  for (int left = choices.one_of({0, 1, 1, 1, 2}); left > 0; --left)
    faults.push_back(draw_fault(choices, model, users_model));
  return faults;
}

}  // namespace fakenpu::generation
