// Turns an input of fuzz_cases into the scenario file that it stands for, without running it.

#include <fmt/format.h>

#include "fuzz/generate/generator.h"
#include "scenarios/format/file.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"

namespace fakenpu {
namespace {

Result<> convert(const std::string& bytes_path, const std::string& scenario_path) {
  FAKENPU_LET(bytes, read_file(bytes_path, /*bytes_max=*/1 << 20));
  const std::span choices(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  return save_scenario(generate(choices, GeneratorOptions{}, BuiltinOperators()), scenario_path);
}

}  // namespace
}  // namespace fakenpu

int main(int count, char** arguments) {
  if (count != 3) {
    fmt::print(stderr, "usage: bytes_to_scenario CRASH_FILE SCENARIO_FILE\n");
    return 2;
  }
  const fakenpu::Result<> converted = fakenpu::convert(arguments[1], arguments[2]);
  if (!converted) fmt::print(stderr, "error: {}\n", converted.error().message);
  return converted ? 0 : 2;
}
