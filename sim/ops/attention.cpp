// Shape rules for attention. Foreign inference cannot add the new keys to the past ones unless both counts are fixed.

#include <optional>
#include <utility>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"

namespace fakenpu::ops {
namespace {

// The sizes of queries, keys or values.
struct Heads {
  Dim batch;
  Dim count;
  Dim length;
  Dim size;
};

// From [batch, heads, length, size], or from [batch, length, heads × size] and the number of heads.
std::optional<Heads> heads_of(const InferCall& call, std::size_t index, std::string_view count_attribute) {
  if (const Dims* dims = dims_of_rank(call, index, 4)) return Heads{(*dims)[0], (*dims)[1], (*dims)[2], (*dims)[3]};
  const Dims* dims = dims_of_rank(call, index, 3);
  const std::int64_t count = integer_attribute(call.node, count_attribute, 0);
  if (dims == nullptr || count <= 0) return std::nullopt;
  return Heads{(*dims)[0], Dim::fixed(count), (*dims)[1], divide((*dims)[2], Dim::fixed(count), call.symbols)};
}

// The number of rows in a cache.
Dim past_length(const InferCall& call, std::size_t index) {
  if (operand(call, index) == nullptr) return Dim::fixed(0);
  const Dims* past = dims_of_rank(call, index, 4);
  return past != nullptr ? (*past)[2] : Dim();
}

void set_output(const InferCall& call, std::size_t index, DType dtype, Dims dims) {
  if (index >= call.outputs.size() || !call.node.outputs[index]) return;
  call.outputs[index].dtype = dtype;
  call.outputs[index].dims = std::move(dims);
}

// Operands 0 to 2 are queries, keys and values. The outputs are the result, both caches, and the scores.
Result<> infer_attention(const InferCall& call, std::string_view query_heads, std::string_view key_heads,
                         std::size_t past_key) {
  const auto queries = heads_of(call, 0, query_heads);
  const auto keys = heads_of(call, 1, key_heads);
  const auto values = heads_of(call, 2, key_heads);
  if (!queries || !keys || !values) return not_covered();
  const DType dtype = call.inputs[0]->dtype;
  const Dim total = past_length(call, past_key) + keys->length;
  set_output(call, 0, dtype,
             dims_of_rank(call, 0, 4) != nullptr
                 ? Dims{queries->batch, queries->count, queries->length, values->size}
                 : Dims{queries->batch, queries->length, queries->count * values->size});
  set_output(call, 1, dtype, {queries->batch, keys->count, total, keys->size});
  set_output(call, 2, call.inputs[2]->dtype, {queries->batch, values->count, total, values->size});
  set_output(call, 3, dtype, {queries->batch, queries->count, queries->length, total});
  return {};
}

Result<> attention_rule(const InferCall& call) {
  if (call.inputs[0]->dims && call.inputs[1]->dims && call.inputs[2]->dims)
    return infer_attention(call, "q_num_heads", "kv_num_heads", 4);
  // Where a rank is unknown, libonnx takes the scores for a scalar.
  for (std::size_t i = 0; i < call.outputs.size(); ++i) call.outputs[i].dtype = call.inputs[i == 2 ? 2 : 0]->dtype;
  return {};
}

Result<> multi_head_attention_rule(const InferCall& call) {
  const bool shares_buffer = operand(call, 8) != nullptr;
  const bool is_plain = dims_of_rank(call, 0, 3) != nullptr && dims_of_rank(call, 1, 3) != nullptr;
  if (shares_buffer || !is_plain) return not_covered();
  return infer_attention(call, "num_heads", "num_heads", 6);
}

// The caches have as many rows as before, or as operand 6 says if that is more.
Result<> group_query_attention_rule(const InferCall& call) {
  const Dims* queries = dims_of_rank(call, 0, 3);
  const std::int64_t heads = integer_attribute(call.node, "num_heads", 0);
  const std::int64_t key_heads = integer_attribute(call.node, "kv_num_heads", 0);
  if (queries == nullptr || key_heads <= 0 || heads < key_heads || heads > INT32_MAX) return not_covered();
  const bool is_packed = operand(call, 1) == nullptr;
  const Dim size = divide((*queries)[2], Dim::fixed(is_packed ? heads + 2 * key_heads : heads), call.symbols);
  set_output(call, 0, call.inputs[0]->dtype, {(*queries)[0], (*queries)[1], Dim::fixed(heads) * size});

  const Facts* stated = operand(call, 6);
  const std::optional<Dims> total = stated != nullptr && has_integers(*stated) ? elements_of(*stated) : std::nullopt;
  if (!total || total->size() != 1) return {};
  for (const std::size_t cache : {1, 2}) {
    const Dims* past = dims_of_rank(call, cache + 2, 4);
    if (past == nullptr) continue;
    set_output(call, cache, call.inputs[cache + 2]->dtype,
               {(*past)[0], (*past)[1], maximum((*past)[2], (*total)[0]), (*past)[3]});
  }
  return {};
}

// com.microsoft's Attention projects its input itself, and keeps keys and values in one cache.
Result<> projecting_attention_rule(const InferCall& call) {
  const Dims* input = dims_of_rank(call, 0, 3);
  const Dims* weights = dims_of_rank(call, 1, 2);
  if (input == nullptr || weights == nullptr) return not_covered();
  const auto widths = integers_attribute(call.node, "qkv_hidden_sizes");
  const Dim width =
      widths.size() == 3 && widths[2] >= 0 ? Dim::fixed(widths[2]) : divide((*weights)[1], Dim::fixed(3), call.symbols);
  set_output(call, 0, call.inputs[0]->dtype, {(*input)[0], (*input)[1], width});
  if (const Dims* past = dims_of_rank(call, 4, 5)) {
    Dims present = *past;
    if (integer_attribute(call.node, "past_present_share_buffer", 0) == 0) present[3] = present[3] + (*input)[1];
    set_output(call, 1, call.inputs[0]->dtype, std::move(present));
  }
  return {};
}

}  // namespace

std::span<const Builtin> attention_operators() {
  // ONNX Runtime keeps adding optional operands to its own.
  constexpr Arity open_ended{1, 32, 8};
  static constexpr Builtin table[] = {
      {"Attention", {3, 7, 4}, attention_rule},
      {.op = "Attention", .arity = open_ended, .rule = projecting_attention_rule, .domain = "com.microsoft"},
      {.op = "GroupQueryAttention", .arity = open_ended, .rule = group_query_attention_rule, .domain = "com.microsoft"},
      {.op = "MultiHeadAttention", .arity = open_ended, .rule = multi_head_attention_rule, .domain = "com.microsoft"},
  };
  return table;
}

}  // namespace fakenpu::ops
