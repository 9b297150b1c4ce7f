#include "sim/onnx/read/source.h"

#include <algorithm>
#include <cctype>

#include "sim/base/fail.h"
#include "sim/base/limits.h"

namespace fakenpu {
namespace {

// A body opens `<` and `{`, and the innermost graph a few more for its types and tensors.
constexpr std::size_t brackets_max = 2 * limits::subgraph_depth + 8;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

int count_lines(std::string_view text) { return static_cast<int>(std::ranges::count(text, '\n')); }

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = opening + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

}  // namespace

std::unexpected<Error> ModelSource::at_line(int line, Error error) const {
  if (text.empty()) return fail(error.status, "{}: {}", name, error.message);
  return fail(error.status, "{}:{}: {}", name, first_line + line, error.message);
}

std::unexpected<Error> ModelSource::at_word(std::string_view word, Error error) const {
  for (auto at = text.find(word); !word.empty() && at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) && (end == text.size() || !is_word_character(text[end]))) {
      return at_line(count_lines(text.substr(0, at)), std::move(error));
    }
  }
  return at_line(0, std::move(error));
}

std::string tidy_text(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string tidy;
  tidy.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) tidy += text[i] == '\r' ? '\n' : text[i];
  }
  return tidy;
}

Result<std::vector<int>> scan_node_lines(const ModelSource& source) {
  const std::string_view text = source.text;
  if (const auto at = text.find('\0'); at != std::string_view::npos) {
    return source.at_line(count_lines(text.substr(0, at)), {Status::invalid_model, "the text holds a zero byte"});
  }
  std::vector<int> node_lines;
  std::string open;
  int line = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n') {
      ++line;
    } else if (c == '#') {
      i = std::min(text.find('\n', i), text.size()) - 1;
    } else if (c == '"') {
      const std::size_t end = closing_quote(text, i);
      line += count_lines(text.substr(i, end - i));
      i = end;
    } else if (text.substr(i).starts_with("=>")) {
      ++i;
    } else if (c == '=' && open.ends_with('{')) {
      node_lines.push_back(line);
    } else if (std::string_view("([{<").contains(c)) {
      open += c;
    } else if (std::string_view(")]}>").contains(c) && !open.empty()) {
      open.pop_back();
    }
    if (open.size() > brackets_max) {
      return source.at_line(
          line,
          fail(Status::limit_exceeded, "nested past the subgraph depth limit of {}", limits::subgraph_depth).error());
    }
    if (node_lines.size() > limits::nodes) {
      return source.at_line(line, fail(Status::limit_exceeded, "past the limit of {} nodes", limits::nodes).error());
    }
  }
  return node_lines;
}

}  // namespace fakenpu
