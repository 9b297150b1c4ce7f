// Recurrent layers, attention, and the spectra of signals.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/generate/recipes.h"

namespace fakenpu::generation {
namespace {

// Its operand is [time, batch, features].
void add_recurrent_layer(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Extent time = site.x.dims[0], batch = site.x.dims[1];
  const bool is_lstm = site.op == "LSTM";
  const std::string_view direction = choices.one_of({"forward", "forward", "reverse", "bidirectional"});
  const int directions = direction == "bidirectional" ? 2 : 1;
  const int hidden = choices.between(1, 3);
  const int gates = hidden * (is_lstm ? 4 : site.op == "GRU" ? 3 : 1);
  const Operand state = site.rounded({Extent::fixed(directions), batch, Extent::fixed(hidden)}, time.max + 1);
  const Operand all = state.with({time, state.dims[0], batch, state.dims[2]});
  if (time.max > 16 || site.x.magnitude > 128 || !builder.fits(all)) return;

  const auto initial = [&] { return choices.one_in(2) ? site.ranged(state.dtype, state.dims, -1, 1) : ValueId(); };
  const ValueIds inputs{
      site.x.id,
      site.weights({directions, gates, site.x.dims[2].min}),
      site.weights({directions, gates, hidden}),
      site.optional_weights({directions, 2 * gates}),
      builder.has(DType::int32) && choices.one_in(4) ? site.ranged(DType::int32, {batch}, 1, time.min) : ValueId(),
      initial(),
      is_lstm ? initial() : ValueId(),
      is_lstm && choices.one_in(4) ? site.weights({directions, 3 * hidden}) : ValueId()};
  site.emit(inputs, all);
  for (int left = choices.between(0, is_lstm ? 2 : 1); left > 0; --left) builder.add_output(state);
  builder.set("hidden_size", std::int64_t{hidden});
  site.state("direction", direction, "forward");
  if (choices.one_in(3)) builder.set("clip", 2.0F);
  if (is_lstm) site.vary("input_forget", {0, 0, 1});
  if (site.op == "GRU") site.vary("linear_before_reset", {0, 1});
  if (!choices.one_in(3)) return;
  std::vector<std::string> activations;
  for (int left = directions; left > 0; --left) {
    if (site.op != "RNN") activations.emplace_back("Sigmoid");
    activations.resize(activations.size() + (is_lstm ? 2 : 1), choices.one_of({"Tanh", "Sigmoid"}));
  }
  builder.set("activations", activations);
}

void add_reverse_sequence(const Site& site) {
  const int time_axis = site.choices.between(0, 1);
  const Extents& dims = site.x.dims;
  if (!site.emit({site.x.id, site.ranged(DType::int64, {dims[1 - time_axis]}, 1, dims[time_axis].min)}, site.x)) return;
  site.state("time_axis", time_axis, 0);
  site.state("batch_axis", 1 - time_axis, 1);
}

void add_spectrogram(const Site& site) {
  Builder& builder = site.builder;
  const int length = site.choices.one_of({4, 8});
  const int step = site.choices.between(2, 4);
  const int frames = site.choices.between(1, 3);
  const bool is_one_sided = !site.choices.one_in(3);
  const Operand signal = builder.input_within(site.x.dtype, extents_of({1, length + step * (frames - 1), 1}), -2, 2);
  const ValueId window = site.choices.one_in(3) ? ValueId() : site.ranged(signal.dtype, extents_of({length}), 0, 1);
  site.emit({signal.id, builder.scalar(DType::int64, step), window, builder.scalar(DType::int64, length)},
            site.rounded(extents_of({1, frames, is_one_sided ? length / 2 + 1 : length, 2}), 2 * length));
  builder.set("onesided", std::int64_t{is_one_sided ? 1 : 0});  // ONNX's shape rule ignores its default
}

// Its operand holds the queries, as [batch, heads, time, features] or with the heads side by side.
void add_attention(const Site& site) {
  Builder& builder = site.builder;
  Choices& choices = site.choices;
  const Operand& x = site.x;
  const bool is_split = x.rank() == 4;
  const Extent batch = x.dims[0], time = x.dims[x.rank() - 2];
  const int width = x.dims.back().min;
  const int heads = is_split ? x.dims[1].min : width % 2 == 0 ? choices.between(1, 2) : 1;
  const int shared_heads = choices.one_of({heads, heads, 1});
  const int key_size = is_split ? width : width / heads;
  const int value_size = choices.one_of({key_size, key_size + 1});
  const bool is_cross = choices.one_in(3);
  const Extent source = is_cross ? Extent::fixed(choices.between(1, 3)) : time;
  const int past = choices.one_of({0, 1, 3});
  const Extent total = builder.sizes.map(source, [&](int size) { return size + past; });
  const auto split = [&](int count, const Extent& length, int size) {
    return Extents{batch, Extent::fixed(count), length, Extent::fixed(size)};
  };
  const auto like_queries = [&](int count, const Extent& length, int size) {
    return is_split ? split(count, length, size) : Extents{batch, length, Extent::fixed(count * size)};
  };
  const Operand y = site.rounded(like_queries(heads, time, value_size), 2);
  const Operand scores = site.rounded({batch, Extent::fixed(heads), time, total}, 2 * x.magnitude * key_size);
  const auto present = [&](int size) { return Operand{x.dtype, split(shared_heads, total, size), 2}; };
  if (time.max > 16 || x.magnitude > 32 || !builder.fits(y) || !builder.fits(present(value_size))) return;

  const auto operand = [&](const Extents& dims) { return builder.input_within(x.dtype, dims, -2, 2).id; };
  const auto cache = [&](int size) {
    return past > 0 ? operand(split(shared_heads, Extent::fixed(past), size)) : ValueId();
  };
  const bool is_masked = total.can_feed() && choices.one_in(2);
  site.emit({x.id, operand(like_queries(shared_heads, source, key_size)),
             operand(like_queries(shared_heads, source, value_size)), is_masked ? operand({time, total}) : ValueId(),
             cache(key_size), cache(value_size)},
            y);
  if (past > 0) builder.add_output(present(key_size));
  if (past > 0) builder.add_output(present(value_size));
  if (!is_split) builder.set("q_num_heads", std::int64_t{heads});
  if (!is_split) builder.set("kv_num_heads", std::int64_t{shared_heads});
  site.vary("scale", {0.125F, 0.5F});
  if (past > 0 && !is_masked && builder.fits(scores) && choices.one_in(2)) {
    builder.add_output(scores);
    return;
  }
  // Runtimes differ on whether a cap comes before a mask.
  if (!is_masked && choices.one_in(4)) {
    builder.set("softcap", 4.0F);
  } else if (!is_cross) {
    site.vary("is_causal", {0, 1});
  }
}

int draw_head_count(const Site& site) { return site.x.dims[2].min % 2 == 0 ? site.choices.between(1, 2) : 1; }

// The keys or values of so many earlier tokens, and of those and the operand's own.
std::pair<Extents, Extents> cache_dims(const Site& site, int heads, int past) {
  const Extents& dims = site.x.dims;
  const Extents before{dims[0], Extent::fixed(heads), Extent::fixed(past), Extent::fixed(dims[2].min / heads)};
  Extents after = before;
  after[2] = site.builder.sizes.map(dims[1], [&](int size) { return size + past; });
  return {before, after};
}

void add_multi_head_attention(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const int heads = draw_head_count(site);
  const int past = site.choices.one_of({0, 1, 3});
  const auto [before, after] = cache_dims(site, heads, past);
  const Operand y = site.rounded(x.dims, 2), present{x.dtype, after, 2};
  if (x.dims[1].max > 16 || x.magnitude > 32 || !builder.fits(present)) return;
  const auto operand = [&](const Extents& dims) { return builder.input_within(x.dtype, dims, -2, 2).id; };
  const auto cache = [&] { return past > 0 ? operand(before) : ValueId(); };
  if (!site.emit({x.id, operand(x.dims), operand(x.dims), {}, {}, {}, cache(), cache()}, y)) return;
  for (int left = past > 0 ? 2 : 0; left > 0; --left) builder.add_output(present);
  builder.set("num_heads", std::int64_t{heads});
  site.vary("scale", {0.125F, 0.5F});
  site.vary("unidirectional", {0, 1});
}

// With the weights of its projections, as the optimiser makes it of an encoder. One cache has keys and values.
void add_projecting_attention(const Site& site) {
  Builder& builder = site.builder;
  const Operand& x = site.x;
  const int width = x.dims[2].min;
  const int heads = draw_head_count(site);
  const int past = site.choices.one_of({0, 0, 1, 3});
  const int value_width = past == 0 && site.choices.one_in(2) ? width + heads : width;
  auto [before, after] = cache_dims(site, heads, past);
  for (Extents* dims : {&before, &after}) dims->insert(dims->begin(), Extent::fixed(2));
  const Operand y = site.rounded({x.dims[0], x.dims[1], Extent::fixed(value_width)}, site.weighted(width) + 2);
  if (x.dims[1].max > 16 || x.magnitude > 32 || !builder.fits(y) || !builder.fits(y.with(after))) return;
  const int projected = 2 * width + value_width;
  site.emit({x.id, site.weights({width, projected}), site.weights({projected}), ValueId(),
             past > 0 ? builder.input_within(x.dtype, before, -2, 2).id : ValueId()},
            y);
  if (past > 0) builder.add_output(y.with(after));
  builder.set("num_heads", std::int64_t{heads});
  site.vary("unidirectional", {0, 1});
  if (value_width != width || site.choices.one_in(3))
    builder.set("qkv_hidden_sizes", Integers{width, width, value_width});
}

// One step of a decoder, whose heads share their keys and values.
void add_grouped_attention(const Site& site) {
  Builder& builder = site.builder;
  constexpr int head = 8;
  const int shared_heads = site.choices.between(1, 2);
  const int heads = shared_heads * site.choices.between(1, 2);
  const int past = site.choices.between(1, 3);
  const bool is_packed = site.choices.one_in(2);
  const int apart = is_packed ? 0 : shared_heads;
  const Extents cache = extents_of({1, shared_heads, past, head});
  const Operand y = site.rounded(extents_of({1, 1, heads * head}), 2);
  if (!builder.has(DType::int32)) return;
  const auto operand = [&](const Extents& dims) { return builder.input_within(y.dtype, dims, -2, 2).id; };
  const auto row = [&](int count) { return count > 0 ? operand(extents_of({1, 1, count * head})) : ValueId(); };
  site.emit({row(is_packed ? heads + 2 * shared_heads : heads), row(apart), row(apart), operand(cache), operand(cache),
             builder.literal(Tensor::of_integers(DType::int32, {1}, {past})), builder.scalar(DType::int32, past + 1)},
            y);
  for (int left = 2; left > 0; --left) builder.add_output(y.with(extents_of({1, shared_heads, past + 1, head})));
  builder.set("num_heads", std::int64_t{heads});
  builder.set("kv_num_heads", std::int64_t{shared_heads});
  site.vary("scale", {0.125F, 0.5F});
}

void add_rotary_embedding(const Site& site) {
  Choices& choices = site.choices;
  const Operand& x = site.x;
  const int width = x.dims[3].min;
  const Operand y = site.rounded(x.dims, 2 * x.magnitude);
  if (width % 2 != 0 || !site.builder.fits(y)) return;
  const int rotated = choices.one_of({width, width, 2});
  const Extent half = Extent::fixed(rotated / 2);
  const bool has_positions = choices.one_in(2);
  constexpr int positions = 20;
  const Extents table = has_positions ? Extents{Extent::fixed(positions), half} : Extents{x.dims[0], x.dims[2], half};
  if (x.dims[2].max > positions) return;
  site.emit({x.id, site.ranged(x.dtype, table, -1, 1), site.ranged(x.dtype, table, -1, 1),
             has_positions ? site.ranged(DType::int64, {x.dims[0], x.dims[2]}, 0, positions - 1) : ValueId()},
            y);
  site.state("rotary_embedding_dim", rotated == width ? 0 : rotated, 0);
  site.vary("interleaved", {0, 1});
}

}  // namespace

std::span<const Recipe> sequence_recipes() {
  using enum Family;
  constexpr Want steps{
      .types = singles, .rank_from = 3, .rank_to = 3, .nonempty = true, .features = true, .feedable = true};
  static constexpr Recipe recipes[] = {
      {"LSTM", long_tail, 2, add_recurrent_layer, steps},
      {"GRU", long_tail, 2, add_recurrent_layer, steps},
      {"RNN", long_tail, 1, add_recurrent_layer, steps},
      {"ReverseSequence",
       long_tail,
       1,
       add_reverse_sequence,
       {.types = numbers | bytes | bools, .rank_from = 2, .nonempty = true, .feedable = true}},
      {"STFT", long_tail, 1, add_spectrogram, {.types = only(DType::float32) | only(DType::float64)}, 17},
      // The float16 kernel of ONNX Runtime 1.24 gives other values each time, so no finding in it could be replayed.
      {"Attention", long_tail, 2, add_attention, of_types(attention_heads, only(DType::float32)), 23},
      {"Attention", long_tail, 2, add_attention, of_types(steps, only(DType::float32)), 23},
      {"RotaryEmbedding", long_tail, 2, add_rotary_embedding, attention_heads, 23},
      {"com.microsoft.Attention", long_tail, 2, add_projecting_attention, of_types(steps, only(DType::float32))},
      {"com.microsoft.GroupQueryAttention", long_tail, 2, add_grouped_attention, {.types = only(DType::float32)}},
      {"com.microsoft.MultiHeadAttention", long_tail, 2, add_multi_head_attention,
       of_types(steps, only(DType::float32))},
  };
  return recipes;
}

}  // namespace fakenpu::generation
