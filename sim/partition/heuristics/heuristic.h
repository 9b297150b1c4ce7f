#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/small_vector.h"
#include "sim/driver/device.h"
#include "sim/graph/facts.h"

namespace fakenpu {

// One graph to partition. Devices, nodes and values are plain positions in the three lists, as in the JSON
// protocol. Views and pointers last for the call to the heuristic.
struct Problem {
  using Positions = SmallVector<int, 4>;

  struct Device {
    std::string_view name;
    Cost cost;
  };

  // A quantised group is one node. An If or Loop that the runtime steers has one candidate, a device called
  // "control" that costs nothing and whose groups are no steps.
  struct Node {
    std::string_view op;
    std::string_view name;
    Positions preds;    // distinct, and all before this node
    Positions devices;  // those that claim it, cheapest first; never empty
    Positions inputs;   // distinct values, constants left out
    Positions outputs;
    double elements = 0;      // that it writes
    double operations = 0;    // of arithmetic, as in sim/graph/work.h
    double weight_bytes = 0;  // of the constants that it reads

    // What `Cost::compute` is paid for. A problem that is made by hand may give `elements` alone.
    double work() const { return std::max(operations, elements); }
  };

  // Sizes are those at the upper bounds, with a nominal size for each unbounded dimension.
  struct Value {
    std::string_view name;
    const Facts* facts = nullptr;  // type and shape
    double bytes = 0;
    int producer = -1;  // -1 if it comes from outside the graph
    bool is_output = false;
  };

  std::vector<Device> devices;
  std::vector<Node> nodes;  // in topological order
  std::vector<Value> values;
  bool has_host_cpu = false;  // if so, it is the last device
  int control = -1;           // the position of "control", if the graph has a steered node
};

// Nodes that one device runs in one go.
struct Group {
  int device = 0;
  std::vector<int> nodes;

  bool operator==(const Group&) const = default;
};

// Groups may come in any order. Nodes in no group go to the host CPU.
struct Grouping {
  Grouping() = default;
  Grouping(std::vector<Group> all, bool promise = false) : groups(std::move(all)), offloads_all(promise) {}

  std::vector<Group> groups;
  bool offloads_all = false;  // promises that every node is on the first of its devices

  bool operator==(const Grouping&) const = default;
};

// The planner validates whatever it returns. Exceptions pass through the planner to its caller.
using Heuristic = std::function<Grouping(const Problem&)>;

}  // namespace fakenpu
