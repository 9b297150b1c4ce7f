#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace fakenpu {

// An index into one kind of array. The default is "none", and tests false.
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}

  constexpr std::size_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != none; }
  constexpr auto operator<=>(const Id&) const = default;

 private:
  static constexpr std::uint32_t none = UINT32_MAX;
  std::uint32_t index_ = none;
};

template <class Key>
class IdRange {
 public:
  struct Iterator {
    std::size_t index;
    Key operator*() const { return Key(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IdRange(std::size_t size) : size_(size) {}
  Iterator begin() const { return {0}; }
  Iterator end() const { return {size_}; }

 private:
  std::size_t size_;
};

// A vector that only one kind of Id can index.
template <class Key, class T>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(std::size_t size) : items_(size) {}
  IdVector(std::size_t size, const T& value) : items_(size, value) {}

  decltype(auto) operator[](Key key) { return items_[key.index()]; }
  decltype(auto) operator[](Key key) const { return items_[key.index()]; }

  Key add(T item) {
    items_.push_back(std::move(item));
    return Key(items_.size() - 1);
  }
  // Like `add`, without making the item and then moving it.
  Key add_default() {
    items_.emplace_back();
    return Key(items_.size() - 1);
  }
  void resize(std::size_t size) { items_.resize(size); }
  void reserve(std::size_t size) { items_.reserve(size); }

  IdRange<Key> ids() const { return IdRange<Key>(items_.size()); }
  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  bool operator==(const IdVector&) const = default;

 private:
  std::vector<T> items_;
};

}  // namespace fakenpu
