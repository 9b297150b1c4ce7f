#pragma once

#include <string>
#include <vector>

#include "fuzz/targets/ort/audit.h"

namespace fakenpu {

// The coverage marks that the fakes' records prove, by name.
std::vector<std::string> marks_of(const AuditCase& judged);

}  // namespace fakenpu
