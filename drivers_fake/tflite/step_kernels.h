#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "drivers_fake/tflite/graph_import.h"
#include "drivers_fake/tflite/host.h"
#include "drivers_fake/tflite/spare_tensors.h"
#include "sim/ops/operators.h"

namespace fakenpu::tflite {

// The interpreter's own kernels for the nodes of one step. They have their own state and their own copy of each
// operand, so the interpreter's nodes and tensors stay as they were, and the CPU can take over at any time.
class StepKernels {
 public:
  // The subgraph and the step must outlive it.
  StepKernels(abi::Context& context, const Subgraph& subgraph, const Step& step);

  // For the present shapes of the step's inputs. It stops after a node whose shapes depend on values.
  Result<> prepare();
  // The copy of a value, or null if `prepare` could not work out its shape.
  const abi::Tensor* prepared(ValueId value) const;
  // The step's nodes must come in order. Until `forget_results`, a node that has run gives the same results again:
  // a retry with larger buffers must not advance a kernel with state, such as an LSTM or a random generator.
  Result<> compute(NodeId node, const ComputeCall& call);
  void forget_results();

 private:
  struct Kernel {
    Kernel(abi::Context& in, const NodeOrigin& origin) : context(in), code(origin.kernel), node(origin.node) {}
    Kernel(const Kernel&) = delete;
    Kernel& operator=(const Kernel&) = delete;
    ~Kernel();

    abi::Context& context;
    abi::Registration code;
    abi::Node node;
    OwnedInts inputs;
    OwnedInts outputs;
    std::vector<Tensor> results;  // empty unless it has run
    bool is_prepared = false;     // by `prepare`; if not, it is prepared in each run
  };

  struct Copy {
    int index = 0;
    bool has_shape = false;
  };

  struct Storage {
    std::unique_ptr<void, Free> data;
    std::size_t bytes = 0;
  };

  // Constants keep the interpreter's memory, which their copies must not free.
  struct Borrowed {
    abi::Context& context;
    std::vector<int> tensors;
    ~Borrowed();
  };

  int copy_of(ValueId value);
  void add_kernel(NodeId id);
  void follow_original(ValueId value);
  // Whether the shapes of its outputs are known then.
  Result<bool> prepare(Kernel& kernel);
  void give_memory(int tensor);
  Result<> run(Kernel& kernel, const ComputeCall& call);

  abi::Context& context_;
  const Subgraph& subgraph_;
  const Step& step_;
  SpareTensors spares_;
  Borrowed borrowed_;
  std::map<ValueId, Copy> copies_;
  std::map<int, Storage> storage_;  // by tensor
  std::map<NodeId, Kernel> kernels_;
};

}  // namespace fakenpu::tflite
