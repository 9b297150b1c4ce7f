#include "sim/onnx/read/node_order.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>

#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

// Vertices are places in a graph's node list, and edges lead from a reader to its producer.
using Reads = boost::compressed_sparse_row_graph<boost::directedS>;
using Edges = std::vector<std::pair<std::size_t, std::size_t>>;

struct Search {
  std::vector<std::size_t> path;
  std::vector<std::size_t> finished;
  std::vector<std::size_t> cycle;
};

struct SearchVisitor : boost::default_dfs_visitor {
  Search* search = nullptr;

  void discover_vertex(std::size_t vertex, const Reads& /*reads*/) const { search->path.push_back(vertex); }
  void finish_vertex(std::size_t vertex, const Reads& /*reads*/) const {
    search->path.pop_back();
    search->finished.push_back(vertex);
  }
  void back_edge(Reads::edge_descriptor edge, const Reads& reads) const {
    if (!search->cycle.empty()) return;
    search->cycle.assign(std::ranges::find(search->path, target(edge, reads)), search->path.end());
    std::reverse(search->cycle.begin() + 1, search->cycle.end());
  }
};

struct Place {
  GraphId graph;
  std::size_t position = 0;
};

Edges reads_in(const Model& model, GraphId graph, IdVector<ValueId, Place>& written_at) {
  const std::vector<NodeId>& nodes = model.graphs[graph].nodes;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const ValueId output : model.nodes[nodes[i]].outputs) {
      if (output) written_at[output] = {graph, i};
    }
  }
  Edges edges;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for_each_read(model.nodes[nodes[i]], [&](ValueId value) {
      if (written_at[value].graph == graph) edges.emplace_back(i, written_at[value].position);
    });
  }
  return edges;
}

std::vector<NodeId> nodes_at(const std::vector<NodeId>& nodes, const std::vector<std::size_t>& positions) {
  std::vector<NodeId> found;
  found.reserve(positions.size());
  for (const std::size_t position : positions) found.push_back(nodes[position]);
  return found;
}

}  // namespace

std::vector<NodeId> sort_nodes(Model& model) {
  IdVector<ValueId, Place> written_at(model.values.size());
  for (const GraphId graph : model.graphs.ids()) {
    const Edges edges = reads_in(model, graph, written_at);
    if (std::ranges::all_of(edges, [](const auto& edge) { return edge.second < edge.first; })) continue;

    std::vector<NodeId>& nodes = model.graphs[graph].nodes;
    const Reads reads(boost::edges_are_sorted, edges.begin(), edges.end(), nodes.size());
    std::vector<boost::default_color_type> colours(nodes.size());
    Search search;
    boost::depth_first_search(reads, SearchVisitor{{}, &search}, colours.data());
    if (!search.cycle.empty()) return nodes_at(nodes, search.cycle);
    nodes = nodes_at(nodes, search.finished);
  }
  return {};
}

}  // namespace fakenpu
