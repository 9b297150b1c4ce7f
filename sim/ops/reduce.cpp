// Operators that reduce along axes.

#include <algorithm>
#include <limits>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/elements.h"
#include "sim/ops/small.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

bool keeps_dims(const Node& node) { return integer_attribute(node, "keepdims", 1) != 0; }

Result<AxisSet> reduced_axes(const Node& node, const Integers& axes, std::size_t rank) {
  if (axes.empty() && integer_attribute(node, "noop_with_empty_axes", 0) == 0) return AxisSet::all();
  return AxisSet::of(axes, rank);
}

template <class Sizes>
Sizes reduced(const Node& node, const Sizes& sizes, AxisSet axes, typename Sizes::value_type one) {
  const bool keeps = keeps_dims(node);
  Sizes result;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (keeps || !axes.contains(i)) result.push_back(axes.contains(i) ? one : sizes[i]);
  }
  return result;
}

Result<> reduce_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  Facts& out = call.outputs[0];
  out.dtype = in.dtype;
  const auto axes = known_integers(call, 1, "axes");
  if (!in.dims) {
    const bool reduces_all = axes && axes->empty() && integer_attribute(call.node, "noop_with_empty_axes", 0) == 0;
    if (reduces_all && !keeps_dims(call.node)) out.dims.emplace();
  } else if (axes) {
    FAKENPU_LET(chosen, reduced_axes(call.node, *axes, in.dims->size()));
    out.dims = reduced(call.node, *in.dims, chosen, Dim::fixed(1));
  } else if (keeps_dims(call.node)) {
    for (Dim& size : out.dims.emplace(*in.dims)) size = hull(size, Dim::fixed(1));
  }
  return {};
}

Result<> reduce_prod_rule(const InferCall& call) {
  FAKENPU_TRY(reduce_rule(call));
  if (!has_integers(*call.inputs[0]) || element_count(call.outputs[0]) != 1) return {};
  const Dims factors = *elements_of(*call.inputs[0]);
  Dim product = Dim::fixed(1);
  for (const Dim& factor : factors) product = product * factor;
  set_elements(call.outputs[0], {&product, 1});
  return {};
}

Result<> arg_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  call.outputs[0].dtype = DType::int64;
  if (!in.dims) return {};
  FAKENPU_LET(axis, AxisSet::of({integer_attribute(call.node, "axis", 0)}, in.dims->size()));
  call.outputs[0].dims = reduced(call.node, *in.dims, axis, Dim::fixed(1));
  return {};
}

Result<> top_k_rule(const InferCall& call) {
  const Facts& in = *call.inputs[0];
  for (std::size_t i = 0; i < call.outputs.size(); ++i) call.outputs[i].dtype = i == 0 ? in.dtype : DType::int64;
  if (!in.dims) return {};
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", -1), in.dims->size()));
  Dim k;
  if (const auto* stated = call.node.attribute<std::int64_t>("k")) k = Dim::fixed(*stated);
  if (const auto stated = ranges(call, 1); stated && stated->size() == 1) k = stated->front();
  const auto size = intersect(k, Dim{0, (*in.dims)[axis].max});
  if (!size) return invalid("k is {}, but axis {} has size {}", to_string(k), axis, to_string((*in.dims)[axis]));
  for (Facts& out : call.outputs) out.dims.emplace(*in.dims)[axis] = *size;
  return {};
}

enum class Reduction : std::uint8_t { sum, mean, product, min, max };

// Sums of floats are kept in double, so that their error does not grow with the size of the tensor.
template <Reduction Kind, class T>
struct Accumulator {
  static constexpr bool selects = Kind == Reduction::min || Kind == Reduction::max;
  using Total = std::conditional_t<selects, T, std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>>;
  using Limits = std::numeric_limits<T>;

  static constexpr Total start() {
    if (Kind == Reduction::min) return Limits::has_infinity ? Limits::infinity() : Limits::max();
    if (Kind == Reduction::max) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    return Kind == Reduction::product ? 1 : 0;
  }

  void add(T element) {
    if constexpr (selects) {
      total = Kind == Reduction::min ? smaller(total, element) : larger(total, element);
    } else {
      total = Kind == Reduction::product ? total * element : total + element;
    }
  }

  T result(std::int64_t count) const {
    using Signed = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
    if (Kind == Reduction::mean && count > 0) return static_cast<T>(static_cast<Signed>(total) / count);
    return static_cast<T>(total);
  }

  Total total = start();
};

// The input as two walks: one over the results, and one over the elements of each.
struct Walks {
  Shape kept;
  Shape reduced;
  Strides strides;
};

Result<Walks> start_reduction(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  FAKENPU_LET(stated, integers(call, 1, "axes"));
  FAKENPU_LET(axes, reduced_axes(call.node, stated, x.rank()));
  FAKENPU_TRY(allocate(call, x.dtype(), reduced(call.node, x.shape(), axes, 1)));
  Walks walks{x.shape(), x.shape(), strides_of(x.shape())};
  for (std::size_t i = 0; i < x.rank(); ++i) (axes.contains(i) ? walks.kept : walks.reduced)[i] = 1;
  return walks;
}

template <class Sum, class T>
void reduce(std::span<const T> in, std::span<T> out, const Walks& walks) {
  if (in.empty()) {
    std::ranges::fill(out, Sum().result(0));
    return;
  }
  Rows results(walks.kept, {&walks.strides}), terms(walks.reduced, {&walks.strides});
  const std::int64_t count = std::ssize(in) / std::ssize(out);
  T* to = out.data();
  do {
    for (std::int64_t i = 0; i < results.length(); ++i) {
      const T* first = &in[results.start(0) + i * results.step(0)];
      Sum sum;
      do {
        for (std::int64_t k = 0; k < terms.length(); ++k) sum.add(first[terms.start(0) + k * terms.step(0)]);
      } while (terms.next());
      *to++ = sum.result(count);
    }
  } while (results.next());
}

template <Reduction Kind>
Result<> reduce_kernel(const ComputeCall& call) {
  return with_number_type(call.inputs[0]->dtype(), [&]<class T>(T) -> Result<> {
    if constexpr (sizeof(T) > 2 || Accumulator<Kind, T>::selects) {
      FAKENPU_LET(walks, start_reduction(call));
      reduce<Accumulator<Kind, T>>(call.inputs[0]->as<T>(), call.outputs[0].writable<T>(), walks);
      return {};
    }
    return not_covered();
  });
}

template <bool Largest>
Result<> arg_kernel(const ComputeCall& call) {
  const Tensor& x = *call.inputs[0];
  const bool is_exact_as_double = is_float(x.dtype()) || (is_integer(x.dtype()) && bits_of(x.dtype()) < 64);
  if (!is_exact_as_double || !is_small(call) || x.size() == 0) return not_covered();
  FAKENPU_LET(axis, to_axis(integer_attribute(call.node, "axis", 0), x.rank()));
  FAKENPU_LET(axes, AxisSet::of({static_cast<std::int64_t>(axis)}, x.rank()));
  FAKENPU_TRY(allocate(call, DType::int64, reduced(call.node, x.shape(), axes, 1)));
  const bool takes_last = integer_attribute(call.node, "select_last_index", 0) != 0;
  const std::int64_t length = x.shape()[axis], step = count(x.shape(), axis + 1, x.rank());
  const Doubles in = doubles_of(x);
  const std::span<std::int64_t> out = call.outputs[0].writable<std::int64_t>();
  for (std::int64_t i = 0; i < std::ssize(out); ++i) {
    const double* row = &in[i / step * step * length + i % step];
    out[i] = 0;
    for (std::int64_t k = 1; k < length; ++k) {
      const double next = row[k * step], best = row[out[i] * step];
      if ((Largest ? next > best : next < best) || (takes_last && next == best)) out[i] = k;
    }
  }
  return {};
}

constexpr Arity with_axes{1, 2};

}  // namespace

std::span<const Builtin> reduce_operators() {
  static constexpr Builtin table[] = {
      {"ArgMax", {}, arg_rule, arg_kernel<true>},
      {"ArgMin", {}, arg_rule, arg_kernel<false>},
      {"ReduceL1", with_axes, reduce_rule},
      {"ReduceL2", with_axes, reduce_rule},
      {"ReduceLogSum", with_axes, reduce_rule},
      {"ReduceLogSumExp", with_axes, reduce_rule},
      {"ReduceMax", with_axes, reduce_rule, reduce_kernel<Reduction::max>},
      {"ReduceMean", with_axes, reduce_rule, reduce_kernel<Reduction::mean>},
      {"ReduceMin", with_axes, reduce_rule, reduce_kernel<Reduction::min>},
      {"ReduceProd", with_axes, reduce_prod_rule, reduce_kernel<Reduction::product>},
      {"ReduceSum", with_axes, reduce_rule, reduce_kernel<Reduction::sum>},
      {"ReduceSumSquare", with_axes, reduce_rule},
      {"TopK", {1, 2, 2}, top_k_rule},
  };
  return table;
}

}  // namespace fakenpu::ops
