#pragma once

#include <string>
#include <vector>

#include "sim/passes/program.h"

// The graph that ONNX Runtime shows a provider. It comes from ONNX Runtime itself: our plugin joins a session, saves
// what it is asked about, and claims nothing.
namespace fakenpu::shown {

struct Request {
  std::string library;        // a libonnxruntime.so; empty for the default one
  bool optimize = true;       // its first level of optimisation, which is all that comes before a provider is asked
  bool with_weights = false;  // if not, a large constant that the model computes holds zeros, and is only for planning
};

struct ShownGraph {
  Model model;  // each node that was in the original has its label there as its name
  // Nodes of the main graph for which the CPU has no kernel. If no provider claims one, ONNX Runtime puts its function
  // body in its place, and asks the providers again.
  std::vector<NodeId> without_kernel;
  bool loads_on_cpu = false;  // a session can be made without any provider
};

// `folded` is the model, lowered with folding. The work is done in a worker. An error says what ONNX Runtime or the
// plugin cannot do with this model.
Result<ShownGraph> ask_onnx_runtime(const Model& model, const Program& folded, const Request& request,
                                    const Operators& operators);

}  // namespace fakenpu::shown
