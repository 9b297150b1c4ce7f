#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/generate/features.h"
#include "fuzz/generate/operand.h"
#include "fuzz/generate/sizes.h"
#include "fuzz/generate/values.h"

namespace fakenpu::generation {

using Indices = SmallVector<std::int64_t, 2 * rank_max>;

// Grows the model of a scenario node by node, and with each new input the tensors that the runs feed to it.
// Operands are handed out by value, since adding a value moves the others.
class Builder {
 public:
  Builder(Choices& source, const Features& case_features, Scenario& scenario);

  Choices& choices;
  const Features& features;
  Sizes sizes;

  // Whether the user lets the operator be drawn.
  bool allows(std::string_view op) const { return features.ops.empty() || std::ranges::contains(features.ops, op); }
  bool has(DType dtype) const { return (features.types & only(dtype)) != 0; }
  // Whether a result is small enough, in rank, size and magnitude.
  bool fits(const Operand& result) const;
  // Call it between recipes. What fits stays the same during one, however many operands that adds.
  void review_sizes() { allows_large_ = large_values_left_ > 0; }
  // In bytes, over all values and runs so far.
  std::size_t largest_tensor() const;
  int node_count() const { return static_cast<int>(model_.nodes.size()); }

  // A first operand, looked for where the graph's form says.
  std::optional<Operand> pick(const Want& want);
  // A further operand, likewise. `accepts` takes an Operand.
  template <class Accepts>
  std::optional<Operand> pick_partner(Accepts accepts) {
    return search(visible_, partner_position(), accepts);
  }
  // The newest value that is accepted, also from the inside of a quantised group.
  template <class Accepts>
  std::optional<Operand> newest(Accepts accepts) const {
    return search(visible_, visible_.size() - 1, accepts, /*sealed_too=*/true);
  }
  // A constant that some node reads already.
  template <class Accepts>
  std::optional<Operand> shared_constant(Accepts accepts) const {
    return search(constants_, constants_.size() - 1, accepts);
  }
  // Keeps `pick` and `pick_partner` away from a value.
  void seal(ValueId value) { entries_[value].sealed = true; }
  std::string_view producer_op(ValueId value) const;
  const Operand& operand(ValueId value) const { return entries_[value].operand; }
  // Null if a run can give it other elements.
  const Tensor* constant_of(ValueId value) const;

  // New inputs of the main graph. Their dimensions must be such as can be fed.
  Operand input(const Want& want);
  Operand input(DType dtype, const Extents& dims, Fill fill = Fill::distinct);
  Operand input_within(DType dtype, const Extents& dims, double low, double high);
  // An input that holds `tensor`, but with element `at` drawn for each run.
  ValueId varying_input(const Tensor& tensor, std::size_t at, int min, int max);
  // Data for other nodes to share. It may be a default that some runs override.
  Operand constant(DType dtype, const Shape& shape, Fill fill = Fill::distinct);
  // These hold the same in every run, though `indices` may be fed.
  ValueId literal(Tensor tensor);
  ValueId scalar(DType dtype, double number) { return literal(scalar_tensor(dtype, number)); }
  ValueId indices(const Indices& values);
  // An axis as a model may give it: counted from either end.
  std::int64_t spell_axis(std::size_t axis, std::size_t rank);

  // Adds a node with one output, which inherits `rounded` and `carried` from the inputs.
  Operand emit(std::string_view op, const ValueIds& inputs, const Operand& result);
  // These add to the last node.
  Operand add_output(const Operand& result);
  void omit_output() { last_node().outputs.push_back(ValueId()); }
  void set(std::string_view attribute, Attribute::Data data);
  // Only the caller will read the last output, and it does not become an output of a graph.
  void withdraw_last_output() { visible_.pop_back(); }
  // The last output or body input is a sequence or an optional of what its operand describes. It is withdrawn too.
  Operand contain_last(DType container);
  // Lets the value stay unread without becoming an output.
  void excuse(ValueId value) { entries_[value].read = true; }
  // Lets other nodes find the output of a Constant node.
  void share(ValueId constant) { constants_.push_back(constant); }

  const Node& node(NodeId id) const { return model_.nodes[id]; }
  // Lets a node without bodies read other values, and moves it behind the nodes that were added since.
  void rewire(NodeId id, const ValueIds& inputs);

  // Turns a recent literal of the main graph into a Constant node, if there is one.
  void promote_literal();

  // Between `open_body` and `close_body`, nodes go into a new graph that can read all that is visible now.
  void open_body();
  Operand body_input(const Operand& kind);
  GraphId close_body(std::span<const Operand> outputs);
  int depth() const { return static_cast<int>(scopes_.size()) - 1; }
  // What nodes of the open graph wrote and none reads, newest first.
  std::vector<Operand> unread() const;
  // The largest magnitude in the open graph, and a note that iterating takes it further.
  double peak() const { return scopes_.back().peak; }
  void raise_peak(double magnitude) { scopes_.back().peak = std::max(peak(), magnitude); }

  // Chooses the outputs of the main graph, and returns them.
  std::vector<Operand> finish();

 private:
  struct Entry {
    Operand operand;
    NodeId producer;
    bool read = false;
    bool sealed = false;
    bool is_large = false;
    bool is_fed = false;
  };
  struct Scope {
    GraphId graph;
    std::size_t first_visible = 0;
    std::size_t first_constant = 0;
    double peak = 1;
  };

  bool is_past_budget(const Entry& entry) const { return entry.is_large && !allows_large_; }
  // Looks back from `start`, then from the newest value, but never far: graphs may have thousands of nodes.
  template <class Accepts>
  std::optional<Operand> search(const std::vector<ValueId>& pool, std::size_t start, Accepts accepts,
                                bool sealed_too = false) const {
    std::size_t at = start;
    for (std::size_t left = std::min<std::size_t>(pool.size(), 24); left > 0; --left) {
      const Entry& entry = entries_[pool[at]];
      if ((sealed_too || (!entry.sealed && !is_past_budget(entry))) && accepts(entry.operand)) return entry.operand;
      at = (at == 0 ? pool.size() : at) - 1;
    }
    return std::nullopt;
  }
  std::size_t position_among_last(std::size_t count);
  std::size_t first_position();
  std::size_t partner_position();

  Node& last_node() { return model_.nodes[NodeId(model_.nodes.size() - 1)]; }
  Graph& open_graph() { return model_.graphs[scopes_.back().graph]; }
  void name(ValueId value, char role);
  ValueId add_value(char role, const Operand& kind);
  ValueId add_input(const Operand& kind);
  Operand offer_input(ValueId id);
  ValueId add_initializer(const Operand& kind, Tensor tensor, bool overridable);
  void feed(int run, ValueId input, Tensor tensor, std::optional<std::uint64_t> seed = std::nullopt);
  void declare(ValueId value, bool with_sizes);
  void add_odd_outputs(std::vector<ValueId>& outputs);

  Scenario& scenario_;
  Model& model_;
  IdVector<ValueId, Entry> entries_;
  std::vector<ValueId> visible_;    // inputs and results that the open graph can read, oldest first
  std::vector<ValueId> constants_;  // likewise
  std::vector<NodeId> promoted_;    // they go before all others
  SmallVector<Scope, 4> scopes_;
  // A few values of a case show all that large ones can, and more would only take time.
  int large_values_left_ = features.large_elements > 0 ? 3 : 0;
  bool allows_large_ = false;
  bool has_large_input_ = false;
  std::string_view name_suffix_;
  bool longest_name_first_ = false;
};

}  // namespace fakenpu::generation
