#include "fuzz/targets/registry/registry.h"

#include <algorithm>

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

constexpr TargetEntry registry[] = {
    {TargetKind::native, [] { return native_traits(); }, make_native},
    {TargetKind::ort, ort_traits,
     [](const TargetOptions& options, const Operators&) { return make_ort_target(options); }, known_faults,
     export_reproducer},
    {TargetKind::custom, [] { return Traits(); }, make_custom},
};

}  // namespace

const TargetEntry& target_entry(TargetKind kind) { return *std::ranges::find(registry, kind, &TargetEntry::kind); }

MadeTarget make_target(TargetKind kind, const TargetOptions& options, const Operators& operators) {
  FAKENPU_LET(target, target_entry(kind).make(options, operators));
  target->users_tolerance = options.tolerance;
  return std::move(target);
}

}  // namespace fakenpu
