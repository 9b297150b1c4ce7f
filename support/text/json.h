#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fakenpu {

// A JSON value to write. It keeps nlohmann/json, which costs seconds a file, in json.cpp.
//   Json::object({{"device", name}, {"nodes", labels}})
class Json {
 public:
  Json();  // null
  Json(bool value);
  Json(double value);  // null unless finite
  Json(std::int64_t value);
  Json(std::uint64_t value);
  Json(int value) : Json(std::int64_t{value}) {}
  Json(unsigned value) : Json(std::uint64_t{value}) {}
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& items) : Json(array()) {
    for (const T& item : items) push(item);
  }

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json array();
  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});

  Json& push(Json item);
  Json& set(std::string_view key, Json value);  // keys keep their order

  // On one line. Bytes that are not UTF-8 become U+FFFD.
  std::string dump() const;

 private:
  struct Held;
  std::unique_ptr<Held> held_;
};

}  // namespace fakenpu
