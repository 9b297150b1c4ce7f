#include <fmt/format.h>

#include <exception>
#include <string>

#include "drivers_fake/hosted/profile_option.h"
#include "drivers_fake/profile/tflite_names.h"
#include "sim/base/enum_names.h"

namespace fakenpu::tflite {

// How the pytest plugin checks a profile that may be for either runtime. It reports the device's name and then each
// fault, or else the error and returns false.
extern "C" [[gnu::visibility("default")]] bool fakenpu_describe_profile(const char* option,
                                                                        void (*report)(const char*)) noexcept try {
  const Result<Profile> profile = read_profile_option(option, &tflite_vocabulary());
  report(profile ? profile->name.c_str() : profile.error().message.c_str());
  if (!profile) return false;
  for (const Fault& fault : profile->faults) {
    std::string text = fmt::format("{} at {}", name_of(fault.kind), name_of(fault.at));
    if (fault.call) text += fmt::format(" call {}", *fault.call);
    if (!fault.op.empty()) text += " of " + fault.op;
    report(text.c_str());
  }
  return true;
} catch (const std::exception& error) {
  report(error.what());
  return false;
}

}  // namespace fakenpu::tflite
