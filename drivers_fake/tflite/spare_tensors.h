#pragma once

#include <vector>

#include "drivers_fake/tflite/abi.h"

namespace fakenpu::tflite {

// Tensors of a subgraph that one step has to itself. The interpreter cannot remove a tensor, and makes the steps anew
// after each resize, so a step that ends marks its tensors as spare, and the next one uses them again.
class SpareTensors {
 public:
  explicit SpareTensors(abi::Context& context) : context_(context) {}
  SpareTensors(const SpareTensors&) = delete;
  SpareTensors& operator=(const SpareTensors&) = delete;
  // Frees their shapes and, for those on the heap, their data.
  ~SpareTensors();

  // The index of a blank tensor. It may move the subgraph's tensors.
  int take();

  // While one exists, a kernel that adds tensors gets these. Kernels keep pointers to tensors while they add up to 16,
  // for which the interpreter makes room before each of its own nodes, but only once for a whole step.
  class Loan {
   public:
    explicit Loan(SpareTensors& spares);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan();

   private:
    static abi::Status add_tensors(abi::Context* context, int count, int* first) noexcept;

    static thread_local Loan* current_;
    SpareTensors& spares_;
    decltype(abi::Context::add_tensors) interpreters_;
  };

 private:
  void reserve(int count);

  abi::Context& context_;
  std::vector<int> blocks_;  // the first index of each
  int next_ = 0;
  int end_ = 0;
};

}  // namespace fakenpu::tflite
