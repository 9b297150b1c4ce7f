#include "fuzz/known_faults/list.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <stdexcept>

#include "support/yaml/document.h"

namespace fakenpu {
namespace {

// "1.24.2" is {1, 24, 2}, which comes after {1, 24}.
std::vector<long> numbers_of(std::string_view version) {
  std::vector<long> numbers;
  for (const auto part : std::views::split(version, '.')) {
    numbers.push_back(std::strtol(std::string(std::string_view(part)).c_str(), nullptr, 10));
  }
  return numbers;
}

std::string_view text_of(std::span<const EmbeddedFile> files, std::string_view stem) {
  const auto found = std::ranges::find(files, stem, &EmbeddedFile::stem);
  if (found == files.end()) throw std::logic_error("the known faults lack the file " + std::string(stem));
  return found->text;
}

KnownFault read_fault(const yaml::Fields& fields, std::span<const EmbeddedFile> files,
                      std::span<const Trigger> triggers) {
  const yaml::Node& name = fields.required("trigger");
  const auto trigger = std::ranges::find(triggers, name.text(), &Trigger::name);
  if (trigger == triggers.end()) name.refuse("the target has no such trigger");
  const std::string& id = fields.required("id").text();
  KnownFault fault{id, std::string(text_of(files, id)), *trigger};
  if (const yaml::Node* optimiser = fields["needs_optimiser"]) fault.needs_optimiser = optimiser->boolean();
  for (const yaml::Node* item : fields.required("signs").list()) {
    const yaml::Fields sign = item->fields({"property", "message"});
    fault.signs.push_back({sign.required("property").text(), sign.required("message").texts()});
  }
  return fault;
}

}  // namespace

bool KnownFault::has_trigger_in(const Scenario& other) const {
  return (other.optimize || !needs_optimiser) && trigger.is_in(other);
}

bool KnownFault::has_sign(const Finding& finding) const {
  const auto is_said = [&](const std::string& words) { return finding.message.contains(words); };
  return std::ranges::any_of(signs, [&](const Sign& sign) {
    return finding.property == sign.property && std::ranges::all_of(sign.words, is_said);
  });
}

std::vector<KnownFault> read_known_faults(std::span<const EmbeddedFile> files, std::span<const Trigger> triggers,
                                          std::string_view version) {
  auto faults = yaml::read_document(text_of(files, "known_faults"), "known_faults.yaml", [&](const yaml::Node& root) {
    std::vector<KnownFault> listed;
    for (const yaml::Node* item : root.list()) {
      const yaml::Fields fields = item->fields({"id", "since", "fixed_in", "trigger", "needs_optimiser", "signs"});
      KnownFault fault = read_fault(fields, files, triggers);
      const auto has_reached = [&](const yaml::Node* other) {
        return other != nullptr && numbers_of(version) >= numbers_of(other->text());
      };
      if (has_reached(&fields.required("since")) && !has_reached(fields["fixed_in"]))
        listed.push_back(std::move(fault));
    }
    return listed;
  });
  if (!faults) throw std::logic_error(faults.error().message);
  return *std::move(faults);
}

}  // namespace fakenpu
