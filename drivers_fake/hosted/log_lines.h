#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "drivers_fake/log.h"
#include "sim/base/result.h"

// The log as JSON lines, which is how it leaves a plugin. Nodes and values go by name.
namespace fakenpu {

struct LogSource {
  std::string provider;  // the name under which the runtime knows the plugin
  std::string device;    // the profile's name
};

// With its line break. The entry's ids are those of `model`. What is absent or empty is left out.
std::string to_json_line(const LogEntry& entry, const Model& model, const LogSource& source);

// Rebuilds a log in the ids of the model that the runtime was given, which must outlive it.
class LogReader {
 public:
  LogReader(const Model& model, std::map<std::string, DeviceId> device_of_provider);

  Result<> read(std::string_view lines);

  Log log{.is_hosted = true};

 private:
  NodeId node_named(const std::string& name, std::string op);

  const Model& model_;
  std::map<std::string, DeviceId> device_of_provider_;
  std::unordered_map<std::string, NodeId> nodes_;  // "none" for a name that is not unique
  std::unordered_map<std::string, ValueId> values_;
  std::map<std::string, std::string> logged_ops_;  // by label
};

}  // namespace fakenpu
