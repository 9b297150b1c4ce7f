// Shape rules for recurrent layers, detection and sampling, so that bounds cross them. Their kernels are foreign.

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"

namespace fakenpu::ops {
namespace {

Result<> give(const InferCall& call, DType dtype, Dims dims) {
  FAKENPU_TRY(restrict_to_sizes(dims));
  call.outputs[0].dtype = dtype;
  call.outputs[0].dims = std::move(dims);
  return {};
}

// The outputs are every hidden state, the last one and, of an LSTM, the last cell state.
Result<> recurrent_rule(const InferCall& call) {
  const Dims* x = dims_of_rank(call, 0, 3);
  const Dim hidden = Dim::fixed(integer_attribute(call.node, "hidden_size", 0));
  if (x == nullptr || hidden.min < 1 || integer_attribute(call.node, "layout", 0) != 0) return not_covered();
  const Dim directions = Dim::fixed(text_attribute(call.node, "direction", {}) == "bidirectional" ? 2 : 1);
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    call.outputs[i].dtype = call.inputs[0]->dtype;
    call.outputs[i].dims = i == 0 ? Dims{(*x)[0], directions, (*x)[1], hidden} : Dims{directions, (*x)[1], hidden};
  }
  return {};
}

// One row for each box that a class keeps.
Result<> non_max_suppression_rule(const InferCall& call) {
  Dim rows;
  if (const Dims* scores = dims_of_rank(call, 1, 3)) {
    Dim kept = (*scores)[2];
    if (const auto most = ranges(call, 2); most && most->size() == 1)
      kept = minimum(kept, maximum(most->front(), Dim::fixed(0)));
    rows.max = volume(Dims{(*scores)[0], (*scores)[1], {0, kept.max}}).max;
  }
  return give(call, DType::int64, {rows, Dim::fixed(3)});
}

Result<> roi_align_rule(const InferCall& call) {
  const Dims *x = dims_of_rank(call, 0, 4), *regions = dims_of_rank(call, 1, 2);
  if (x == nullptr || regions == nullptr) return not_covered();
  return give(call, call.inputs[0]->dtype,
              {(*regions)[0], (*x)[1], Dim::fixed(integer_attribute(call.node, "output_height", 1)),
               Dim::fixed(integer_attribute(call.node, "output_width", 1))});
}

Result<> grid_sample_rule(const InferCall& call) {
  const Dims *x = dims_of_rank(call, 0, 4), *grid = dims_of_rank(call, 1, 4);
  if (x == nullptr || grid == nullptr) return not_covered();
  return give(call, call.inputs[0]->dtype, {(*x)[0], (*x)[1], (*grid)[1], (*grid)[2]});
}

Result<> gather_nd_rule(const InferCall& call) {
  const auto &data = call.inputs[0]->dims, &indices = call.inputs[1]->dims;
  const std::int64_t batch = integer_attribute(call.node, "batch_dims", 0);
  if (indices && indices->empty()) return not_covered();
  // The rank is unknown then, though ONNX Runtime's rule would take an unknown depth for 0.
  call.outputs[0].dtype = call.inputs[0]->dtype;
  if (!data || !indices || !indices->back().is_fixed()) return {};
  const std::int64_t depth = indices->back().min;
  if (batch < 0 || batch >= std::ssize(*indices) || depth < 1 || depth > std::ssize(*data) - batch)
    return not_covered();
  Dims dims(indices->begin(), indices->end() - 1);
  for (const Dim& dim : std::span(*data).subspan(batch + depth)) dims.push_back(dim);
  return give(call, call.inputs[0]->dtype, dims);
}

Result<> one_hot_rule(const InferCall& call) {
  const auto depth = has_integers(*call.inputs[1]) ? elements_of(*call.inputs[1]) : std::nullopt;
  if (!call.inputs[0]->dims || !depth || depth->size() != 1) return not_covered();
  Dims dims = *call.inputs[0]->dims;
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", -1), dims.size() + 1));
  dims.insert(dims.begin() + axis, depth->front());
  return give(call, call.inputs[2]->dtype, dims);
}

// ONNX and ONNX Runtime disagree on the type of the result where that of the scale differs.
Result<> scaled_norm_rule(const InferCall& call) {
  return call.inputs[0]->dtype == call.inputs[1]->dtype ? like_input(call) : not_covered();
}

}  // namespace

std::span<const Builtin> layer_operators() {
  static constexpr Builtin table[] = {
      {"GRU", {3, 6, 2}, recurrent_rule},
      {"GatherND", {2, 2}, gather_nd_rule},
      {"GridSample", {2, 2}, grid_sample_rule},
      {"LayerNormalization", {2, 3, 3}, scaled_norm_rule},
      {"LSTM", {3, 8, 3}, recurrent_rule},
      {"NonMaxSuppression", {2, 5}, non_max_suppression_rule},
      {"OneHot", {3, 3}, one_hot_rule},
      {"RMSNormalization", {2, 2}, scaled_norm_rule},
      {"RNN", {3, 6, 2}, recurrent_rule},
      {"RoiAlign", {3, 3}, roi_align_rule},
      {"SimplifiedLayerNormalization", {2, 2, 2}, scaled_norm_rule},
      {.op = "GatherND", .arity = {2, 2}, .rule = gather_nd_rule, .domain = "com.microsoft"},
      {.op = "GridSample", .arity = {2, 2}, .rule = grid_sample_rule, .domain = "com.microsoft"},
  };
  return table;
}

}  // namespace fakenpu::ops
