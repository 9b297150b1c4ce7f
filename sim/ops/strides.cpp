#include "sim/ops/strides.h"

#include <cstring>

#include "sim/ops/builtin.h"
#include "sim/ops/dims.h"

namespace fakenpu::ops {

Strides strides_of(const Shape& shape) {
  Strides strides(shape.size(), 1);
  for (std::size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

Strides broadcast_strides(const Shape& shape, std::size_t rank) {
  Strides strides(rank, 0);
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const std::int64_t size = shape[shape.size() - back];
    if (size != 1) strides[rank - back] = stride;
    stride *= size;
  }
  return strides;
}

Result<> broadcast_into(Shape& result, const Shape& other) {
  while (result.size() < other.size()) result.insert(result.begin(), 1);
  std::int64_t* size = result.end() - other.size();
  for (const std::int64_t wanted : other) {
    if (*size == 1) *size = wanted;
    if (*size != wanted && wanted != 1) return invalid("sizes {} and {} do not broadcast", *size, wanted);
    ++size;
  }
  return {};
}

Result<> broadcast_into(Dims& result, const Dims& other) {
  while (result.size() < other.size()) result.insert(result.begin(), Dim::fixed(1));
  Dim* size = result.end() - other.size();
  for (const Dim& wanted : other) {
    const auto both = broadcast(*size, wanted);
    if (!both) return invalid("sizes {} and {} do not broadcast", to_string(*size), to_string(wanted));
    *size++ = *both;
  }
  return {};
}

Rows::Rows(const Shape& shape, std::initializer_list<const Strides*> operands) {
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    Axis& inner = outer_.empty() ? row_ : outer_.back();
    Axis axis{.size = shape[i]};
    bool continues = true;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      axis.strides[k] = (*operands.begin()[k])[i];
      continues &= axis.strides[k] == inner.strides[k] * inner.size;
    }
    if (inner.size == 1) {
      inner = axis;
    } else if (continues) {
      inner.size *= axis.size;
    } else {
      outer_.push_back(axis);
    }
  }
}

bool Rows::next() {
  for (Axis& axis : outer_) {
    const bool more = ++axis.index < axis.size;
    for (std::size_t k = 0; k < starts_.size(); ++k) starts_[k] += axis.strides[k] * (more ? 1 : 1 - axis.size);
    if (more) return true;
    axis.index = 0;
  }
  return false;
}

void copy_strided(Tensor& to, const Tensor& from, const Shape& shape, const Strides& strides, std::int64_t first) {
  if (to.size() == 0) return;
  Rows rows(shape, {&strides});
  std::byte* out = to.writable_bytes().data();
  const std::byte* base = from.bytes().data();
  with_width(width_of(to.dtype()), [&](auto width) {
    const std::int64_t length = rows.length(), step = rows.step(0);
    do {
      const std::byte* in = base + (first + rows.start(0)) * width;
      if (step == 1) {
        std::memcpy(out, in, length * width);
      } else {
        for (std::int64_t i = 0; i < length; ++i) std::memcpy(out + i * width, in + i * step * width, width);
      }
      out += length * width;
    } while (rows.next());
  });
}

}  // namespace fakenpu::ops
