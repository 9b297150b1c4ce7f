#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <new>
#include <type_traits>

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
    if (size_ == capacity_) reserve(2 * std::size_t{capacity_});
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
    if (capacity <= capacity_) return;
    T* grown = static_cast<T*>(::operator new(capacity * sizeof(T)));
    for (std::size_t i = 0; i < size_; ++i) grown[i] = data_[i];
    release();
    data_ = grown;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }

  bool operator==(const SmallVector& other) const {
    if (size_ != other.size_) return false;
    for (std::size_t i = 0; i < size_; ++i) {
      if (!(data_[i] == other.data_[i])) return false;
    }
    return true;
  }

 private:
  bool on_heap() const { return capacity_ > N; }
  T* inline_data() { return reinterpret_cast<T*>(inline_bytes_); }
  void release() {
    if (on_heap()) ::operator delete(data_);
  }
  void copy(const SmallVector& other) {
    size_ = 0;
    reserve(other.size_);
    for (; size_ < other.size_; ++size_) data_[size_] = other.data_[size_];
  }
  void take(SmallVector& other) {
    size_ = other.size_;
    capacity_ = other.capacity_;
    data_ = other.on_heap() ? other.data_ : inline_data();
    if (!other.on_heap()) {
      for (std::size_t i = 0; i < size_; ++i) data_[i] = other.data_[i];
    }
    other.data_ = other.inline_data();
    other.size_ = 0;
    other.capacity_ = N;
  }

  T* data_ = inline_data();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
  alignas(T) std::byte inline_bytes_[N * sizeof(T)];
};

}  // namespace fakenpu
