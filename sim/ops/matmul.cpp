// Products of matrices.

#include <algorithm>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"
#include "sim/ops/small.h"
#include "sim/ops/strides.h"

namespace fakenpu::ops {
namespace {

bool can_equal(std::int64_t a, std::int64_t b) { return a == b; }
bool can_equal(const Dim& a, const Dim& b) { return intersect(a, b).has_value(); }

// The sizes before those of the matrix.
template <class Sizes>
Sizes batch_of(const Sizes& sizes) {
  return Sizes(sizes.begin(), sizes.end() - std::min<std::size_t>(sizes.size(), 2));
}

// A vector counts as one row on the left and one column on the right, and that axis is not in the result.
template <class Sizes>
Result<Sizes> product_sizes(const Sizes& a, const Sizes& b) {
  if (a.empty() || b.empty()) return invalid("a scalar is no matrix");
  if (!can_equal(a.back(), b[b.size() == 1 ? 0 : b.size() - 2])) {
    return invalid("the columns of the first matrix do not match the rows of the second");
  }
  Sizes sizes = batch_of(a);
  FAKENPU_TRY(broadcast_into(sizes, batch_of(b)));
  if (a.size() > 1) sizes.push_back(a[a.size() - 2]);
  if (b.size() > 1) sizes.push_back(b.back());
  return sizes;
}

Result<> infer_product(const InferCall& call, const Facts& a, const Facts& b, DType dtype) {
  call.outputs[0].dtype = dtype;
  if (!a.dims || !b.dims) return {};
  FAKENPU_LET(dims, product_sizes(*a.dims, *b.dims));
  call.outputs[0].dims = std::move(dims);
  return {};
}

Result<> matmul_rule(const InferCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  return infer_product(call, *call.inputs[0], *call.inputs[1], dtype);
}

Result<> integer_matmul_rule(const InferCall& call) {
  return infer_product(call, *call.inputs[0], *call.inputs[1], DType::int32);
}

Result<> quantised_matmul_rule(const InferCall& call) {
  return infer_product(call, *call.inputs[0], *call.inputs[3], call.inputs[7]->dtype);
}

Result<> gemm_rule(const InferCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  Facts matrices[2];
  for (std::size_t i = 0; i < 2; ++i) {
    Dims& dims = matrices[i].dims.emplace(call.inputs[i]->dims.value_or(Dims(2)));
    if (dims.size() != 2) return not_covered();
    if (integer_attribute(call.node, i == 0 ? "transA" : "transB", 0) != 0) std::swap(dims[0], dims[1]);
  }
  return infer_product(call, matrices[0], matrices[1], dtype);
}

struct Extents {
  std::int64_t rows;
  std::int64_t inner;
  std::int64_t columns;
};

// Whole rows are added at a time, in blocks that the compiler turns into vector instructions.
template <class T>
void multiply(const T* __restrict a, const T* __restrict b, T* __restrict out, const Extents& size) {
  constexpr std::int64_t block = 8;
  const auto add = [](T& sum, Wrapping<T> x, Wrapping<T> y) { sum = static_cast<T>(sum + x * y); };
  for (std::int64_t row = 0; row < size.rows; ++row, out += size.columns) {
    for (std::int64_t k = 0; k < size.inner; ++k) {
      const T factor = a[row * size.inner + k];
      const T* terms = b + k * size.columns;
      std::int64_t column = 0;
      for (; column + block <= size.columns; column += block) {
        for (std::int64_t i = 0; i < block; ++i) add(out[column + i], factor, terms[column + i]);
      }
      for (; column < size.columns; ++column) add(out[column], factor, terms[column]);
    }
  }
}

template <class T>
void multiply_batches(const Tensor& a, const Tensor& b, Tensor& out) {
  const Extents size{a.rank() > 1 ? a.shape()[a.rank() - 2] : 1, a.shape().back(), b.rank() > 1 ? b.shape().back() : 1};
  const Shape a_batch = batch_of(a.shape()), b_batch = batch_of(b.shape());
  const Shape batch(out.shape().begin(), out.shape().begin() + std::max(a_batch.size(), b_batch.size()));
  const Strides left = broadcast_strides(a_batch, batch.size()), right = broadcast_strides(b_batch, batch.size());
  Rows rows(batch, {&left, &right});
  T* to = out.writable<T>().data();
  do {
    for (std::int64_t i = 0; i < rows.length(); ++i, to += size.rows * size.columns) {
      multiply(&a.as<T>()[(rows.start(0) + i * rows.step(0)) * size.rows * size.inner],
               &b.as<T>()[(rows.start(1) + i * rows.step(1)) * size.inner * size.columns], to, size);
    }
  } while (rows.next());
}

Result<> matmul_kernel(const ComputeCall& call) {
  FAKENPU_LET(dtype, common_type(call));
  const Tensor &a = *call.inputs[0], &b = *call.inputs[1];
  return with_number_type(dtype, [&]<class T>(T zero) -> Result<> {
    if constexpr (sizeof(T) > 2) {
      FAKENPU_LET(shape, product_sizes(a.shape(), b.shape()));
      FAKENPU_TRY(allocate(call, dtype, shape));
      std::ranges::fill(call.outputs[0].writable<T>(), zero);
      if (a.size() > 0 && b.size() > 0) multiply_batches<T>(a, b, call.outputs[0]);
      return {};
    }
    return not_covered();
  });
}

Result<> gemm_kernel(const ComputeCall& call) {
  const Tensor &a = *call.inputs[0], &b = *call.inputs[1];
  const Tensor* c = operand(call, 2);
  if (!has_small_floats(call) || a.rank() != 2 || b.rank() != 2) return not_covered();
  const std::size_t a_rows = integer_attribute(call.node, "transA", 0) != 0 ? 1 : 0;
  const std::size_t b_rows = integer_attribute(call.node, "transB", 0) != 0 ? 1 : 0;
  const Shape shape{a.shape()[a_rows], b.shape()[1 - b_rows]};
  Shape with_c = shape;
  if (a.shape()[1 - a_rows] != b.shape()[b_rows] || (c != nullptr && !broadcast_into(with_c, c->shape())) ||
      with_c != shape) {
    return not_covered();
  }
  FAKENPU_TRY(allocate(call, a.dtype(), shape));
  const double alpha = call.node.attribute_or("alpha", 1.0F), beta = call.node.attribute_or("beta", 1.0F);
  const Strides of_a = strides_of(a.shape()), of_b = strides_of(b.shape());
  const Strides of_c = c != nullptr ? broadcast_strides(c->shape(), 2) : Strides();
  const Doubles left = doubles_of(a), right = doubles_of(b);
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    for (std::int64_t column = 0; column < shape[1]; ++column) {
      double sum = 0;
      for (std::int64_t k = 0; k < b.shape()[b_rows]; ++k)
        sum += left[row * of_a[a_rows] + k * of_a[1 - a_rows]] * right[k * of_b[b_rows] + column * of_b[1 - b_rows]];
      const double addend = c != nullptr && beta != 0 ? beta * c->number(row * of_c[0] + column * of_c[1]) : 0;
      call.outputs[0].set_number(row * shape[1] + column, alpha * sum + addend);
    }
  }
  return {};
}

}  // namespace

std::span<const Builtin> matmul_operators() {
  static constexpr Builtin table[] = {
      {"Gemm", {2, 3}, gemm_rule, gemm_kernel},
      {"MatMul", {2, 2}, matmul_rule, matmul_kernel},
      {"MatMulInteger", {2, 4}, integer_matmul_rule},
      {"QLinearMatMul", {8, 8}, quantised_matmul_rule},
  };
  return table;
}

}  // namespace fakenpu::ops
