#include "fuzz/heuristics/oracle/random_problem.h"

#include <algorithm>
#include <array>
#include <random>

namespace fakenpu {
namespace {

constexpr auto accelerator_names = std::to_array<std::string_view>({"a", "b", "c", "d", "e", "f", "g", "h"});

class ProblemMaker {
 public:
  ProblemMaker(const ProblemForm& form, std::uint64_t seed) : form_(form), random_(seed) {}

  Problem make() {
    add_devices();
    problem_.nodes.reserve(form_.nodes);
    problem_.values.reserve(form_.nodes + 1);
    problem_.values.push_back({.name = "x", .bytes = 64});
    for (int i = 0; i < form_.nodes; ++i) add_node(i);
    return std::move(problem_);
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }
  bool percent(int chance) { return below(100) < chance; }

  void add_devices() {
    for (int i = 0; i < form_.accelerators; ++i) {
      Cost cost{.compute = 0.1 * (i + 1)};
      if (form_.has_costs) {
        cost.launch = 20.0 * below(6);
        cost.per_byte = 0.04 * below(6);
      }
      problem_.devices.push_back({accelerator_names.at(i), cost});
    }
    if (form_.percent_steered > 0) {
      problem_.control = form_.accelerators;
      problem_.devices.push_back({"control", {.compute = 0}});
    }
    problem_.devices.push_back({host_name, {.compute = 1}});
    problem_.has_host_cpu = true;
  }

  Problem::Positions claimants() {
    if (percent(form_.percent_steered)) return {problem_.control};
    Problem::Positions devices;
    if (form_.has_costs) {
      for (int i = 0; i < form_.accelerators; ++i) {
        if (percent(form_.percent_claimed)) devices.push_back(i);
      }
    } else if (percent(form_.percent_claimed)) {
      devices.push_back(below(form_.accelerators));
    }
    devices.push_back(static_cast<int>(problem_.devices.size()) - 1);
    return devices;
  }

  // Node i writes value i + 1, which is an output until something reads it.
  void add_node(int i) {
    Problem::Node node{.op = "Add", .name = "n", .devices = claimants(), .outputs = {i + 1}};
    node.elements = form_.has_costs ? 4 << below(6) : 16;
    for (int reads = 1 + below(2); reads > 0; --reads) {
      const int input = i - below(std::min(form_.reach, i + 1));
      if (std::ranges::contains(node.inputs, input)) continue;
      node.inputs.push_back(input);
      if (input > 0) node.preds.push_back(input - 1);
      problem_.values[input].is_output = false;
    }
    problem_.values.push_back({.name = "v", .bytes = 4 * node.elements, .producer = i, .is_output = true});
    problem_.nodes.push_back(std::move(node));
  }

  const ProblemForm& form_;
  std::mt19937_64 random_;
  Problem problem_;
};

}  // namespace

Problem random_problem(const ProblemForm& form, std::uint64_t seed) { return ProblemMaker(form, seed).make(); }

}  // namespace fakenpu
