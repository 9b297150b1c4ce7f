#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "drivers_fake/tflite/delegated_step.h"

// The entry points of an external delegate, and the callbacks that they hand out. None lets an exception through.
namespace fakenpu::tflite {
namespace {

struct FakeDelegate : abi::Delegate {
  std::shared_ptr<Device> device;
};

// One call to replace nodes. The interpreter makes the steps inside it, and gives them no way to fail.
struct Replacement {
  std::shared_ptr<Device> device;
  std::shared_ptr<Offer> offer;
  std::exception_ptr failure;
};

thread_local Replacement* replacement = nullptr;

void* make_step(abi::Context* context, const char* options, std::size_t /*size*/) noexcept try {
  if (replacement->failure) return nullptr;
  const auto& partition = *reinterpret_cast<const abi::Partition*>(options);
  return new DelegatedStep(*context, replacement->device, replacement->offer, partition);
} catch (...) {
  replacement->failure = std::current_exception();
  return nullptr;
}

template <void (DelegatedStep::*method)()>
abi::Status call_step(abi::Context* context, abi::Node* node) noexcept {
  return guard(context, [&] {
    if (node->state == nullptr) throw std::runtime_error("the step did not compile");
    (static_cast<DelegatedStep*>(node->state)->*method)();
  });
}

constexpr abi::Registration step_kernel{
    .init = make_step,
    .free = [](abi::Context*, void* step) noexcept { delete static_cast<DelegatedStep*>(step); },
    .prepare = call_step<&DelegatedStep::prepare>,
    .invoke = call_step<&DelegatedStep::invoke>,
    .custom_name = "FakeNpu",
    .version = 1};

abi::Status apply_delegate(abi::Context* context, abi::Delegate* delegate) noexcept {
  return guard(context, [&] {
    const std::shared_ptr<Device>& device = static_cast<FakeDelegate*>(delegate)->device;
    Replacement current{device, device->make_offer(*context)};
    const OwnedInts claimed = make_ints(current.offer->claimed);
    replacement = &current;
    const abi::Status status = context->replace_nodes(context, step_kernel, claimed.get(), delegate);
    replacement = nullptr;
    if (current.failure) std::rethrow_exception(current.failure);
    check(status, "replace the device's nodes");
  });
}

}  // namespace

extern "C" {

[[gnu::visibility("default")]] abi::Delegate* tflite_plugin_create_delegate(const char* const* keys,
                                                                            const char* const* values,
                                                                            std::size_t count,
                                                                            void (*report)(const char*)) noexcept try {
  std::map<std::string, std::string> options;
  for (std::size_t i = 0; i < count; ++i) options[keys[i]] = values[i];
  Result<Settings> settings = read_settings(std::move(options));
  if (!settings) throw_error(settings.error());
  auto device = std::make_shared<Device>(*std::move(settings));
  const std::int64_t flags = device->needs_fixed_shapes() ? 0 : abi::allows_dynamic_tensors;
  return new FakeDelegate{{.apply = apply_delegate, .flags = flags}, std::move(device)};
} catch (const std::exception& error) {
  // C++ programs that use TFLite's own loader pass no function.
  if (report != nullptr) {
    report(error.what());
  } else {
    std::fprintf(stderr, "fakenpu: %s\n", error.what());
  }
  return nullptr;
}

[[gnu::visibility("default")]] void tflite_plugin_destroy_delegate(abi::Delegate* delegate) noexcept {
  delete static_cast<FakeDelegate*>(delegate);
}
}

}  // namespace fakenpu::tflite
