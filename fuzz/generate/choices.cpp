#include "fuzz/generate/choices.h"

namespace fakenpu::generation {

// As few bytes as the count needs, so that changing one byte changes one decision.
std::size_t Choices::from_bytes(std::size_t count) {
  std::size_t number = 0;
  for (std::size_t reach = 1; reach < count && !bytes_.empty(); reach <<= 8) {
    number = number << 8 | bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return number % count;
}

}  // namespace fakenpu::generation
