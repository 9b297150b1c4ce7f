#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "support/text/escape.h"

namespace fakenpu::explainer {

// One page that needs nothing else.
class Markup {
 public:
  explicit Markup(std::string_view title);

  // The markup is ours; every argument is escaped.
  template <class... Arguments>
  void add(std::string_view markup, const Arguments&... arguments) {
    const auto format = [&](const auto&... texts) { return fmt::vformat(markup, fmt::make_format_args(texts...)); };
    html_ += format(escape_markup(fmt::to_string(arguments))...);
  }
  // For markup whose text is escaped already.
  void append(std::string_view markup) { html_ += markup; }

  std::string finish() &&;

 private:
  std::string html_;
};

}  // namespace fakenpu::explainer
