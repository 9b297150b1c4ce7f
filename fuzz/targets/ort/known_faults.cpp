#include "fuzz/targets/ort/known_faults.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "fuzz/targets/ort/triggers.h"
#include "support/yaml/document.h"

namespace fakenpu {
namespace {

struct CompiledFile {
  std::string_view stem;
  std::string_view text;
};

constexpr auto compiled_files = std::to_array<CompiledFile>({
#include "known_faults.inc"
});

struct Sign {
  std::string property;
  std::vector<std::string> words;  // all in the message
};

using Version = std::pair<long, long>;

struct Entry {
  KnownFault fault;
  Version first;
  std::optional<Version> fixed_in;
  Trigger trigger = {};
  std::vector<Sign> signs;
};

Version version_of(const std::string& text) {
  char* rest = nullptr;
  const long major = std::strtol(text.c_str(), &rest, 10);
  return {major, *rest == '.' ? std::strtol(rest + 1, nullptr, 10) : 0};
}

std::string_view file_named(std::string_view stem) {
  const auto found = std::ranges::find(compiled_files, stem, &CompiledFile::stem);
  return found != compiled_files.end() ? found->text : "";
}

Entry read_entry(const yaml::Node& node) {
  const yaml::Fields fields = node.fields({"id", "summary", "since", "fixed_in", "trigger", "signs"});
  const std::string& id = fields.required("id").text();
  Entry entry{{id, fields.required("summary").text(), std::string(file_named(id))},
              version_of(fields.required("since").text())};
  if (entry.fault.scenario.empty()) node.refuse("the fault has no scenario");
  if (const yaml::Node* fixed_in = fields["fixed_in"]) entry.fixed_in = version_of(fixed_in->text());
  entry.trigger = fields.required("trigger").choice<Trigger>("trigger");
  for (const yaml::Node* item : fields.required("signs").list()) {
    const yaml::Fields sign = item->fields({"property", "message"});
    entry.signs.push_back({sign.required("property").text(), sign.required("message").texts()});
  }
  return entry;
}

const std::vector<Entry>& entries() {
  static const auto listed =
      yaml::read_document(file_named("known_faults"), "known_faults.yaml", [](const yaml::Node& root) {
        std::vector<Entry> all;
        for (const yaml::Node* item : root.list()) all.push_back(read_entry(*item));
        return all;
      });
  if (!listed) throw std::logic_error(listed.error().message);
  return *listed;
}

bool is_in(const Entry& entry, std::string_view target_name) {
  constexpr std::string_view prefix = "ort ";
  if (!target_name.starts_with(prefix)) return false;
  const Version version = version_of(std::string(target_name.substr(prefix.size())));
  return entry.first <= version && (!entry.fixed_in || version < *entry.fixed_in);
}

}  // namespace

std::vector<KnownFault> known_faults(std::string_view target_name) {
  std::vector<KnownFault> faults;
  for (const Entry& entry : entries()) {
    if (is_in(entry, target_name)) faults.push_back(entry.fault);
  }
  return faults;
}

std::string recognise_fault(std::string_view target_name, const Scenario& scenario, const Finding& finding) {
  const auto shows = [&](const Sign& sign) {
    const auto is_said = [&](const std::string& words) { return finding.message.contains(words); };
    return finding.property == sign.property && std::ranges::all_of(sign.words, is_said);
  };
  for (const Entry& entry : entries()) {
    if (is_in(entry, target_name) && std::ranges::any_of(entry.signs, shows) && has_trigger(scenario, entry.trigger))
      return entry.fault.id;
  }
  return {};
}

}  // namespace fakenpu
