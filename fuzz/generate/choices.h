#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

namespace fakenpu::generation {

// The one source of every decision in a case: a fuzzer's bytes while they last, then SplitMix64.
//
// C++ leaves the order of a call's arguments and of an operator's operands open, so a seed means the same to every
// compiler only if no expression holds two draws. Braced lists, && and ?: are ordered, and may.
class Choices {
 public:
  explicit Choices(std::uint64_t seed, std::uint64_t index = 0) : state_(mix(mix(seed) + index)) {}
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  // From 0 to count - 1. The count is at least 1 and fits 32 bits.
  std::size_t below(std::size_t count) {
    if (!bytes_.empty()) return from_bytes(count);
    state_ += 0x9e3779b97f4a7c15;
    return ((mix(state_) >> 32) * count) >> 32;
  }
  int between(int min, int max) { return min + static_cast<int>(below(static_cast<std::size_t>(max - min) + 1)); }
  // Like `between`, but each number is likelier than the next.
  int mostly_low(int min, int max) {
    const int first = between(min, max);
    const int second = between(min, max);
    return first < second ? first : second;
  }
  bool one_in(std::size_t count) { return below(count) == count - 1; }
  bool percent(std::size_t share) { return below(100) < share; }
  // For values that need no steering by a fuzzer, such as a tensor's elements.
  std::uint64_t seed() { return below(1 << 16); }

  template <class T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }
  template <class Items>
  auto& element(Items& items) {
    return items[below(items.size())];
  }
  template <class Items>
  void shuffle(Items& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  std::size_t from_bytes(std::size_t count);

  std::span<const std::uint8_t> bytes_;
  std::uint64_t state_ = 0;
};

}  // namespace fakenpu::generation
