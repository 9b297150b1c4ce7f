#include "support/yaml/syntax_hint.h"

#include <fmt/format.h>
#include <yaml-cpp/exceptions.h>

#include "support/yaml/node.h"

namespace fakenpu::yaml {
namespace {

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1 && text.contains('\n'); --line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find('\n'));
}

}  // namespace

std::string syntax_hint(std::string_view message, std::string_view text, int line, int open_line) {
  namespace said = YAML::ErrorMsg;
  const std::string_view here = line_of(text, line);
  if (here.starts_with("```")) return "remove the Markdown fence";
  if (here.starts_with("> ")) return "remove the > that quotes each line";
  for (const int suspect : {line, line - 1}) {
    if (line_of(text, suspect).contains(no_break_space)) return fmt::format("line {} has a no-break space", suspect);
  }
  if (here.substr(0, here.find_first_not_of(" \t")).contains('\t')) return "indent with spaces, not tabs";
  if (message == said::ALIAS_NOT_FOUND) return "write a star in quotes: '*'";
  if (message.starts_with(said::INVALID_UNICODE)) return "write the character itself, not its escape";
  if (message == said::END_OF_MAP || message == said::END_OF_SEQ) return "check the indentation and the quotes";
  if (message == said::UNKNOWN_TOKEN) return "text with one of ? @ % ` may need quotes";
  if (message == said::MAP_VALUE) {
    if (here.contains("ir_version:") || here.contains("opset_import:")) {
      return "write `model: |`, and the model indented below it";
    }
    return "check the indentation; text that holds \": \" needs quotes";
  }
  if (message != said::END_OF_MAP_FLOW && message != said::END_OF_SEQ_FLOW) return {};
  if (here.contains(":[") || here.contains(":{")) return "YAML needs a space after the colon";
  if (here.contains("bounds:")) return "write bounds in quotes: 'x[1..3]'";
  return fmt::format("the bracket of line {} is not closed, or a comma is missing", open_line);
}

}  // namespace fakenpu::yaml
