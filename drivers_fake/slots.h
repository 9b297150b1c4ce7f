#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/graph/model.h"

namespace fakenpu {

// Numbers the values of one step from 0, so that work on a step costs nothing for the rest of the model.
class Slots {
 public:
  // Gives the value the next number. "None" uses one up too.
  void add(ValueId value);
  std::optional<std::size_t> find(ValueId value) const {
    const Entry& entry = table_[place(value)];
    return entry.value ? std::optional<std::size_t>(entry.slot) : std::nullopt;
  }
  std::size_t size() const { return size_; }

 private:
  struct Entry {
    ValueId value;
    std::uint32_t slot = 0;
  };
  // An open hash table, never more than half full. Its size is a power of two.
  using Table = SmallVector<Entry, 32>;

  // Where the value is, or else the free place where it would be.
  std::size_t place(ValueId value) const {
    const std::size_t mask = table_.size() - 1;
    std::size_t at = (value.index() * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (table_[at].value != value && table_[at].value) at = (at + 1) & mask;
    return at;
  }

  Table table_ = Table(32);
  std::uint32_t size_ = 0;
};

}  // namespace fakenpu
