#include "fuzz/targets/ort/reproducer_check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <ranges>

#include "fuzz/known_faults/blame.h"
#include "fuzz/targets/ort/setup.h"
#include "sim/base/enum_names.h"
#include "sim/base/fail.h"
#include "sim/driver/device.h"

namespace fakenpu {
namespace {

using MaybeCheck = std::optional<PythonCheck>;

// Half of the difference that was seen is allowed, so the check suits a fault of any size, and any right kernel.
// Memory that was freed gives another value each time, hence the second limit.
constexpr std::string_view element_function = R"(
def check_element(tensor, index, expected, seen):
    kind = tensor.element_type()
    if kind < 16:
        array = tensor.numpy()
        actual = (array if array.dtype.kind == "f" else array.astype(np.int64)).flat[index].item()
    else:  # a type that numpy lacks
        bits = {16: 16, 21: 4, 22: 4, 23: 4, 25: 2, 26: 2}.get(kind, 8)
        data = ctypes.string_at(tensor.data_ptr(), (index + 1) * bits // 8 + ((index + 1) * bits % 8 > 0))
        actual = (int.from_bytes(data, "little") >> index * bits) % 2**bits
        if kind == 16:  # bfloat16
            actual = np.uint32(actual << 16).view(np.float32).item()
        if kind in (22, 26):  # int4, int2
            actual -= actual >> bits - 1 << bits
    if kind in (1, 10, 16):
        expected, seen = np.float32(expected).item(), np.float32(seen).item()
    allowed = min(max(1, abs(expected)) / 10, abs(seen - expected) / 2)
    is_right = abs(actual - expected) <= allowed if isfinite(expected) else str(actual) == str(float(expected))
    assert is_right, f"element {index} is {actual}, expected {expected}"


)";

// ONNX Runtime only logs that it drops a provider's claims.
PythonCheck dropped_claims_check() {
  return {R"(os.dup2(stderr, 2)
log.seek(0)
for line in log:
    is_about_claims = "GetCapability" in line or "Failed to create OrtGraph" in line
    assert not (is_about_claims and "ep_plugin_provider_interfaces.cc" in line), "the claims were dropped: " + line)",
          "log, stderr = tempfile.TemporaryFile(\"w+\"), os.dup(2)\nos.dup2(log.fileno(), 2)\n"};
}

constexpr std::string_view has_session = "assert session, errors\n";

// What follows the first `start`, up to the first of the letters `ends`. Empty if there is no `start`.
std::string_view text_after(std::string_view text, std::string_view start, std::string_view ends) {
  if (!text.contains(start)) return {};
  text.remove_prefix(text.find(start) + start.size());
  return text.substr(0, text.find_first_of(ends));
}

// The key in `errors` of what the message is about: the first run that it names, unless it names prepare before.
std::string stage_of(std::string_view message) {
  if (message.find("prepare ") <= message.find("run ")) return "\"prepare\"";
  return fmt::to_string(std::atoi(std::string(text_after(message, "run ", " :")).c_str()));
}

PythonCheck must_succeed(const std::string& stage) {
  return {fmt::format("{0}assert {1} not in errors, errors[{1}]", has_session, stage)};
}

PythonCheck must_fail(const std::string& stage) { return {fmt::format("assert {} in errors, FINDING", stage)}; }

std::string provider_of(const Scenario& scenario, std::string_view device) {
  const std::vector<const Profile*> devices = devices_in_order(scenario);
  const auto found = std::ranges::find(devices, device, &Profile::name);
  const auto position = static_cast<std::size_t>(found - devices.begin());
  return python_string(found != devices.end() ? provider_name(position) : std::string(cpu_provider));
}

// `miss` is "missing", "shape" or "values".
MaybeCheck output_check(const Scenario& scenario, std::string_view message, std::string_view miss) {
  const std::string stage = stage_of(message);
  for (const ValueId id : scenario.model.main().outputs) {
    const std::string& name = scenario.model.values[id].name;
    const std::string mention = "output \"" + name + '"';
    if (!message.contains(mention)) continue;
    const std::string_view rest = message.substr(message.find(mention) + mention.size());
    const std::string lines =
        fmt::format("{}\noutput = outputs[{}][{}]\nassert output.has_value(), \"the output has no value\"\n",
                    must_succeed(stage).after, stage, python_string(name));
    if (miss == "missing") return PythonCheck{lines};
    if (miss == "shape") {
      const std::string_view expected = text_after(rest, ", expected ", "]");
      const auto dtype = from_name<DType>(expected.substr(0, expected.find('[')));
      return PythonCheck{fmt::format(
          "{}assert output.shape() == [{}], f\"the shape is {{output.shape()}}\"{}", lines,
          text_after(expected, "[", ""),
          dtype ? fmt::format("\nassert output.element_type() == {}, output.data_type()", static_cast<int>(*dtype))
                : "")};
    }
    if (miss != "values" || !rest.contains("element ")) break;
    return PythonCheck{fmt::format("{}{}check_element(output, {}, expected={}, seen={})", element_function, lines,
                                   text_after(rest, "element ", " "), text_after(rest, ", expected ", " ,;"),
                                   text_after(rest, " is ", " ,"))};
  }
  return std::nullopt;
}

MaybeCheck status_check(const Finding& finding) {
  const std::string& rule = finding.rule;
  if (rule.starts_with("prepare: ") || rule.starts_with("run: ") || rule.starts_with("optimiser: "))
    return must_succeed(stage_of(finding.message));
  if (rule.ends_with("ignored") || (rule.starts_with("missed ") && finding.message.contains(" is ok,")))
    return must_fail(stage_of(finding.message));
  if (rule != "failure not reported") return std::nullopt;
  return PythonCheck{
      fmt::format("for call in calls[{0}]:\n    assert call[\"event\"] != \"failure\" or call[\"cause\"] in "
                  "errors.get({0}, \"\"), call",
                  stage_of(finding.message))};
}

// The rule of an unmet expectation is its key, a colon, and what happened instead.
MaybeCheck expectation_check(const Scenario& scenario, const Finding& finding) {
  const std::size_t colon = finding.rule.rfind(':');
  if (colon == std::string::npos) return std::nullopt;
  const std::string key = finding.rule.substr(0, colon);
  const std::string instead = finding.rule.substr(colon + 1);
  const std::string stage = stage_of(finding.message);
  if (key.starts_with("runs.outputs.")) return output_check(scenario, finding.message, instead);
  if (key == "status" || key == "runs.status") {
    if (instead == "ok") return must_fail(stage);
    // ONNX Runtime's codes do not tell one of our statuses from another.
    return finding.message.contains(", expected ok") ? must_succeed(stage) : MaybeCheck();
  }
  if (key == "message" || key == "runs.message") {
    const std::vector<std::string>& words =
        key == "message" ? scenario.expect.message : scenario.runs.at(std::stoul(stage) - 1).expect.message;
    return PythonCheck{fmt::format("assert all(word in errors.get({}, \"\") for word in [{}]), errors", stage,
                                   fmt::join(words | std::views::transform(python_string), ", "))};
  }
  if (key == "placement") {
    return PythonCheck{fmt::format("assert any(name != \"{}\" for name, _ in placement), FINDING", cpu_provider)};
  }
  for (const auto& [node, device] : scenario.expect.placement) {
    if (key != "placement." + node || device == "control") continue;
    return PythonCheck{fmt::format(
        "assert any(name == {0} and ({1} in nodes or {1} in [node.rpartition(\"_token_\")[0] for node in nodes])\n"
        "           for name, nodes in placement), FINDING",
        provider_of(scenario, device), python_string(node))};
  }
  for (const auto& [device, count] : scenario.expect.steps) {
    // ONNX Runtime does not group the nodes on its CPU.
    if (key != "steps." + device || device == host_name) continue;
    return PythonCheck{fmt::format("{}assert [name for name, _ in placement].count({}) == {}, FINDING", has_session,
                                   provider_of(scenario, device), count)};
  }
  return std::nullopt;
}

MaybeCheck property_check(const Scenario& scenario, const Finding& finding) {
  const auto& [property, message, rule, known_fault, shown_by] = finding;
  if (property == "expect") return expectation_check(scenario, finding);
  if (property == "same-results") return output_check(scenario, message, rule);
  if (property == "expected-status") return status_check(finding);
  if (property == "no-crash" && rule != "memory" && rule != "exception")
    return PythonCheck{"del session  # to get past this line is to pass", "faulthandler.enable()\n"};
  if (property == "no-hang") {
    const std::string seconds(text_after(message, "within ", " "));
    return PythonCheck{
        "del session  # to get past this line is to pass",
        fmt::format("faulthandler.dump_traceback_later({}, exit=True)\n", std::max(2.0, std::atof(seconds.c_str())))};
  }
  if (property == "driver-contract") {
    return PythonCheck{fmt::format(R"(for call in sum(calls.values(), []):
    assert not (call["event"] == "breach" and call["cause"].startswith({})), call["cause"])",
                                   python_string(rule))};
  }
  if (property == "no-leak") {
    return PythonCheck{R"(del session, outputs
attempt("release", lambda: None)
for call in {call["provider"]: call for call in sum(calls.values(), [])}.values():
    assert call["event"] == "release" and "cause" not in call, FINDING)"};
  }
  if (property == "bounds" && rule == "refused inside") return must_succeed(stage_of(message));
  if (property == "bounds" && rule == "reached a device") {
    return PythonCheck{fmt::format(
        R"({}readers = [(call["provider"], call["step"]) for call in calls["prepare"] if {} in call.get("inputs", [])]
for call in calls[{}]:
    assert call["event"] != "execute" or (call["provider"], call["step"]) not in readers, FINDING)",
        has_session, python_string(text_after(message, "\"", "\"")), stage_of(message))};
  }
  if (property == "bounded-work" && rule.ends_with(" on reload")) {
    return PythonCheck{std::string(has_session) + R"(events = [call["event"] for call in calls["prepare"]]
assert events.count("compile") == events.count("load") and "compile" not in events[events.index("release") :], FINDING)"};
  }
  if (property == "cpu-mode" && rule == "host")
    return PythonCheck{fmt::format("assert all(name != \"{}\" for name, _ in placement), FINDING", cpu_provider)};
  if (property == "valid-plan" && rule == "dropped claims") return dropped_claims_check();
  if (property == "valid-plan" && rule == "not acyclic") return must_succeed("\"prepare\"");
  if (property == "offloaded" && rule == "dropped group") {
    return PythonCheck{std::string(has_session) +
                       R"(compiled = [sorted(call["nodes"]) for call in calls["prepare"] if call["event"] == "compile"]
queries = [call for call in calls["prepare"] if call["event"] == "query"]
final = [call for call, after in zip(queries, queries[1:] + [{}]) if not after.get("after_layout")]
for group in sum((call.get("groups", []) for call in final), []):
    assert sorted(group) in compiled, f"{group} was claimed, but never compiled")"};
  }
  return std::nullopt;
}

}  // namespace

Result<PythonCheck> python_check(const Scenario& scenario, const Finding& finding) {
  if (was_hidden(finding)) return fail(Status::unsupported, "a known fault stands in its way in this model");
  if (MaybeCheck check = property_check(scenario, finding)) return *std::move(check);
  return fail(Status::unsupported, "a script has no way to see this break of {}", finding.property);
}

std::string python_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    const bool is_control = static_cast<unsigned char>(letter) < ' ' || letter == '\x7f';
    quoted += letter == '\n' ? "\\n" : is_control ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
  }
  return quoted + '"';
}

}  // namespace fakenpu
