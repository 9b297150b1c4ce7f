#include "drivers_fake/onnxruntime/recorder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>

#include "drivers_fake/onnxruntime/host.h"

namespace fakenpu {
namespace {

// A descriptor of this process is copied, which shares its position and costs a fuzz case less than opening it anew.
int open_trace(const std::string& path) {
  constexpr std::string_view descriptors = "/proc/self/fd/";
  int descriptor = -1;
  const char* end = path.data() + path.size();
  if (path.starts_with(descriptors) && std::from_chars(path.data() + descriptors.size(), end, descriptor).ptr == end) {
    return ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  }
  return ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

}  // namespace

Recorder::Recorder(const std::string& path, std::string provider, std::string device)
    : provider_(std::move(provider)), device_(std::move(device)) {
  if (path.empty()) return;
  file_ = open_trace(path);
  if (file_ < 0) {
    throw callback_failure(
        {Status::invalid_input, fmt::format("cannot write the trace {}: {}", path, std::strerror(errno))});
  }
}

Recorder::~Recorder() {
  if (!is_on()) return;
  try {
    Record record{.kind = RecordKind::release};
    if (const int buffers = journal.buffers_alive; buffers != 0) {
      record.cause = fmt::format("{} buffers of device memory were never freed", buffers);
    }
    write(std::move(record));
  } catch (const std::exception&) {
    // Nobody is left to tell; readers see that the record is missing.
  }
  ::close(file_);
}

void Recorder::write(Record record) const {
  if (!is_on()) return;
  record.provider = provider_;
  record.device = device_;
  const std::string line = to_json_line(record);
  if (::write(file_, line.data(), line.size()) != std::ssize(line)) {
    throw CallbackFailure(ORT_FAIL, fmt::format("cannot write the trace: {}", std::strerror(errno)));
  }
}

void Recorder::breach(const std::string& cause) const {
  write({.kind = RecordKind::breach, .cause = cause});
  throw CallbackFailure(ORT_FAIL, fmt::format("ONNX Runtime broke its contract with {}: {}", provider_, cause));
}

}  // namespace fakenpu
