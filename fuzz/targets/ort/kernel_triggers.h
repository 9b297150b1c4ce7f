#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/known_faults/list.h"

// Triggers of faults in the kernels of a provider: nodes, with the tensors that the reference gives them.
namespace fakenpu {

// One execution of a node. A node that is never executed has one with absent tensors.
struct NodeCall {
  const Model& model;
  const Node& node;
  std::vector<Tensor> inputs;
  Tensor output;  // the first

  // Absent if the operand is omitted.
  Tensor input(std::size_t i) const { return i < inputs.size() ? inputs[i] : Tensor(); }
};

using CallTest = bool (*)(const NodeCall&);

// The labels of the nodes for which the test holds in some run.
std::vector<std::string> nodes_where(CallTest holds, const Scenario& scenario);

struct KernelTrigger {
  Trigger trigger;
  CallTest holds = nullptr;
};

template <CallTest holds>
constexpr KernelTrigger kernel_trigger(std::string_view name) {
  return {{.name = name,
           .is_in = [](const Scenario& scenario) { return !nodes_where(holds, scenario).empty(); },
           .is_in_kernel = true},
          holds};
}

}  // namespace fakenpu
