#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

namespace fakenpu {

// What was made from a serialised model, kept in bounded memory and shared between threads. There are two
// generations: when the young one is full the old one is dropped, but for the entries that were used meanwhile.
template <class T>
class ModelCache {
 public:
  explicit ModelCache(std::size_t entries_max) : generation_max_(entries_max / 2) {}

  // `make` runs without the lock, so two threads may both make an entry.
  template <class Make>
  std::shared_ptr<const T> get(const std::string& bytes, const Make& make) {
    std::unique_lock lock(mutex_);
    if (const auto found = young_.find(bytes); found != young_.end()) return found->second;
    std::shared_ptr<const T> entry;
    if (const auto found = old_.find(bytes); found != old_.end()) {
      entry = found->second;
    } else {
      lock.unlock();
      entry = std::make_shared<const T>(make());
      lock.lock();
    }
    if (young_.size() >= generation_max_ || young_bytes_ >= generation_bytes_max) {
      old_ = std::exchange(young_, {});
      young_bytes_ = 0;
    }
    young_bytes_ += bytes.size();
    return young_.emplace(bytes, std::move(entry)).first->second;
  }

 private:
  static constexpr std::size_t generation_bytes_max = std::size_t{64} << 20;

  std::size_t generation_max_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const T>> young_;
  std::unordered_map<std::string, std::shared_ptr<const T>> old_;
  std::size_t young_bytes_ = 0;
};

}  // namespace fakenpu
