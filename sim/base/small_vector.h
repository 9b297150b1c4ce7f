#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace fakenpu {

// A vector of plain values whose first N live inline. Shapes and operand lists are nearly always short, and
// allocating them would dominate the fuzz loop.
template <class T, std::size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): `= default` would zero the inline bytes
  explicit SmallVector(std::size_t size, T value = T()) { resize(size, value); }
  SmallVector(std::initializer_list<T> items) : SmallVector(items.begin(), items.end()) {}
  template <std::input_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(*first);
  }
  SmallVector(const SmallVector& other) { copy(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) copy(other);
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }
  ~SmallVector() { release(); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    if (size_ == capacity_) grow(2 * std::size_t{capacity_});
    data_[size_++] = value;
  }
  void resize(std::size_t size, T value = T()) {
    reserve(size);
    for (std::size_t i = size_; i < size; ++i) data_[i] = value;
    size_ = static_cast<std::uint32_t>(size);
  }
  void insert(const T* position, T value) {
    const auto at = static_cast<std::size_t>(position - data_);
    push_back(value);
    for (std::size_t i = size_ - 1; i > at; --i) data_[i] = data_[i - 1];
    data_[at] = value;
  }
  void erase(const T* position) { erase(position, position + 1); }
  void erase(const T* first, const T* last) {
    T* to = data_ + (first - data_);
    for (; last != end(); ++last) *to++ = *last;
    size_ = static_cast<std::uint32_t>(to - data_);
  }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }

  bool operator==(const SmallVector& other) const {
    if (size_ != other.size_) return false;
    for (std::size_t i = 0; i < size_; ++i) {
      if (!(data_[i] == other.data_[i])) return false;
    }
    return true;
  }

 private:
  bool on_heap() const { return __builtin_expect(capacity_ > N, false); }
  T* inline_data() { return reinterpret_cast<T*>(inline_bytes_); }
  void release() {
    // Not `on_heap()`, after which GCC warns that the inline bytes may be freed.
    if (__builtin_expect(data_ != inline_data(), false)) std::allocator<T>().deallocate(data_, capacity_);
  }
  // Rare, and would bloat every caller.
  [[gnu::noinline, gnu::cold]] void grow(std::size_t capacity) {
    T* grown = std::allocator<T>().allocate(capacity);
    std::memcpy(grown, data_, size_ * sizeof(T));
    release();
    data_ = grown;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  // Copying a few spare places too is quicker than a loop whose length cannot be predicted.
  void copy_inline(const SmallVector& other) {
    size_ = other.size_;
    if constexpr (sizeof(inline_bytes_) <= 64) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
      std::memcpy(data_, other.inline_bytes_, sizeof(inline_bytes_));
#pragma GCC diagnostic pop
    } else {
      for (std::size_t i = 0; i < size_; ++i) data_[i] = other.data_[i];
    }
  }
  [[gnu::noinline]] void copy_from_heap(const SmallVector& other) {
    reserve(other.size_);
    size_ = other.size_;
    std::memcpy(data_, other.data_, size_ * sizeof(T));
  }
  void copy(const SmallVector& other) { other.on_heap() ? copy_from_heap(other) : copy_inline(other); }
  void take(SmallVector& other) {
    data_ = inline_data();
    capacity_ = N;
    if (other.on_heap()) {
      data_ = std::exchange(other.data_, other.inline_data());
      size_ = other.size_;
      capacity_ = std::exchange(other.capacity_, N);
    } else {
      copy_inline(other);
    }
    other.size_ = 0;
  }

  T* data_ = inline_data();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
  alignas(T) std::byte inline_bytes_[N * sizeof(T)];
};

}  // namespace fakenpu
