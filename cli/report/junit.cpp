#include "cli/report/junit.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text/escape.h"

namespace fakenpu {

std::string to_junit(std::string_view suite, std::span<const JunitCase> cases) {
  using enum JunitCase::Outcome;
  const auto count = [cases](JunitCase::Outcome outcome) {
    return std::ranges::count(cases, outcome, &JunitCase::outcome);
  };
  const std::string name = escape_markup(suite);
  const std::string totals = fmt::format(R"(name="{}" tests="{}" failures="{}" errors="{}")", name, cases.size(),
                                         count(failure), count(error));
  double seconds = 0;
  for (const JunitCase& one : cases) seconds += one.seconds;
  // The xUnit schema of Jenkins allows `skipped` on a suite, but not on the list of suites.
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n<testsuite {0} skipped=\"{1}\" "
      "time=\"{2:.3f}\">\n",
      totals, count(skipped), seconds);
  for (const JunitCase& one : cases) {
    xml += fmt::format(R"(  <testcase classname="{}" name="{}" time="{:.3f}">)", name, escape_markup(one.name),
                       one.seconds);
    if (one.outcome != passed) {
      const char* tag = one.outcome == failure ? "failure" : one.outcome == error ? "error" : "skipped";
      xml +=
          fmt::format(R"(<{0} message="{1}">{2}</{0}>)", tag, escape_markup(one.message), escape_markup(one.details));
    }
    if (!one.notes.empty()) xml += fmt::format("<system-out>{}</system-out>", escape_markup(one.notes));
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n</testsuites>\n";
}

}  // namespace fakenpu
