#pragma once

#include <boost/pfr/core.hpp>
#include <cstring>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "drivers_fake/profile/load.h"

// A heavy header: only source files include it.
namespace fakenpu {

// Writes or reads values. One description of each type serves both ways, and structs describe themselves, so a
// new field needs no edit here. The bytes are for the same build of fakenpu to read.
class Archive {
 public:
  explicit Archive(std::string& written) : written_(&written) {}
  explicit Archive(std::string_view unread) : unread_(unread) {}

  template <class T>
  void pass(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      pass_bytes(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      if (const std::size_t size = passed(value.size()); is_reading()) value.resize(size);
      for (auto& item : value) pass(item);
    } else {
      boost::pfr::for_each_field(value, [this](auto& field) { pass(field); });
    }
  }

  void pass(std::string& text) {
    if (const std::size_t size = passed(text.size()); is_reading()) text.resize(size);
    pass_bytes(text.data(), text.size());
  }

  template <class T>
  void pass(std::optional<T>& value) {
    if (passed(value.has_value())) pass(is_reading() ? value.emplace() : *value);
  }

  template <class T>
  void pass(Result<T>& result) {
    if (!passed(result.has_value()) && is_reading()) result = std::unexpected(Error{});
    result ? pass(*result) : pass(result.error());
  }

  template <class... Types>
  void pass(std::variant<Types...>& value) {
    const std::size_t wanted = passed(value.index());
    std::size_t index = 0;
    ((index++ == wanted ? pass(is_reading() ? value.template emplace<Types>() : std::get<Types>(value)) : void()), ...);
  }

  template <class T>
  void pass(std::map<std::string, T>& map) {
    auto entry = map.begin();
    for (std::size_t left = passed(map.size()); left > 0; --left) {
      const std::string key = passed(is_reading() ? std::string() : entry++->first);
      pass(map[key]);
    }
  }

  void pass(Tensor& tensor) {
    const DType dtype = passed(tensor.dtype());
    if (dtype == DType::undefined) return;
    const Shape shape = passed(tensor.shape());
    if (is_host_only(dtype)) return pass_contents(tensor, dtype, shape);
    if (is_reading()) tensor = Tensor(dtype, shape);
    pass_bytes(tensor.writable_bytes().data(), tensor.bytes().size());
  }

  // As text, since a struct with a base cannot describe itself.
  void pass(Profile& profile) {
    const std::string text = passed(is_reading() ? std::string() : to_yaml(profile));
    if (!is_reading()) return;
    Result<Profile> parsed = parse_profile(text, "a device of the scenario");
    if (!parsed) throw std::runtime_error(parsed.error().message);
    profile = std::move(*parsed);
  }

 private:
  bool is_reading() const { return written_ == nullptr; }

  void pass_contents(Tensor& tensor, DType dtype, const Shape& shape) {
    auto strings = passed(std::vector<std::string>(std::from_range, tensor.strings()));
    auto items = passed(std::vector<Tensor>(std::from_range, tensor.items()));
    if (!is_reading()) return;
    tensor =
        is_container(dtype) ? Tensor::of_items(dtype, std::move(items)) : Tensor::of_strings(shape, std::move(strings));
  }

  // When writing, the value itself; when reading, the one that was written.
  template <class T>
  T passed(T value) {
    pass(value);
    return value;
  }

  void pass_bytes(void* bytes, std::size_t size) {
    if (size == 0) return;
    if (!is_reading()) {
      written_->append(static_cast<const char*>(bytes), size);
      return;
    }
    if (size > unread_.size()) throw std::runtime_error("the data ends too early");
    std::memcpy(bytes, unread_.data(), size);
    unread_.remove_prefix(size);
  }

  std::string* written_ = nullptr;
  std::string_view unread_;
};

}  // namespace fakenpu
