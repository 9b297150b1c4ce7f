#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "fuzz/properties/properties.h"
#include "sim/driver/control_flow.h"
#include "sim/graph/walk.h"
#include "sim/passes/inputs.h"
#include "sim/passes/program.h"

// Generated cases are valid, so each is also spoilt in the ways that bounds, bodies and nodes go wrong.
namespace fakenpu::planner {
namespace {

// Texts that are malformed, or contradict the model.
std::vector<std::string> spoilt_bounds(const Model& model, const InputBounds& entry) {
  const std::string right = to_string(Bounds{entry});
  const std::string name = entry.name + (entry.is_dimension ? "=" : "[");
  const std::string open = entry.is_dimension ? right : right.substr(0, right.size() - 1);
  const std::string rest = right.substr(std::min(right.find_first_of(",]"), right.size()));
  std::vector<std::string> texts{right + ",", right + "," + right, "no such " + right,
                                 entry.name,  right + " x",        right.substr(entry.name.size()),
                                 open + ",]", open + ",1]",        name + "[" + rest};
  for (const char* size :
       {"", "3..2", "-1", "1..", "..4", "1.5", "1...2", "9223372036854775807", "99999999999999999999"})
    texts.push_back(name + size + (*size == 0 && rest == "]" ? ",]" : rest));
  if (entry.is_dimension) return texts;
  texts.push_back(open);

  const auto is_it = [&](ValueId id) { return model.values[id].name == entry.name; };
  const Value& input = model.values[*std::ranges::find_if(model.main().inputs, is_it)];
  for (std::size_t axis = 0; axis < entry.dims.size(); ++axis) {
    const DeclaredDim& declared = (*input.dims)[axis];
    InputBounds wider = entry;
    ++wider.dims[axis].max;
    if (declared.size) {
      texts.push_back(to_string(Bounds{wider}));
    } else if (!declared.symbol.empty()) {
      texts.push_back(fmt::format("{},{}={}", right, declared.symbol, wider.dims[axis].max));
      if (entry.dims[axis].min > 0)
        texts.push_back(fmt::format("{},{}={}", right, declared.symbol, entry.dims[axis].min - 1));
    }
  }
  return texts;
}

Judgement bad_bounds_are_refused(const Scenario& scenario) {
  const Bounds bounds = parse_bounds(scenario.options.bounds).value_or(Bounds());
  const auto has_rank = [&](ValueId input) { return scenario.model.values[input].dims.has_value(); };
  const auto is_open = [](const Range& range) { return range.max == Dim::unbounded; };
  if (bounds.empty() || bounds[0].dims.empty() || std::ranges::any_of(bounds[0].dims, is_open) ||
      bounds[0].name.find_first_of("[],") != std::string::npos ||
      !std::ranges::all_of(scenario.model.main().inputs, has_rank))
    return std::nullopt;
  for (const std::string& text : spoilt_bounds(scenario.model, bounds[0])) {
    Symbols symbols;
    const auto facts = input_facts(scenario.model, text, symbols);
    if (facts || facts.error().status != Status::invalid_input)
      return broken("bad bounds accepted", "the bounds \"{}\" are not refused as bad input", text);
  }
  return std::nullopt;
}

Judgement bad_bodies_are_refused(const Model& model, NodeId id) {
  const GraphId body = bodies(model.nodes[id])[id.index() % bodies(model.nodes[id]).size()];
  using Spoil = void (*)(Node&, Graph&);
  constexpr std::pair<std::string_view, Spoil> spoils[] = {
      {"an input more in its body", [](Node&, Graph& graph) { graph.inputs.emplace_back(0); }},
      {"an output more in its body", [](Node&, Graph& graph) { graph.outputs.emplace_back(0); }},
      {"an output less in its body", [](Node&, Graph& graph) { graph.outputs.pop_back(); }},
      {"an operand more", [](Node& node, Graph&) { node.inputs.resize(node.inputs.size() + 3, ValueId(0)); }},
      {"its last operand omitted", [](Node& node, Graph&) { node.inputs.back() = ValueId(); }},
      {"a body missing", [](Node& node, Graph&) { node.attributes.pop_back(); }},
  };
  const Node& node = model.nodes[id];
  const bool has_state = node.is("If") || node.inputs.size() > 2;
  if (!has_state || node.outputs.empty() || node.attributes.size() != (node.is("If") ? 2 : 1)) return std::nullopt;
  for (const auto& [what, spoil] : spoils) {
    Model spoilt = model;
    spoil(spoilt.nodes[id], spoilt.graphs[body]);
    if (check_control_flow(spoilt, id))
      return broken("bad body accepted", "{} is accepted with {}", describe(model, id), what);
  }
  return std::nullopt;
}

Judgement bad_node_is_refused(const Evidence& evidence, NodeId id) {
  const Scenario& scenario = evidence.scenario;
  Model spoilt = scenario.model;
  spoilt.nodes[id].inputs.push_back(spoilt.nodes[id].inputs[0]);
  const Result<Program> program = lower(spoilt, scenario.options.bounds, scenario.options.fold, evidence.operators);
  if (!program && program.error().status == Status::invalid_model) return std::nullopt;
  return broken("bad node accepted", "{} is accepted with an operand more", describe(spoilt, id));
}

}  // namespace

Judgement spoilt_cases_are_refused(const Evidence& evidence) {
  if (evidence.planning->error) return std::nullopt;
  if (auto finding = bad_bounds_are_refused(evidence.scenario)) return finding;
  const std::vector<NodeId>& nodes = evidence.planning->program.model.main().nodes;
  const Model& model = evidence.scenario.model;
  const auto first_of = [&](std::initializer_list<std::string_view> ops) {
    const auto is_one = [&](NodeId id) {
      return id.index() < model.nodes.size() && std::ranges::contains(ops, qualified_op(model.nodes[id]));
    };
    const auto found = std::ranges::find_if(nodes, is_one);
    return found != nodes.end() ? *found : NodeId();
  };
  if (const NodeId node = first_of({"If", "Loop"})) return bad_bodies_are_refused(model, node);
  const NodeId node = first_of({"Reshape", "Sub"});
  return node ? bad_node_is_refused(evidence, node) : std::nullopt;
}

}  // namespace fakenpu::planner
