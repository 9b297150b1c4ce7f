#include "fuzz/targets/registry/registry.h"

#include <algorithm>

#include "fuzz/targets/command/command_target.h"
#include "fuzz/targets/ort/known_faults.h"
#include "fuzz/targets/ort/ort_target.h"
#include "fuzz/targets/ort/reproducer.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

using MadeTarget = Result<std::unique_ptr<Target>>;

MadeTarget make_native(const TargetOptions& options, const Operators& operators) {
  return make_native_target(operators, options.heuristics);
}

MadeTarget make_custom(const TargetOptions& options, const Operators& /*operators*/) {
  if (options.make_custom) return options.make_custom();
  return fail(Status::invalid_input, "the target is \"custom\": use the program that has this target built in");
}

// Only its handshake tells more. Like ONNX Runtime, it is given the model unfolded.
Traits adapter_traits() { return {.optimises = true}; }

MadeTarget make_users_adapter(const TargetOptions& options, const Operators& operators) {
  return make_command_target(with_python_package(options.command), options, operators);
}

template <TargetKind kind>
MadeTarget make_bundled_adapter(const TargetOptions& options, const Operators& operators) {
  const BundledAdapter& adapter = *target_entry(kind).adapter;
  FAKENPU_LET(command, bundled_command(adapter, options.python));
  MadeTarget target = make_command_target(command, options, operators);
  if (!target && target.error().message.contains("ModuleNotFoundError"))
    target.error().message += "\ngive --python an interpreter that has the runtime";
  return target;
}

template <TargetKind kind>
constexpr TargetEntry bundled(BundledAdapter adapter) {
  return {.kind = kind, .traits = adapter_traits, .make = make_bundled_adapter<kind>, .adapter = adapter};
}

constexpr TargetEntry registry[] = {
    {TargetKind::native, [] { return native_traits(); }, make_native},
    {TargetKind::ort, ort_traits,
     [](const TargetOptions& options, const Operators&) { return make_ort_target(options); }, known_faults,
     export_reproducer},
    {TargetKind::custom, [] { return Traits(); }, make_custom},
    {TargetKind::command, adapter_traits, make_users_adapter},
    bundled<TargetKind::tflite>({.module = "fakenpu.tflite", .environment = "tflite"}),
    bundled<TargetKind::torch_fx>({.module = "fakenpu.torch_fx", .environment = "torch-fx"}),
};

}  // namespace

const TargetEntry& target_entry(TargetKind kind) { return *std::ranges::find(registry, kind, &TargetEntry::kind); }

Result<> set_up_target(TargetKind kind, const TargetOptions& options, Install install) {
  if (const auto& adapter = target_entry(kind).adapter) FAKENPU_TRY(bundled_command(*adapter, options.python, install));
  return {};
}

MadeTarget make_target(TargetKind kind, const TargetOptions& options, const Operators& operators) {
  FAKENPU_LET(target, target_entry(kind).make(options, operators));
  target->users_tolerance = options.tolerance;
  return std::move(target);
}

}  // namespace fakenpu
