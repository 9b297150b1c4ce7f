#include "support/text/json.h"

#include <nlohmann/json.hpp>

namespace fakenpu {

struct Json::Held {
  nlohmann::ordered_json value;
};

Json::Json() : held_(std::make_unique<Held>()) {}
Json::Json(bool value) : Json() { held_->value = value; }
Json::Json(double value) : Json() { held_->value = value; }
Json::Json(std::int64_t value) : Json() { held_->value = value; }
Json::Json(std::uint64_t value) : Json() { held_->value = value; }
Json::Json(std::string_view text) : Json() { held_->value = text; }
Json::Json(const Json& other) : Json() { held_->value = other.held_->value; }
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  held_ = std::move(other.held_);
  return *this;
}

Json Json::array() {
  Json json;
  json.held_->value = nlohmann::ordered_json::array();
  return json;
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json json;
  json.held_->value = nlohmann::ordered_json::object();
  for (const auto& [key, value] : members) json.set(key, value);
  return json;
}

Json& Json::push(Json item) {
  held_->value.push_back(std::move(item.held_->value));
  return *this;
}

Json& Json::set(std::string_view key, Json value) {
  held_->value[std::string(key)] = std::move(value.held_->value);
  return *this;
}

std::string Json::dump() const {
  return held_->value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace fakenpu
