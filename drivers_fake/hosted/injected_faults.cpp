#include "drivers_fake/hosted/injected_faults.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ranges>
#include <string_view>

#include "drivers_fake/profile/load.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "support/yaml/document.h"

namespace fakenpu {

Result<std::vector<Fault>> InjectedFaults::take_new(const Model* model) {
  std::vector<Fault> faults;
  struct stat file{};
  if (path_.empty() || ::stat(path_.c_str(), &file) != 0 || std::cmp_less_equal(file.st_size, bytes_taken_)) {
    return faults;
  }
  FAKENPU_LET(text, read_file(path_, limits::yaml_file_bytes));
  const std::string_view whole_lines = std::string_view(text).substr(0, text.rfind('\n') + 1);
  for (const auto line : std::views::split(whole_lines | std::views::drop(bytes_taken_), '\n')) {
    const std::string as_profile = fmt::format("{{ops: '*', faults: [{}]}}", std::string_view(line));
    FAKENPU_LET(profile, parse_profile(as_profile, path_, model));
    faults.append_range(profile.faults);
  }
  bytes_taken_ = whole_lines.size();
  return faults;
}

}  // namespace fakenpu
