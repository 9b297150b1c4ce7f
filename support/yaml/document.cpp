#include "support/yaml/document.h"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "sim/base/text.h"
#include "support/yaml/syntax_hint.h"

namespace fakenpu::yaml {
namespace {

[[noreturn]] void refuse_at(const std::string& source, int line, std::string_view cause,
                            Status status = Status::invalid_input) {
  Node{.line = line, .source = &source}.refuse(cause, status);
}

// Builds the tree from yaml-cpp's events, since its own tree keeps repeated keys, ignores merge keys and has no limits.
class Builder final : public YAML::EventHandler {
 public:
  Builder(const std::string& source, std::deque<Node>& nodes) : source_(source), nodes_(nodes) {}

  const Node* root() const { return root_; }
  int open_line() const { return open_.empty() ? 1 : open_.back().node->line; }

  void OnDocumentStart(const YAML::Mark&) override { anchors_.clear(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp marks an empty value where the next token starts.
    Node& node = make(Kind::null, mark);
    if (node.key != nullptr && open_.back().node->kind == Kind::map) node.line = node.key->line;
    finish({&node, anchor});
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (tag == "tag:yaml.org,2002:null") return OnNull(mark, anchor);
    Node& node = make(Kind::scalar, mark);
    check_tag(node, tag);
    node.scalar = value;
    node.quoted = tag == "!" || tag.ends_with(":str");
    finish({&node, anchor, 1 + value.size() / 16});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse_at(source_, mark.line + 1, "an alias cannot stand inside its own anchor");
    expanded_ += found->second.items;
    if (expanded_ > limits::yaml_items) {
      refuse_at(source_, mark.line + 1,
                fmt::format("aliases expand past the alias limit of {} items", limits::yaml_items),
                Status::limit_exceeded);
    }
    check_depth(mark, found->second.height);
    // A node of its own, so that an error about it has the alias's line.
    Subtree alias = found->second;
    alias.node = &make(alias.node->kind, mark);
    alias.node->quoted = found->second.node->quoted;
    alias.node->scalar = found->second.node->scalar;
    if (alias.node->scalar.contains('\n')) alias.node->line = found->second.node->line;  // errors count on from it
    alias.node->children = found->second.node->children;
    attach(alias);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(Kind::list, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(Kind::map, mark, tag, anchor);
  }
  void OnMapEnd() override {
    resolve_keys(*open_.back().node);
    close();
  }

 private:
  struct Subtree {
    Node* node = nullptr;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t items = 1;  // with aliases expanded; long text counts as several
    std::size_t height = 0;
  };

  Node& make(Kind kind, const YAML::Mark& mark) {
    Node& node = nodes_.emplace_back(Node{.kind = kind, .line = mark.line + 1, .source = &source_});
    if (nodes_.size() > limits::yaml_items) {
      node.refuse(fmt::format("past the limit of {} YAML items in a file", limits::yaml_items), Status::limit_exceeded);
    }
    if (open_.empty()) return node;
    const Node& parent = *open_.back().node;
    if (parent.kind == Kind::list) node.key = parent.key;
    if (parent.kind == Kind::map && parent.children.size() % 2 == 1) node.key = parent.children.back();
    return node;
  }

  static void check_tag(const Node& node, const std::string& tag) {
    constexpr std::string_view plain_tags[] = {"str", "int", "float", "bool", "seq", "map", "merge"};
    constexpr std::string_view prefix = "tag:yaml.org,2002:";
    if (tag == "?" || tag == "!") return;
    if (tag.starts_with(prefix) && std::ranges::contains(plain_tags, tag.substr(prefix.size()))) return;
    node.refuse(fmt::format("the YAML tag {} is not supported", cited(tag)));
  }

  void check_depth(const YAML::Mark& mark, std::size_t height) const {
    if (open_.size() + height <= limits::yaml_depth) return;
    refuse_at(source_, mark.line + 1, fmt::format("past the YAML nesting limit of {} levels", limits::yaml_depth),
              Status::limit_exceeded);
  }

  void open(Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_depth(mark, 1);
    Node& node = make(kind, mark);
    check_tag(node, tag);
    open_.push_back({&node, anchor, 1, 1});
  }

  void close() {
    const Subtree done = open_.back();
    open_.pop_back();
    finish(done);
  }

  void finish(const Subtree& done) {
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = done;
    attach(done);
  }

  void attach(const Subtree& child) {
    if (!open_.empty()) {
      Subtree& parent = open_.back();
      parent.node->children.push_back(child.node);
      parent.items += child.items;
      parent.height = std::max(parent.height, child.height + 1);
    } else if (child.node->kind != Kind::null) {
      if (root_ != nullptr) child.node->refuse("a second YAML document starts here; a file holds only one");
      root_ = child.node;
    }
  }

  // Refuses a repeated key, and replaces `<<: *other` with the keys that this map lacks.
  static void resolve_keys(Node& map) {
    std::map<std::string_view, int> lines;
    std::vector<const Node*> resolved;
    std::vector<const Node*> merged;
    for (const auto [key, value] : map.entries()) {
      if (key.kind != Kind::scalar) key.refuse("a key must be text; put it in quotes if it is meant as a name");
      if (const auto [first, fresh] = lines.emplace(key.scalar, key.line); !fresh) {
        key.refuse(fmt::format("duplicate key {}, repeated from line {}", cited(key.scalar), first->second));
      }
      if (key.scalar == "<<" && !key.quoted) {
        merged = value.kind == Kind::list ? value.children : std::vector{&value};
      } else {
        resolved.insert(resolved.end(), {&key, &value});
      }
    }
    for (const Node* other : merged) {
      for (const auto [key, value] : other->entries()) {
        if (lines.emplace(key.scalar, key.line).second) resolved.insert(resolved.end(), {&key, &value});
      }
    }
    map.children = std::move(resolved);
  }

  const std::string& source_;
  std::deque<Node>& nodes_;
  const Node* root_ = nullptr;
  std::vector<Subtree> open_;
  std::map<YAML::anchor_t, Subtree> anchors_;
  std::size_t expanded_ = 0;
};

// Before yaml-cpp starts, which takes seconds over a long text, and may hold all the tokens of a bracketed value
// before the builder sees the first.
void check_size(std::string_view text, const std::string& source) {
  const auto check = [&](std::size_t count, std::size_t limit, std::string_view what) {
    if (count <= limit) return;
    refuse_at(source, 1, fmt::format("past the limit of {} {} in a file", limit, what), Status::limit_exceeded);
  };
  const auto count = [text](std::string_view marks) {
    std::size_t sum = 0;
    for (const char mark : marks) sum += std::ranges::count(text, mark);
    return sum;
  };
  if (text.size() > limits::yaml_file_bytes) {
    refuse_at(source, 1, fmt::format("larger than the file size limit of {} bytes", limits::yaml_file_bytes),
              Status::limit_exceeded);
  }
  check(count(",[{:?*"), limits::yaml_items, "YAML items");
  check(std::max(count("\n"), count("\r")), limits::yaml_items, "lines");
  check(count("&!"), limits::yaml_anchors, "anchors and tags");
}

// Without what YAML allows and yaml-cpp does not: a byte order mark, and tabs before nothing or before a comment.
std::string_view trimmed(std::string_view line) {
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  const std::size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos) return line.substr(0, line.find('\t'));
  return line.starts_with('\t') && line[start] == '#' ? line.substr(start) : line;
}

// yaml-cpp decodes the text. This works around what it misreads: a lone \r, and control characters, at one of which
// it takes the file to end.
// It ends in an empty comment, since yaml-cpp lets an open quote swallow the rest of a text that ends in a line break.
std::string tidied(std::string_view text, const std::string& source) {
  using namespace std::string_view_literals;
  if (text.starts_with("\xff\xfe") && !text.starts_with("\xff\xfe\0\0"sv)) return std::string(text).append("\n\0#\0"sv);
  if (text.starts_with("\xfe\xff")) return std::string(text).append("\0\n\0#"sv);

  std::string tidy;
  tidy.reserve(text.size() + 2);
  for (int line = 1; !text.empty(); ++line) {
    const auto* end = std::ranges::find_if(text, [](unsigned char c) { return c < ' ' && c != '\t'; });
    tidy.append(trimmed({text.begin(), end})).push_back('\n');
    text = {end, text.end()};
    if (text.empty()) break;
    if (text[0] != '\n' && text[0] != '\r') {
      refuse_at(source, line,
                fmt::format("the control character {} has no place in YAML text{}", cited(text.substr(0, 1)),
                            text[0] == '\0' ? " (save the file as UTF-8)" : ""));
    }
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  return tidy += '#';
}

}  // namespace

Document::Document(std::string_view text, std::string_view source) : source_(source) {
  check_size(text, source_);
  std::istringstream stream(tidied(text, source_));
  Builder builder(source_, nodes_);
  try {
    YAML::Parser parser(stream);
    // At a stray comma, yaml-cpp yields empty documents for ever.
    constexpr int documents_max = 16;
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == documents_max) nodes_.back().refuse("bad YAML: unexpected text outside the document");
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      refuse_at(source_, nodes_.empty() ? 1 : nodes_.back().line, "bad YAML: a quote is never closed");
    }
    const int line = std::max(error.mark.line + 1, 1);
    const std::string hint = syntax_hint(error.msg, stream.view(), line, builder.open_line());
    refuse_at(source_, line,
              fmt::format("bad YAML: {}{}", printable(error.msg), hint.empty() ? "" : " (" + hint + ")"));
  }
  root_ = builder.root();
  if (root_ == nullptr) refuse_at(source_, 1, "the file is empty");
}

}  // namespace fakenpu::yaml
