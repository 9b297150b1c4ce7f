#include "drivers_fake/slots.h"

#include <utility>

namespace fakenpu {

void Slots::add(ValueId value) {
  if (std::size_t{2} * size_ >= table_.size()) {
    for (const Entry& entry : std::exchange(table_, Table(4 * table_.size()))) {
      if (entry.value) table_[place(entry.value)] = entry;
    }
  }
  table_[place(value)] = {value, size_++};
}

}  // namespace fakenpu
