#include "drivers_fake/profile/load.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "drivers_fake/profile/read.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/base/text.h"
#include "support/yaml/document.h"

namespace fakenpu {
namespace {

Result<Profile> parse_named(std::string_view text, std::string_view source, std::string_view name, const Model* model) {
  return yaml::read_document(text, source, [name, model](const yaml::Node& root) {
    if (root.kind != yaml::Kind::map) root.refuse_as_not("a device profile, with keys such as `name` and `ops`");
    return read_profile(root, name, model);
  });
}

}  // namespace

std::vector<BundledProfile> bundled_profiles() {
  std::vector<BundledProfile> profiles = {
#include "bundled_profiles.inc"
  };
  std::ranges::sort(profiles, {}, &BundledProfile::name);
  return profiles;
}

Result<Profile> load_profile(const std::string& name_or_path, const Model* model) {
  std::vector<std::string_view> names;
  std::string listed;
  for (const auto [name, text] : bundled_profiles()) {
    if (name == name_or_path) return parse_named(text, name, name, model);
    names.push_back(name);
    listed += fmt::format("{}{}", listed.empty() ? "" : ", ", name);
  }
  if (!name_or_path.contains('/') && access(name_or_path.c_str(), F_OK) != 0) {
    return fail(Status::invalid_input, "unknown profile {}{}: there is no such file, and the bundled profiles are {}",
                yaml::cited(name_or_path), did_you_mean(name_or_path, names), listed);
  }
  FAKENPU_LET(text, read_file(name_or_path, limits::yaml_file_bytes));
  return parse_named(text, name_or_path, stem_of(name_or_path), model);
}

Result<Profile> parse_profile(std::string_view text, std::string_view source, const Model* model) {
  return parse_named(text, source, "npu", model);
}

}  // namespace fakenpu
