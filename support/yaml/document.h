#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "support/yaml/node.h"

namespace fakenpu::limits {

inline constexpr std::size_t yaml_file_bytes = std::size_t{16} << 20;
inline constexpr std::size_t yaml_depth = 64;
inline constexpr std::size_t yaml_items = 1'500'000;  // as written, and again for what aliases expand to; lines too
inline constexpr std::size_t yaml_anchors = 100'000;

}  // namespace fakenpu::limits

namespace fakenpu::yaml {

// The one document of a file. The constructor throws an `Error` for bad syntax and past a limit.
class Document {
 public:
  // `source` names it in errors, and the files that it mentions are relative to that.
  Document(std::string_view text, std::string_view source);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const Node& root() const { return *root_; }

 private:
  std::string source_;
  std::deque<Node> nodes_;
  const Node* root_ = nullptr;
};

// What `read` makes of the root, or the error that was thrown on the way.
template <class Read>
auto read_document(std::string_view text, std::string_view source, Read read)
    -> Result<std::invoke_result_t<Read, const Node&>> {
  try {
    return read(Document(text, source).root());
  } catch (Error& error) {
    return std::unexpected(std::move(error));
  }
}

// The value of a Result whose error already names its place.
template <class T>
T or_throw(Result<T> result) {
  if (!result) throw std::move(result).error();
  return *std::move(result);
}

// The same, for an error that is this node's fault.
template <class T>
T or_refuse(const Node& node, Result<T> result) {
  if (!result) node.refuse(result.error().message, result.error().status);
  return *std::move(result);
}

}  // namespace fakenpu::yaml
