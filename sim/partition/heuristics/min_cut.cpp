#include "sim/partition/heuristics/min_cut.h"

#include <algorithm>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>

namespace fakenpu {
namespace {

// A maximum flow can take more than linear time, so large graphs are cut a stretch at a time.
constexpr std::size_t nodes_per_cut = 2048;

class FlowNetwork {
 public:
  static constexpr int first_vertex = 2;

  int add_vertex() {
    gains_.push_back(0);
    return static_cast<int>(gains_.size()) - 1;
  }

  // What the vertex gains by being on the source's side. Boost takes only one edge between a vertex and the two ends.
  void add_gain(int vertex, double gain) { gains_[vertex] += gain; }

  // Costs `capacity` if `from` ends on the source's side and `to` does not.
  void add_edge(int from, int to, double capacity) {
    if (!(capacity > 0)) return;
    const std::size_t index = arcs_.size();
    ends_.emplace_back(from, to);
    arcs_.push_back({.capacity = capacity, .index = index});
    ends_.emplace_back(to, from);
    arcs_.push_back({.index = index + 1});
  }

  // Per vertex: black if it is on the source's side of a minimum cut.
  std::vector<boost::default_color_type> cut() && {
    const auto vertices = static_cast<int>(gains_.size());
    for (int vertex = first_vertex; vertex < vertices; ++vertex) {
      add_edge(source, vertex, gains_[vertex]);
      add_edge(vertex, sink, -gains_[vertex]);
    }
    using Network = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Arc>;
    Network network(boost::edges_are_unsorted_multi_pass, ends_.begin(), ends_.end(), arcs_.begin(), vertices);
    std::vector<Network::edge_descriptor> by_index(arcs_.size());
    std::vector<Network::edge_descriptor> reverse(arcs_.size());
    const auto all = boost::make_iterator_range(edges(network));
    for (const auto edge : all) by_index[network[edge].index] = edge;
    for (const auto edge : all) reverse[edge.idx] = by_index[network[edge].index ^ 1];

    std::vector<boost::default_color_type> sides(vertices);
    const auto vertex_index = get(boost::vertex_index, network);
    boost::boykov_kolmogorov_max_flow(
        network, get(&Arc::capacity, network), get(&Arc::residual, network),
        boost::make_iterator_property_map(reverse.begin(), get(boost::edge_index, network)),
        boost::make_iterator_property_map(sides.begin(), vertex_index), vertex_index, source, sink);
    return sides;
  }

 private:
  struct Arc {
    double capacity = 0;
    double residual = 0;
    std::size_t index = 0;  // an arc and its reverse differ in the lowest bit
  };

  static constexpr int source = 0;
  static constexpr int sink = 1;

  std::vector<double> gains_ = std::vector<double>(first_vertex);
  std::vector<std::pair<int, int>> ends_;
  std::vector<Arc> arcs_;
};

class Cutter {
 public:
  Cutter(const Problem& problem, Placement& placement)
      : problem_(problem), placement_(placement), users_(problem.values.size() * problem.devices.size()) {
    for (int node = 0; node < std::ssize(placement); ++node) count_uses(node, +1);
  }

  void divide(int a, int b) {
    std::vector<int> movable;
    for (int node = 0; node < std::ssize(placement_); ++node) {
      if (placement_[node] != a && placement_[node] != b) continue;
      if (claims(a, problem_.nodes[node]) && claims(b, problem_.nodes[node])) movable.push_back(node);
    }
    for (std::size_t first = 0; first < movable.size(); first += nodes_per_cut) {
      divide(a, b, std::span(movable).subspan(first, std::min(nodes_per_cut, movable.size() - first)));
    }
  }

 private:
  struct Use {
    int value = 0;
    int vertex = 0;

    auto operator<=>(const Use&) const = default;
  };

  template <class Visit>
  void for_each_value(int node, Visit visit) const {
    for (const int value : problem_.nodes[node].inputs) visit(value);
    for (const int value : problem_.nodes[node].outputs) visit(value);
  }

  int& users(int value, int device) { return users_[value * problem_.devices.size() + device]; }

  void count_uses(int node, int change) {
    for_each_value(node, [&](int value) { users(value, placement_[node]) += change; });
  }

  // The source's side is device `a`.
  void divide(int a, int b, std::span<const int> nodes) {
    FlowNetwork network;
    std::vector<Use> uses;
    const double a_saves = problem_.devices[b].cost.compute - problem_.devices[a].cost.compute;
    for (const int node : nodes) {
      const int vertex = network.add_vertex();
      network.add_gain(vertex, a_saves * problem_.nodes[node].work());
      for_each_value(node, [&](int value) { uses.push_back({value, vertex}); });
      count_uses(node, -1);
    }
    std::ranges::sort(uses);
    for (auto first = uses.begin(); first != uses.end();) {
      const auto last = std::find_if(first, uses.end(), [&](const Use& use) { return use.value != first->value; });
      add_transfer(network, a, b, {first, last});
      first = last;
    }

    const auto sides = std::move(network).cut();
    int vertex = FlowNetwork::first_vertex;
    for (const int node : nodes) {
      placement_[node] = sides[vertex++] == boost::black_color ? a : b;
      count_uses(node, +1);
    }
  }

  // A device pays for a value that it shares with anyone else. Up to a constant, that is a price for "some use is on
  // a" and one for "some use is on b", and each is the gain of a vertex that those uses pull to their side.
  void add_transfer(FlowNetwork& network, int a, int b, std::span<const Use> uses) {
    const int index = uses[0].value;
    const Problem::Value& value = problem_.values[index];
    bool used_elsewhere = value.producer < 0 || value.is_output;
    for (int device = 0; device < std::ssize(problem_.devices); ++device) {
      used_elsewhere |= device != a && device != b && users(index, device) > 0;
    }
    const auto price = [&](int device, int other) {
      if (users(index, device) > 0) return 0.0;  // paid whatever the cut
      const double others = used_elsewhere ? 0 : problem_.devices[other].cost.per_byte;
      return value.bytes * (problem_.devices[device].cost.per_byte + others);
    };
    const auto hub = [&] { return uses.size() == 1 ? uses[0].vertex : network.add_vertex(); };
    const int any_on_a = hub();
    const int any_on_b = hub();
    network.add_gain(any_on_a, -price(a, b));
    network.add_gain(any_on_b, price(b, a));
    if (uses.size() == 1) return;
    for (const Use& use : uses) {
      network.add_edge(use.vertex, any_on_a, price(a, b));
      network.add_edge(any_on_b, use.vertex, price(b, a));
    }
  }

  const Problem& problem_;
  Placement& placement_;
  std::vector<int> users_;  // per value and device: the nodes there that read or write it
};

}  // namespace

Placement cut_placement(const Problem& problem, Placement placement) {
  Cutter cutter(problem, placement);
  for (int b = static_cast<int>(problem.devices.size()) - 1; b > 0; --b) {
    for (int a = 0; a < b; ++a) {
      if (problem.devices[a].cost.per_byte > 0 || problem.devices[b].cost.per_byte > 0) cutter.divide(a, b);
    }
  }
  return placement;
}

}  // namespace fakenpu
