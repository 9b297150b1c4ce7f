#include "drivers_fake/hosted/profile_option.h"

#include <cstdlib>
#include <string>

#include "drivers_fake/profile/load.h"
#include "sim/base/fail.h"

namespace fakenpu {

Result<Profile> read_profile_option(std::string_view option, const Model* model) {
  if (const char* variable = std::getenv("FAKENPU_PROFILE"); option.empty() && variable != nullptr) option = variable;
  if (option.empty()) {
    return fail(Status::invalid_input,
                "the option \"profile\" is missing: give a bundled name such as nnapi, a path, or YAML text, there or "
                "in FAKENPU_PROFILE");
  }
  const bool is_text = option.starts_with('{') || option.contains('\n') || option.contains(": ");
  return is_text ? parse_profile(option, "profile", model) : load_profile(std::string(option), model);
}

}  // namespace fakenpu
