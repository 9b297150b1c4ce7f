#pragma once

#include <cstddef>

#include "sim/base/id.h"
#include "sim/base/small_vector.h"

namespace fakenpu {

// Scratch notes on each node, value or step, for the length of one pass. Those of a small model lie on the stack, which
// is always in the cache.
template <class Key, class T>
class IdTable {
 public:
  explicit IdTable(std::size_t size, T value = T()) : items_(size, value) {}

  T& operator[](Key key) { return items_[key.index()]; }
  const T& operator[](Key key) const { return items_[key.index()]; }

  IdRange<Key> ids() const { return IdRange<Key>(items_.size()); }
  std::size_t size() const { return items_.size(); }
  const T* begin() const { return items_.begin(); }
  const T* end() const { return items_.end(); }

 private:
  SmallVector<T, 64> items_;
};

}  // namespace fakenpu
