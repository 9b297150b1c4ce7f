#include "fuzz/targets/command/handshake.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "fuzz/targets/command/message.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

constexpr int protocol_version = 1;

// An adapter that does not state one of these lacks it, so that scenarios which need it are skipped.
constexpr std::pair<std::string_view, Support Traits::*> adapter_features[] = {
    {"ssd_operators", &Traits::ssd_operators},   {"cpu_switches", &Traits::cpu_switches},
    {"falls_back", &Traits::falls_back},         {"limits", &Traits::limits},
    {"caller_buffers", &Traits::caller_buffers}, {"checks_inputs", &Traits::checks_inputs},
};

// Likewise for an adapter with fakes. Only their log can show these, so no other adapter can have them.
constexpr std::pair<std::string_view, Support Traits::*> features_of_fakes[] = {
    {"step_rules", &Traits::step_rules}, {"half_devices", &Traits::half_devices}};

constexpr std::pair<std::string_view, bool Traits::*> adapter_switches[] = {
    {"control_flow", &Traits::control_flow},   {"exact_statuses", &Traits::exact_statuses},
    {"device_memory", &Traits::device_memory}, {"optimises", &Traits::optimises},
    {"orders_steps", &Traits::orders_steps},   {"steers_on_cpu", &Traits::steers_on_cpu},
    {"has_cpu_gaps", &Traits::has_cpu_gaps},
};

// The words are in the order of the enumerators.
template <class Enum>
Enum one_of_three(const MessagePart& part, const std::array<std::string_view, 3>& words) {
  return static_cast<Enum>(part.choice(words));
}

// In `Traits`, an empty list stands for all.
std::vector<MessagePart> at_least_one(const MessagePart& list) {
  std::vector<MessagePart> items = list.items();
  if (items.empty()) list.refuse("must not be empty; leave it out to have all");
  return items;
}

// A misspelt one would go untested.
std::vector<std::string> read_operators(const MessagePart& stated) {
  for (const MessagePart& op : at_least_one(stated)) {
    if (!op.text().contains('.')) op.choice(known_operators());
  }
  return stated.texts();
}

Traits read_traits(const MessagePart& stated) {
  std::vector<std::string_view> known;
  const auto find = [&](std::string_view key) { return stated.find(std::string(known.emplace_back(key))); };
  Traits traits;
  for (const auto& [key, member] : adapter_features) {
    const auto value = find(key);
    traits.*member = value && value->boolean() ? Support::yes : Support::no;
  }
  for (const auto& [key, member] : adapter_switches) {
    if (const auto value = find(key)) traits.*member = value->boolean();
  }
  if (const auto value = find("operators")) traits.operators = read_operators(*value);
  if (const auto value = find("partitioners")) traits.partitioners = value->texts();
  if (const auto value = find("dtypes")) {
    for (const MessagePart& item : at_least_one(*value)) traits.dtypes.push_back(item.choice<DType>());
    if (!std::ranges::contains(traits.dtypes, DType::float32)) value->refuse("must have float32");
  }
  const auto rounding = find("rounding");
  traits.rounding = rounding ? one_of_three<Rounding>(*rounding, {"exact", "float32", "float16"}) : Rounding::float32;
  if (const auto value = find("bounds"))
    traits.bounds = one_of_three<BoundsCheck>(*value, {"unstated", "by_runtime", "by_devices"});
  if (const auto value = find("devices"))
    traits.fake_devices = one_of_three<Support>(*value, {"claims", "own", "fakes"});
  const bool has_fakes = traits.fake_devices == Support::yes;
  for (const auto& [key, member] : features_of_fakes) {
    const auto value = find(key);
    const bool has_it = value && value->boolean();
    if (has_it && !has_fakes) value->refuse(R"(needs "devices": "fakes")");
    if (has_fakes) traits.*member = has_it ? Support::yes : Support::no;
  }

  // A misspelt trait would leave its feature untested, with no sign of it.
  for (const std::string& key : stated.keys()) {
    if (!std::ranges::contains(known, key))
      stated.refuse(fmt::format("has the unknown key \"{}\"{}", printable(key), did_you_mean(key, known)));
  }
  return traits;
}

// Its trigger is the adapter's own business: it is taken away by asking for the workaround.
KnownFault read_known_fault(const MessagePart& stated) {
  KnownFault fault{.id = printable(stated.at("id").text())};
  if (fault.id.empty()) stated.at("id").refuse("must not be empty");
  fault.trigger = {.name = "workaround", .is_in = [](const Scenario&) { return true; }};
  fault.switch_off = {fault.id};
  fault.needs_device = true;  // so no control run has to show it too
  fault.has_workaround = true;
  if (const auto operators = stated.find("operators")) fault.operators = operators->texts();
  for (const MessagePart& sign : stated.at("signs").items())
    fault.signs.push_back({sign.at("property").text(), sign.at("message").texts()});
  return fault;
}

}  // namespace

std::string greeting() { return fmt::format("{{\"protocol\": {}}}\n", protocol_version); }

Result<Handshake> read_handshake(std::string_view line) {
  return read_message(line, [](const MessagePart& stated) {
    if (const MessagePart version = stated.at("protocol"); version.count() != protocol_version)
      version.refuse(fmt::format("is {}, but this fakenpu speaks version {}", version.count(), protocol_version));
    Handshake handshake{printable(stated.at("name").text()), read_traits(stated.at("traits"))};
    if (const auto version = stated.find("version")) handshake.name += ' ' + printable(version->text());
    if (const auto wanted = stated.find("onnx")) handshake.wants_onnx = wanted->boolean();
    if (const auto faults = stated.find("known_faults")) {
      for (const MessagePart& fault : faults->items()) handshake.known_faults.faults.push_back(read_known_fault(fault));
    }
    return handshake;
  });
}

}  // namespace fakenpu
