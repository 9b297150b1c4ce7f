#include "fuzz/targets/ort/turn_allocator.h"

#include <map>
#include <mutex>
#include <new>

#include "sim/base/fail.h"
#include "support/process/turns.h"

namespace fakenpu {
namespace {

struct TurnAllocator final : OrtAllocator {
  static constexpr std::align_val_t alignment{64};

  TurnAllocator()
      : OrtAllocator{
            .version = ORT_API_VERSION, .Alloc = allocate, .Free = release, .Info = describe, .Reserve = allocate} {}

  static void* allocate(OrtAllocator* /*self*/, std::size_t size) noexcept {
    process::end_turn();
    return ::operator new(size, alignment, std::nothrow);
  }
  static void release(OrtAllocator* /*self*/, void* address) noexcept { ::operator delete(address, alignment); }
  static const OrtMemoryInfo* describe(const OrtAllocator* self) noexcept {
    return static_cast<const TurnAllocator*>(self)->info;
  }

  OrtMemoryInfo* info = nullptr;
};

}  // namespace

Result<> use_turn_allocator(const OrtApi& api, OrtEnv* env, OrtSessionOptions* options) {
  // One for each loaded runtime. They are never released, since an environment lasts as long as its last user.
  static auto& allocators = *new std::map<const OrtApi*, TurnAllocator>();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  TurnAllocator& allocator = allocators[&api];
  if (allocator.info == nullptr)
    FAKENPU_TRY(ort_check(api, api.CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &allocator.info)));
  api.ReleaseStatus(api.UnregisterAllocator(env, allocator.info));  // fails if this environment has none yet
  FAKENPU_TRY(ort_check(api, api.RegisterAllocator(env, &allocator)));
  return ort_check(api, api.AddSessionConfigEntry(options, "session.use_env_allocators", "1"));
}

}  // namespace fakenpu
