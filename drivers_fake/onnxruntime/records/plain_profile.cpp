#include "drivers_fake/onnxruntime/records/plain_profile.h"

#include <deque>

#include "drivers_fake/onnxruntime/records/flow.h"
#include "drivers_fake/profile/read.h"

namespace fakenpu {
namespace {

using yaml::Kind;
using yaml::Node;

// Lines of "key: value", or of "key:" and then "  - item", with each value on one line.
class PlainDocument {
 public:
  explicit PlainDocument(std::string_view text) : reader_(text), root_(make(Kind::map)) {
    while (!reader_.at_end()) {
      add_key(root_, scalar());
      root_.children.push_back(reader_.take(": ") ? &value(1) : &block_list());
      reader_.expect("\n");
    }
  }

  const Node& root() const { return root_; }

 private:
  static constexpr int depth_max = 16;

  Node& make(Kind kind) { return nodes_.emplace_back(Node{.kind = kind, .source = &source_}); }

  const Node& scalar() {
    Node& node = make(Kind::scalar);
    node.quoted = reader_.sees_quote();
    node.scalar = reader_.scalar();
    const std::string_view text = node.scalar;
    if (!node.quoted && (text == "null" || text == "Null" || text == "NULL")) throw FlowReader::Unreadable();
    return node;
  }

  static void add_key(Node& map, const Node& key) {
    for (std::size_t i = 0; i < map.children.size(); i += 2) {
      if (map.children[i]->scalar == key.scalar) throw FlowReader::Unreadable();
    }
    map.children.push_back(&key);
  }

  const Node& value(int depth) {
    if (!reader_.sees('[') && !reader_.sees('{')) return scalar();
    if (depth > depth_max) throw FlowReader::Unreadable();
    Node& node = make(reader_.sees('[') ? Kind::list : Kind::map);
    reader_.items(node.kind == Kind::list ? "[]" : "{}", [&] {
      if (node.kind == Kind::map) {
        add_key(node, scalar());
        reader_.expect(": ");
      }
      node.children.push_back(&value(depth + 1));
    });
    return node;
  }

  const Node& block_list() {
    Node& list = make(Kind::list);
    reader_.expect(":\n  - ");
    do {
      const Node* item = &scalar();
      if (reader_.take(": ")) {
        Node& entry = make(Kind::map);
        entry.children = {item, &value(3)};
        item = &entry;
      }
      list.children.push_back(item);
    } while (reader_.take("\n  - "));
    return list;
  }

  FlowReader reader_;
  std::string source_ = "profile";
  std::deque<Node> nodes_;
  Node& root_;
};

}  // namespace

std::optional<Profile> parse_plain_profile(std::string_view text) {
  if (!text.starts_with("name: ")) return std::nullopt;
  try {
    return read_profile(PlainDocument(text).root());
  } catch (const FlowReader::Unreadable&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace fakenpu
