// Any text is refused with a message, or gives a scenario that prints and reads back the same.

#include "fuzz/libfuzzer/input.h"
#include "fuzz/libfuzzer/require.h"
#include "scenarios/format/file.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace fakenpu;
  const Result<Scenario> scenario = parse_scenario(without_slashes(data, size));
  if (!scenario) {
    require(!scenario.error().message.empty(), "an error has no message");
    return 0;
  }
  const Result<std::string> text = to_yaml(*scenario);
  if (!text) return 0;  // the model has no text form
  const Result<Scenario> again = parse_scenario(*text);
  require(again.has_value(), again ? "" : again.error().message, *text);
  // Texts are compared, since a NaN in an attribute equals nothing.
  require(to_yaml(*again) == text, "the scenario does not read back", *text);
  return 0;
}
