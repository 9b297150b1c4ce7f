#pragma once

#include <string>

#include "cli/flags.h"

namespace fakenpu {

// --html, --dot: a scenario that failed, as `explain` draws it.
struct DrawingFlags {
  std::string html;
  std::string dot;

  void declare(Usage& usage);
  bool wanted() const { return !html.empty() || !dot.empty(); }
  Result<> write(const Scenario& scenario, const std::string& title, const TargetFlags& flags,
                 const Context& context) const;
};

}  // namespace fakenpu
