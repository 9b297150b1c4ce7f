#pragma once

#include <vector>

#include "sim/base/id_table.h"
#include "sim/partition/claims.h"
#include "sim/partition/heuristics/heuristic.h"

namespace fakenpu {

// One graph as a heuristic sees it, and the way back.
struct PosedProblem {
  Problem problem;
  std::vector<SmallVector<NodeId, 2>> members;  // of each of the problem's nodes, in topological order
  std::vector<DeviceId> devices;                // of each of its devices; "none" for control
};

class ProblemPoser {
 public:
  ProblemPoser(const Program& program, const Claims& claims, const Drivers& drivers);

  // An If or Loop is steered unless its best claimant is a device other than the host CPU.
  bool is_steered(NodeId node) const;

  // Every node of the graph must be steered, or claimed by a usable device.
  PosedProblem pose(GraphId graph);

 private:
  struct Posed {
    GraphId graph;  // so that the table needs no clearing between graphs
    int position = 0;
  };

  bool may_have(DeviceId device, NodeId node) const;
  void add_devices(PosedProblem& posed, GraphId graph) const;
  void add_node(PosedProblem& posed, GraphId graph, NodeId lead);
  int value_position(Problem& problem, GraphId graph, ValueId value);

  const Program& program_;
  const Claims& claims_;
  const Drivers& drivers_;
  IdTable<NodeId, const std::vector<NodeId>*> group_of_;
  IdTable<ValueId, Posed> values_;
};

}  // namespace fakenpu
