#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/id.h"
#include "sim/base/result.h"
#include "sim/driver/device.h"
#include "sim/graph/facts.h"
#include "sim/graph/model.h"

// All that the runtime knows of a device. It trusts no reply: see replies.h.
namespace fakenpu {

enum class Phase : std::uint8_t { query, compile, execute };

constexpr auto enum_names(Phase) { return std::to_array<std::string_view>({"query", "compile", "execute"}); }

enum class DriverStatus : std::uint8_t {
  ok,
  error,
  dead,  // from now on the runtime only releases this driver's executables
  timeout,
  too_small,      // execute: an output does not fit its buffer
  shape_refused,  // execute: a shape that the device cannot take arose inside the step
  model_failed,   // execute: the model fails on these inputs, as it would on any device
  reset,          // the device restarted: it works again, but its executables are lost and may only be released
};

constexpr auto enum_names(DriverStatus) {
  return std::to_array<std::string_view>(
      {"ok", "error", "dead", "timeout", "too_small", "shape_refused", "model_failed", "reset"});
}

struct Reply {
  DriverStatus status = DriverStatus::ok;
  std::string message;
  Status model_status = Status::invalid_input;  // with `model_failed`; or timeout, limit_exceeded, unsupported
  double duration = 0;                          // simulated, in the units of Cost
};

// Why a device does not claim a node.
struct Refusal {
  std::string rule;  // short and stable, to group by: the profile's key, such as "ops", "dtypes" or "shapes"
  std::string reason;
  ValueId value;  // the value at fault, if there is one
};

// The model and its facts outlive every executable that is compiled from them.
struct Query {
  const Model& model;
  const ValueFacts& facts;
  std::span<const NodeId> nodes;  // of all graphs. To claim an If or Loop is to take it whole.
  // Each is DequantizeLinear nodes, an operator, perhaps a Relu or Clip, and QuantizeLinear nodes, in that order.
  // A device gets a group only if it claims all of it, unless its reply says `unfused`.
  std::span<const std::vector<NodeId>> quantised_groups;
};

struct QueryReply : Reply {
  std::vector<std::optional<Refusal>> refusals;  // one per node; nothing means that the device claims it
  // By quantised group, or empty for none: the device sees ordinary nodes in it, and takes any that it claims.
  std::vector<bool> unfused;
};

struct Constant {
  ValueId value;
  Tensor tensor;
};

// The spans last for the call only.
struct CompileRequest {
  const Model& model;
  const ValueFacts& facts;
  std::span<const NodeId> nodes;  // in topological order
  std::span<const ValueId> inputs;
  std::span<const ValueId> outputs;
  std::span<const Constant> constants;
};

// The runtime gives the buffer; the driver fills in the rest.
struct OutputSlot {
  std::span<std::byte> buffer;
  std::optional<Shape> shape;  // always after `ok`; after `too_small`, if the driver knows it
  bool too_small = false;
  Tensor host_only;  // strings or a container, which no buffer can hold; only the host CPU has such outputs
};

// A compiled step. Destroying it releases it.
class Executable {
 public:
  virtual ~Executable() = default;

  // Inputs and outputs are in the order of the request. Nothing may be kept of either.
  virtual Reply execute(std::span<const Tensor* const> inputs, std::span<OutputSlot> outputs) = 0;
};

struct CompileReply : Reply {
  std::unique_ptr<Executable> executable;
};

// A driver outlives the sessions that use it. A session makes one call at a time to each, except to the host CPU.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual QueryReply query(const Query& query) = 0;
  virtual CompileReply compile(const CompileRequest& request) = 0;
};

// In order of priority. The host CPU is the last one, and is there even when it is switched off.
using Drivers = IdVector<DeviceId, Driver*>;

inline DeviceId host_of(const Drivers& drivers) { return DeviceId(drivers.size() - 1); }

}  // namespace fakenpu
