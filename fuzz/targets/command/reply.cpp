#include "fuzz/targets/command/reply.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <unordered_map>

#include "drivers_fake/hosted/log_lines.h"
#include "fuzz/targets/command/message.h"
#include "sim/graph/walk.h"
#include "support/text/base64.h"

namespace fakenpu {
namespace {

// An error's message ends with its rule, if the adapter gave one.
constexpr std::string_view rule_opener = " [rule: ";

std::optional<Error> read_error(const MessagePart& phase) {
  const std::optional<MessagePart> stated = phase.find("error");
  if (!stated) return std::nullopt;
  Error error{stated->at("status").choice<Status>(), printable_lines(stated->at("message").text())};
  if (const auto rule = stated->find("rule"); rule && rule->text() != name_of(error.status))
    error.message += fmt::format("{}{}]", rule_opener, printable(rule->text()));
  return error;
}

Tensor read_tensor(const MessagePart& stated) {
  if (stated.is_null()) return {};
  const auto dtype = stated.at("dtype").choice<DType>();
  if (dtype == DType::undefined || is_host_only(dtype)) stated.at("dtype").refuse("must be a type of numbers");
  Shape shape;
  for (const MessagePart& size : stated.at("shape").items()) shape.push_back(size.count());
  if (shape.size() > limits::rank) stated.at("shape").refuse(fmt::format("has more than {} axes", limits::rank));
  const std::optional<std::string> bytes = from_base64(stated.at("data").text());
  if (!bytes) stated.at("data").refuse("must be Base64");
  if (byte_size(dtype, shape) != bytes->size())
    stated.refuse(fmt::format("has {} bytes, which do not fit {}{}", bytes->size(), name_of(dtype), to_string(shape)));
  Tensor tensor(dtype, shape);
  std::ranges::copy(std::as_bytes(std::span(*bytes)), tensor.writable_bytes().begin());
  return tensor;
}

RunResult read_run(const MessagePart& stated) {
  RunResult run{read_error(stated)};
  // After `output_too_small` there are outputs too.
  if (!run.error || stated.find("outputs")) {
    for (const MessagePart& output : stated.at("outputs").items()) run.outputs.push_back(read_tensor(output));
  }
  if (const auto moved = stated.find("fallbacks"))
    run.fallbacks = static_cast<int>(std::min<std::int64_t>(moved->count(), INT_MAX));
  return run;
}

// Reports know nodes by the scenario's labels.
std::vector<PlacedStep> read_steps(const MessagePart& stated, const Scenario& scenario, const AdapterRequest& request,
                                   const Traits& traits) {
  std::unordered_map<std::string_view, std::string_view> labels;
  for (const NodeId node : nested_nodes(request.model))
    labels[request.model.nodes[node].name] = label(scenario.model, node);
  std::vector<PlacedStep> steps;
  for (const MessagePart& item : stated.items()) {
    const std::string device = item.at("device").text();
    const bool is_known = device == host_name || request.devices.contains(device);
    if (!is_known && traits.fake_devices != Support::no) item.at("device").refuse("is none of the request's devices");
    PlacedStep& step = steps.emplace_back(is_known ? device : printable(device));
    if (const auto ops = item.find("ops")) step.ops = ops->texts();
    for (std::string& op : step.ops) op = printable(op);
    for (const MessagePart& node : item.at("nodes").items()) {
      const auto known = labels.find(node.text());
      // Otherwise a slip in the adapter would pass for work on a device, and escape every check of the plan.
      if (known == labels.end() && step.ops.empty()) node.refuse("is no node of the model, so its step needs \"ops\"");
      step.nodes.push_back(known != labels.end() ? std::string(known->second) : printable(node.text()));
    }
    if (!step.ops.empty() && step.ops.size() != step.nodes.size()) item.at("ops").refuse("must have one for each node");
  }
  return steps;
}

Log read_log(const MessagePart& reply, const std::vector<MessagePart>& runs, const AdapterRequest& request) {
  LogReader reader(request.model, request.devices);
  const auto read = [&](const MessagePart& phase) {
    const std::optional<MessagePart> lines = phase.find("log");
    if (const Result<> done = reader.read(lines ? lines->text() : ""); !done)
      lines->refuse("is no log: " + printable(done.error().message));
    return reader.log.entries.size();
  };
  reader.log.ends.push_back(read(reply.at("prepare")));
  for (const MessagePart& run : runs) reader.log.ends.push_back(read(run));
  if (const auto release = reply.find("release")) read(*release);
  return std::move(reader.log);
}

}  // namespace

Result<Observation> read_observation(std::string_view line, const Scenario& scenario, const AdapterRequest& request,
                                     const Traits& traits) {
  return read_message(line, [&](const MessagePart& reply) -> Observation {
    if (const auto reason = reply.find("skipped")) return {.skipped = printable(reason->text())};
    Observation seen{.prepare_error = read_error(reply.at("prepare"))};
    const std::vector<MessagePart> runs = reply.find("runs") ? reply.at("runs").items() : std::vector<MessagePart>();
    for (const MessagePart& run : runs) seen.runs.push_back(read_run(run));
    if (const auto steps = reply.find("steps"); steps && !request.is_control)
      seen.steps = read_steps(*steps, scenario, request, traits);
    if (traits.fake_devices == Support::yes) seen.log = read_log(reply, runs, request);
    if (traits.fake_devices == Support::unstated) seen.refused_by = request.refused_by;
    return seen;
  });
}

std::string rule_of(const Error& error) {
  const std::size_t start = error.message.rfind(rule_opener);
  if (start == std::string::npos || !error.message.ends_with(']')) return std::string(name_of(error.status));
  const std::string rule = error.message.substr(start + rule_opener.size());
  return rule.substr(0, rule.size() - 1);
}

}  // namespace fakenpu
