#pragma once

#include <string>
#include <string_view>

#include "fuzz/targets/target.h"

namespace fakenpu {

// The lines of an exported script that look for one finding. They stand round the part that runs the session, which
// leaves `errors`, `calls`, `placement` and `outputs`.
struct PythonCheck {
  std::string after;
  std::string before;
};

// `unsupported`, with the reason, if no script can show the finding.
Result<PythonCheck> python_check(const Scenario& scenario, const Finding& finding);

// A literal. Users' text stays text.
std::string python_string(std::string_view text);

}  // namespace fakenpu
