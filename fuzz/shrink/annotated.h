#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "scenarios/format/scenario.h"
#include "sim/ops/operators.h"

namespace fakenpu::shrinker {

// What the outputs of a model need.
struct Needed {
  IdVector<NodeId, bool> nodes;
  IdVector<ValueId, bool> values;
};

// The nodes of `kept`, if it is not empty, count as needed too.
Needed find_needed(const Model& model, const IdVector<NodeId, bool>& kept = {});

// The values that a node reads or a graph returns.
IdVector<ValueId, bool> find_read(const Model& model);

// The sizes of each operand of a node. Nothing for one that is left out, or of unknown rank.
using Form = std::vector<std::optional<std::vector<std::int64_t>>>;
using FormsByOperator = std::map<std::string, std::set<Form>>;

// A scenario with what edits need to know of it. The runtime's passes have no part in this: they may be what fails.
struct Annotated {
  // `original` is what an edit made it from, if one did.
  Annotated(Scenario examined, const Operators& operators, const Annotated* original = nullptr);

  const Model& model() const { return scenario.model; }
  // A tensor that the value had in some run, if any.
  Tensor any_recorded(ValueId value) const;
  // The shape that it had in every run that computed it.
  std::optional<Shape> steady_shape(ValueId value) const;
  // Whether the device claims each node and, if not, by which rule.
  IdVector<NodeId, std::optional<Refusal>> refusals(const Profile& device) const;

  Scenario scenario;
  std::vector<NodeId> nodes;  // those of bodies too
  IdVector<NodeId, GraphId> graph_of;
  IdVector<ValueId, NodeId> producer;
  Needed needed;
  ValueFacts facts;
  std::vector<IdVector<ValueId, Tensor>> recorded;  // by run, the last tensor of each value
  FormsByOperator kernel_ranks;                     // of the operands that kernels were given, without their sizes
  // A bit for each way in which the scenario itself is unsound, as when its model fails on its inputs.
  // An edit may not add one: the result would then fail for that reason, and not for the original one.
  std::uint32_t flaws = 0;
};

}  // namespace fakenpu::shrinker
