#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <string_view>

namespace fakenpu {

// One object, made of atomics, that a process shares with those it forks later.
template <class T>
std::shared_ptr<T> make_process_shared() {
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {new (memory) T(), [](T* object) { munmap(object, sizeof(T)); }};
}

// Counts by name, to put in such an object. One process writes. Long names are cut, and those past the 1,024th dropped.
class SharedCounts {
 public:
  void add(std::string_view name, std::uint64_t amount) {
    name = name.substr(0, name_size_max);
    std::size_t i = 0;
    while (i < size_ && entries_[i].name() != name) ++i;
    if (i == entries_.size()) return;
    if (i == size_) {
      std::ranges::copy(name, entries_[i].letters.begin());
      entries_[i].size = name.size();
      ++size_;
    }
    entries_[i].count += amount;
  }

  void add_to(std::map<std::string, std::uint64_t>& totals) const {
    for (std::size_t i = 0; i < size_; ++i) totals[std::string(entries_[i].name())] += entries_[i].count;
  }

 private:
  static constexpr std::size_t name_size_max = 112;

  struct Entry {
    std::string_view name() const { return {letters.data(), size}; }

    std::atomic<std::uint64_t> count;
    std::size_t size;
    std::array<char, name_size_max> letters;
  };

  std::atomic<std::size_t> size_;
  std::array<Entry, 1024> entries_;
};

}  // namespace fakenpu
