// Any text is refused with a message, or gives bounds that print and read back the same.

#include "sim/passes/bounds.h"

#include "fuzz/libfuzzer/require.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace fakenpu;
  const Result<Bounds> bounds = parse_bounds({data, size});
  if (!bounds) {
    require(!bounds.error().message.empty(), "an error has no message");
    return 0;
  }
  const std::string text = to_string(*bounds);
  require(parse_bounds(text) == bounds, "the bounds do not read back", text);
  return 0;
}
