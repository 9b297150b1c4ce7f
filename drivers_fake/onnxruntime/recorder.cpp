#include "drivers_fake/onnxruntime/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "drivers_fake/onnxruntime/host.h"

namespace fakenpu {

Recorder::Recorder(const std::string& path, std::string provider, std::string device)
    : source_{std::move(provider), std::move(device)} {
  if (path.empty()) return;
  file_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file_ < 0) {
    throw callback_failure(
        {Status::invalid_input, fmt::format("cannot write the trace {}: {}", path, std::strerror(errno))});
  }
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
  ::close(file_);
}

void Recorder::write(const LogEntry& entry, const Model& model) const {
  if (!is_on()) return;
  const std::string line = to_json_line(entry, model, source_);
  if (::write(file_, line.data(), line.size()) != std::ssize(line)) {
    throw CallbackFailure(ORT_FAIL, fmt::format("cannot write the trace: {}", std::strerror(errno)));
  }
}

void Recorder::breach(const std::string& cause) const {
  write({.kind = EntryKind::breach, .cause = cause});
  throw CallbackFailure(ORT_FAIL, fmt::format("ONNX Runtime broke its contract with {}: {}", source_.provider, cause));
}

}  // namespace fakenpu
