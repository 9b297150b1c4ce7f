#include "drivers_fake/onnxruntime/recorder.h"

#include <fmt/format.h>

#include "drivers_fake/onnxruntime/host.h"

namespace fakenpu {

Recorder::Recorder(const std::string& path, std::string provider, std::string device)
    : file_({std::move(provider), std::move(device)}) {
  if (const Result<> opened = file_.open(path); !opened) throw callback_failure(opened.error());
}

Recorder::~Recorder() {
  if (!is_on()) return;
  try {
    LogEntry entry{.kind = EntryKind::release};
    if (const int buffers = journal.buffers_alive; buffers != 0) {
      entry.cause = fmt::format("{} buffers of device memory were never freed", buffers);
    }
    write(entry);
  } catch (const std::exception&) {
    // Nobody is left to tell; readers see that the entry is missing.
  }
}

void Recorder::write(const LogEntry& entry, const Model& model) const {
  if (const Result<> written = file_.write(entry, model); !written)
    throw CallbackFailure(ORT_FAIL, written.error().message);
}

void Recorder::breach(const std::string& cause) const {
  write({.kind = EntryKind::breach, .cause = cause});
  throw CallbackFailure(ORT_FAIL,
                        fmt::format("ONNX Runtime broke its contract with {}: {}", file_.source().provider, cause));
}

}  // namespace fakenpu
