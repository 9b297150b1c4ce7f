// Any text is refused with a message, or gives a profile that prints and reads back the same.

#include "drivers_fake/profile/load.h"
#include "fuzz/libfuzzer/input.h"
#include "fuzz/libfuzzer/require.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace fakenpu;
  const Result<Profile> profile = parse_profile(without_slashes(data, size));
  if (!profile) {
    require(!profile.error().message.empty(), "an error has no message");
    return 0;
  }
  const std::string text = to_yaml(*profile);
  require(parse_profile(text) == profile, "the profile does not read back", text);
  return 0;
}
