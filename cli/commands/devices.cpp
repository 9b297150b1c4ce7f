#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/commands.h"
#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/tflite_names.h"

namespace fakenpu {
namespace {

std::vector<std::string> op_names(const Profile& profile) {
  if (profile.all_ops) return {"*"};
  std::vector<std::string> names;
  for (const OpRule& rule : profile.ops) names.push_back(rule.op);
  return names;
}

Json to_json(const Profile& profile) {
  return Json::object({{"name", profile.name},
                       {"description", profile.description},
                       {"kind", name_of(profile.kind)},
                       {"shapes", name_of(profile.shapes)},
                       {"ops", op_names(profile)}});
}

Result<Exit> list_profiles(Output& output) {
  constexpr std::string_view row = "{:<{}}  {:<6}{:<9}{:<11}{}\n";
  std::size_t width = 0;
  for (const BundledProfile& bundled : bundled_profiles()) width = std::max(width, bundled.name.size());
  output.print(row, "NAME", width, "KIND", "SHAPES", "OPERATORS", "DESCRIPTION");
  Json all = Json::array();
  for (const BundledProfile& bundled : bundled_profiles()) {
    FAKENPU_LET(profile, parse_profile(bundled.text, bundled.name));
    const std::string count = profile.all_ops ? "all" : std::to_string(profile.ops.size());
    output.print(row, bundled.name, width, name_of(profile.kind), name_of(profile.shapes), count, profile.description);
    all.push(to_json(profile).set("name", bundled.name));
  }
  output.json.set("devices", std::move(all));
  return Exit::held;
}

Result<Exit> show_profile(const std::string& name, Output& output) {
  FAKENPU_LET(profile, load_profile(name, &tflite_vocabulary()));
  std::string text = to_yaml(profile);
  // The comments of a bundled file say where its rules come from.
  for (const BundledProfile& bundled : bundled_profiles()) {
    if (bundled.name == name) text = bundled.text;
  }
  output.print("{}", text);
  output.json.set("devices", Json::array().push(to_json(profile).set("yaml", text)));
  return Exit::held;
}

class DevicesCommand final : public Command {
 public:
  Usage usage() override {
    return {.name = "devices",
            .summary = "List the bundled device profiles, or print one",
            .examples = {"devices", "devices nnapi > my-npu.yaml"},
            .flags = {{"NAME", "", "A bundled profile, or a profile file to check", into(name_)}}};
  }

  Result<Exit> run(const Context& /*context*/, Output& output) override {
    return name_.empty() ? list_profiles(output) : show_profile(name_, output);
  }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> make_devices_command() { return std::make_unique<DevicesCommand>(); }

}  // namespace fakenpu
