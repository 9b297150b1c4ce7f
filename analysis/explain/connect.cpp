#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/explain/analysis.h"
#include "sim/graph/walk.h"
#include "sim/graph/work.h"

namespace fakenpu::explainer {
namespace {

constexpr std::size_t none = Explanation::none;

void add_bytes(Explanation::Bytes& bytes, const Facts& facts) {
  const auto shape = facts.largest_shape();
  const auto size = shape ? byte_size(facts.dtype, *shape) : std::nullopt;
  bytes.known += static_cast<double>(size.value_or(0));
  bytes.unbounded |= !size;
  bytes.nominal += nominal_bytes(facts);
}

class Connector {
 public:
  explicit Connector(Explanation& explanation)
      : made_(explanation),
        model_(explanation.planning->program.model),
        facts_(explanation.planning->program.facts),
        writer_(model_.values.size(), none) {
    for (std::size_t i = 0; i < made_.nodes.size(); ++i) {
      if (!made_.nodes[i].id) continue;
      for (const ValueId output : model_.nodes[made_.nodes[i].id].outputs) {
        if (output) writer_[output] = i;
      }
    }
    // A node that the target does not list was fused into the one before it.
    for (const NodeId id : model_.main().nodes) {
      const Node& node = model_.nodes[id];
      for (const ValueId output : node.outputs) {
        if (output && node.input(0) && writer_[output] == none) writer_[output] = writer_[node.input(0)];
      }
    }
  }

  void run() {
    leaves_.assign(model_.values.size(), false);
    for (const ValueId output : model_.main().outputs) leaves_[output.index()] = true;
    for (Explanation::Node& node : made_.nodes) {
      if (node.id) link(node);
    }
    IdVector<ValueId, std::size_t> counted_in(model_.values.size(), none);
    for (std::size_t step = 0; step < made_.steps.size(); ++step) add_boundaries(step, counted_in);
    for (const ValueId value : model_.values.ids()) {
      if (const std::size_t step = step_of(value); step != none && leaves_[value.index()]) {
        add_bytes(made_.steps[step].bytes_out, facts_[value]);
      }
    }
    find_splits();
  }

 private:
  std::size_t step_of(ValueId value) const { return writer_[value] == none ? none : made_.nodes[writer_[value]].step; }

  void link(Explanation::Node& node) {
    const auto read = [&](ValueId value) {
      if (writer_[value] != none) node.reads.push_back(writer_[value]);
      if (step_of(value) != node.step) leaves_[value.index()] = true;
    };
    const Node& source = model_.nodes[node.id];
    for_each_read(source, read);
    for (const Attribute& attribute : source.attributes) {
      const auto* body = std::get_if<GraphId>(&attribute.data);
      if (body == nullptr) continue;
      std::ranges::for_each(model_.graphs[*body].outputs, read);
      // An If whose condition is known has its one live body under both names.
      const bool named = source.is("If") && bodies(source).size() == 2;
      for (const Stage& stage : stages_of(*body)) {
        if (!stage.step || stage.step.index() >= made_.steps.size() || node.step != none) continue;
        made_.steps[stage.step.index()].inside =
            fmt::format("{} of \"{}\"", named ? attribute.name : "body", node.name);
      }
    }
    std::ranges::sort(node.reads);
    node.reads.erase(std::ranges::unique(node.reads).begin(), node.reads.end());
  }

  std::span<const Stage> stages_of(GraphId graph) const {
    const auto& stages = made_.planning->plan.stages;
    return graph.index() < stages.size() ? std::span(stages[graph]) : std::span<const Stage>();
  }

  void add_boundaries(std::size_t step, IdVector<ValueId, std::size_t>& counted_in) {
    std::map<std::size_t, Explanation::Boundary> from;
    for (const std::size_t node : made_.steps[step].nodes) {
      if (!made_.nodes[node].id) continue;
      for_each_read(model_.nodes[made_.nodes[node].id], [&](ValueId value) {
        const std::size_t source = step_of(value);
        if (source == step || (facts_[value].constant && source == none)) return;
        if (std::exchange(counted_in[value], step) == step) return;
        add_bytes(made_.steps[step].bytes_in, facts_[value]);
        if (source == none) return;
        Explanation::Boundary& boundary = from.try_emplace(source, source, step).first->second;
        boundary.values.push_back(model_.values[value].name);
        add_bytes(boundary.bytes, facts_[value]);
      });
    }
    for (auto& entry : from) made_.boundaries.push_back(std::move(entry.second));
  }

  void find_splits() {
    // An If or Loop that the runtime runs comes no earlier than the last step that it reads.
    order_.assign(made_.nodes.size(), 0);
    for (std::size_t i = 0; i < made_.nodes.size(); ++i) {
      if (made_.nodes[i].step != none) order_[i] = made_.nodes[i].step;
    }
    for (std::size_t i = 0; i < made_.nodes.size(); ++i) {
      if (made_.nodes[i].step != none) continue;
      for (const std::size_t read : made_.nodes[i].reads) order_[i] = std::max(order_[i], order_[read]);
    }
    searched_for_.assign(made_.nodes.size(), none);
    next_on_path_.assign(made_.nodes.size(), none);

    std::map<std::pair<std::size_t, std::string>, std::size_t> last_step;
    for (std::size_t i = 0; i < made_.steps.size(); ++i) {
      Explanation::Step& step = made_.steps[i];
      if (!made_.devices[step.device].accelerates) continue;
      step.split_from = std::exchange(last_step.try_emplace({step.device, step.inside}, none).first->second, i);
      if (step.split_from != none) step.split_path = shortest_detour(step.split_from, i);
    }
  }

  // Breadth first and backwards, among the steps between the two, so all searches together are linear for a device.
  std::vector<std::size_t> shortest_detour(std::size_t from, std::size_t to) {
    std::vector<std::size_t> queue = made_.steps[to].nodes;
    for (const std::size_t node : queue) {
      searched_for_[node] = to;
      next_on_path_[node] = none;
    }
    for (std::size_t at = 0; at < queue.size(); ++at) {
      const std::size_t reader = queue[at];
      for (const std::size_t read : made_.nodes[reader].reads) {
        if (made_.nodes[read].step == from) {
          if (made_.nodes[reader].step == to) continue;
          std::vector<std::size_t> path{read};
          for (std::size_t node = reader; node != none; node = next_on_path_[node]) path.push_back(node);
          return path;
        }
        if (order_[read] < from || std::exchange(searched_for_[read], to) == to) continue;
        next_on_path_[read] = reader;
        queue.push_back(read);
      }
    }
    return {};
  }

  Explanation& made_;
  const Model& model_;
  const ValueFacts& facts_;
  IdVector<ValueId, std::size_t> writer_;
  std::vector<bool> leaves_;  // by value: something outside its step needs it
  // By node:
  std::vector<std::size_t> order_;
  std::vector<std::size_t> searched_for_;
  std::vector<std::size_t> next_on_path_;
};

}  // namespace

void connect(Explanation& explanation) { Connector(explanation).run(); }

}  // namespace fakenpu::explainer
