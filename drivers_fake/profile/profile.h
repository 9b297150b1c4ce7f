#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "drivers_fake/profile/fault.h"
#include "sim/driver/driver.h"

// A fake device, as data. docs/profiles.md gives the meaning of each key.
namespace fakenpu {

enum class Shapes : std::uint8_t { dynamic, bounded, fixed };

constexpr auto enum_names(Shapes) { return std::to_array<std::string_view>({"dynamic", "bounded", "static"}); }

enum class HostRuntime : std::uint8_t { none, onnxruntime };

constexpr auto enum_names(HostRuntime) { return std::to_array<std::string_view>({"none", "onnxruntime"}); }

enum class ControlFlow : std::uint8_t { bodies, whole, none };

constexpr auto enum_names(ControlFlow) { return std::to_array<std::string_view>({"bodies", "whole", "none"}); }

enum class Layout : std::uint8_t { nchw, nhwc };

constexpr auto enum_names(Layout) { return std::to_array<std::string_view>({"nchw", "nhwc"}); }

enum class ShapeReports : std::uint8_t { exact, one_at_a_time, none };

constexpr auto enum_names(ShapeReports) { return std::to_array<std::string_view>({"exact", "one_at_a_time", "none"}); }

struct AttributeRule {
  using Choice = std::variant<double, std::string, std::vector<double>>;
  std::string name;
  std::vector<Choice> allowed;  // if empty, the attribute must be absent

  bool operator==(const AttributeRule&) const = default;
};

struct AxisSize {
  int axis = 0;
  std::int64_t size = 0;

  bool operator==(const AxisSize&) const = default;
};

// What one input must be, where it is present.
struct InputRule {
  int input = 0;
  std::vector<DType> dtypes;
  std::vector<int> rank;
  std::vector<AxisSize> dims;  // of those axes that it has
  Shapes shapes = Shapes::dynamic;
  std::optional<double> min_value;  // of the elements of a constant
  std::optional<double> max_value;

  bool operator==(const InputRule&) const = default;
};

struct Requirement {
  std::string reason;     // what a refusal says
  std::string condition;  // such as "in0.rank <= 4"

  bool operator==(const Requirement&) const = default;
};

// Everything that is given must hold.
struct Constraints {
  std::vector<int> constant;  // inputs that must be constant, where present
  std::vector<int> rank;      // allowed ranks of input 0
  std::vector<AttributeRule> attributes;
  std::vector<Constraints> any_of;
  std::vector<InputRule> inputs;
  std::vector<int> keeps_axes;  // along these, output 0 has the size of input 0
  int min_opset = 0;
  std::vector<Requirement> require;
  std::optional<std::vector<Constraints>> quantised;  // in a quantised group, one of these must hold too

  bool operator==(const Constraints&) const = default;
};

struct OpRule {
  std::string op;  // "Relu", "ssd.BoxCoder"
  Constraints constraints;

  bool operator==(const OpRule&) const = default;
};

struct Profile : DeviceInfo {
  bool all_ops = false;  // ops: "*". Then `ops` only adds constraints.
  std::vector<OpRule> ops;
  std::vector<std::string> except;
  std::optional<std::vector<std::string>> nodes;  // by label
  std::optional<std::vector<DType>> dtypes;
  Shapes shapes = Shapes::dynamic;
  std::optional<int> max_rank;
  ControlFlow control_flow = ControlFlow::bodies;
  ShapeReports shape_reports = ShapeReports::exact;
  std::vector<Fault> faults;
  HostRuntime runtime = HostRuntime::none;  // the runtime whose provider it stands for
  bool device_memory = false;               // in ONNX Runtime: its own allocator, whose pointers the host cannot read
  std::string description;
  // The quantised groups that it takes as one operator. It takes or refuses the nodes of any other one by one.
  std::optional<std::vector<OpRule>> fuses;
  std::vector<std::string> stops_at;     // it takes no node with one of these operators, nor any that depends on one
  Layout layout = Layout::nchw;          // that it asks its runtime for
  std::vector<std::string> except_nhwc;  // operators that it claims, and refuses once they are channels last
  std::vector<std::string> ignored_options;  // of the real provider, which a plugin accepts
  bool concurrent_runs = true;               // in ONNX Runtime: whether the provider lets the runs of a session overlap

  bool operator==(const Profile&) const = default;
};

}  // namespace fakenpu
