#include "analysis/explain/cut.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "analysis/explain/wording.h"
#include "sim/graph/walk.h"
#include "sim/passes/inputs.h"
#include "sim/passes/prune.h"

namespace fakenpu::explainer {
namespace {

bool is_layer(std::string_view op) {
  constexpr std::string_view kinds[] = {"Conv", "MatMul", "Gemm", "Attention", "Einsum", "LSTM", "GRU", "RNN"};
  return std::ranges::any_of(kinds, [&](std::string_view kind) { return op.contains(kind); });
}

class Cutter {
 public:
  Cutter(const Model& model, std::size_t values, const Explanation& explanation)
      : it_(explanation), planned_(explanation.planning->program), cut_{.model = model} {
    for (std::size_t i = 0; i < values; ++i) own_.emplace(model.values[ValueId(i)].name, ValueId(i));
    for (const ValueId id : planned_.model.values.ids()) facts_.emplace(planned_.model.values[id].name, id);
  }

  std::optional<Cut> between(std::size_t first, std::size_t last) && {
    const auto is_kept = [&](std::size_t step) { return first <= step && step <= last; };
    for (const Explanation::Boundary& edge : it_.boundaries) {
      if (is_kept(edge.from) == is_kept(edge.to)) continue;
      std::vector<std::string>& names = is_kept(edge.to) ? cut_.inputs : cut_.outputs;
      for (const std::string& name : edge.values) {
        if (!own_.contains(name)) return std::nullopt;
        if (!std::ranges::contains(names, name)) names.push_back(name);
      }
    }
    if (cut_.inputs.empty() && cut_.outputs.empty()) return std::nullopt;
    std::set<std::string_view> written;
    for (const Explanation::Node& node : it_.nodes) {
      if (!node.id || !is_kept(node.step)) continue;
      for (const ValueId output : planned_.model.nodes[node.id].outputs) {
        if (output) written.insert(planned_.model.values[output].name);
      }
    }
    move_ends(written);
    if (!cut_.inputs.empty()) cut_.words = "cut off pre-processing: start the model at " + quoted(cut_.inputs);
    if (!cut_.outputs.empty()) {
      cut_.words += fmt::format("{}cut off post-processing: end the model at {}", cut_.words.empty() ? "" : "; ",
                                quoted(cut_.outputs));
    }
    return std::move(cut_);
  }

 private:
  static std::string quoted(std::vector<std::string> names) {
    for (std::string& name : names) name = '"' + name + '"';
    return listed(names);
  }

  ValueId declared(const std::string& name) {
    const Facts& facts = planned_.facts[facts_.at(name)];
    Value& value = cut_.model.values[own_.at(name)] = {.name = name, .dtype = facts.dtype};
    declare_fixed_sizes(value, facts);
    return own_.at(name);
  }

  void move_ends(const std::set<std::string_view>& written) {
    Model& model = cut_.model;
    Graph& graph = model.main();
    std::erase_if(graph.outputs, [&](ValueId id) { return !written.contains(model.values[id].name); });
    for (const std::string& name : cut_.outputs) {
      if (!std::ranges::contains(graph.outputs, own_.at(name))) graph.outputs.push_back(declared(name));
    }
    // A node that writes a new input may still be needed for its other outputs.
    const IdVector<ValueId, NodeId> writers = producers(model);
    for (const std::string& name : cut_.inputs) {
      const ValueId input = graph.inputs.emplace_back(declared(name));
      const ValueId unread = model.values.add({.name = name + "/cut"});
      std::ranges::replace(model.nodes[writers[input]].outputs, input, unread);
    }
    prune(model);
    std::set<ValueId> read;
    for (const NodeId id : graph.nodes) for_each_read(model.nodes[id], [&](ValueId value) { read.insert(value); });
    for (std::vector<ValueId>* values : {&graph.inputs, &graph.initializers})
      std::erase_if(*values, [&](ValueId id) { return !read.contains(id); });
  }

  const Explanation& it_;
  const Program& planned_;
  Cut cut_;
  std::map<std::string, ValueId> own_;
  std::map<std::string_view, ValueId> facts_;  // values of the planned graph
};

}  // namespace

std::optional<Cut> find_cut(const Model& model, std::size_t values, const Explanation& explanation) {
  const std::vector<Explanation::Step>& steps = explanation.steps;
  const auto has_layer = [&](const Explanation::Step& step) {
    return std::ranges::any_of(step.nodes, [&](std::size_t node) { return is_layer(explanation.nodes[node].op); });
  };
  const auto first = std::ranges::find_if(steps, has_layer);
  if (first == steps.end()) return std::nullopt;
  const auto last = std::ranges::find_last_if(steps, has_layer).begin();
  const auto is_inside = [](const Explanation::Step& step) { return !step.inside.empty(); };
  const bool is_offloaded =
      explanation.devices[first->device].accelerates && explanation.devices[last->device].accelerates;
  if (!is_offloaded || last - first + 1 == std::ssize(steps) || std::any_of(first, last + 1, is_inside))
    return std::nullopt;
  return Cutter(model, values, explanation).between(first - steps.begin(), last - steps.begin());
}

}  // namespace fakenpu::explainer
