#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/properties/check.h"

namespace fakenpu::tests {

const Operators& all_operators();
// ONNX Runtime alone, with no built-in operator before it.
const Operators& ort_operators();

// The value of a result, or an exception, which fails the test with the message.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

// 0 unless --gtest_random_seed gives another, so that a longer search needs no edit.
std::uint64_t test_seed();

// Empty if the tensors have one type and shape, and elements that are equal or, for floats, this close.
std::string difference(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

// Runs one node. An absent tensor is an omitted operand.
Result<std::vector<Tensor>> compute(const Operators& operators, const Model& model, const Node& node,
                                    std::span<const Tensor> inputs);

Observation observe(const Scenario& scenario);
int steps_on(const Observation& observation, std::string_view device);

// What `check` holds against the scenario on the native target. Empty if it passes.
std::string faults_of(const Scenario& scenario);

}  // namespace fakenpu::tests
