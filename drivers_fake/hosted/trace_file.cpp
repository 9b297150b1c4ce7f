#include "drivers_fake/hosted/trace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "sim/base/fail.h"

namespace fakenpu {

TraceFile::~TraceFile() {
  if (is_on()) ::close(file_);
}

Result<> TraceFile::open(const std::string& path) {
  if (path.empty()) return {};
  file_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (!is_on()) return fail(Status::invalid_input, "cannot write the trace {}: {}", path, std::strerror(errno));
  return {};
}

Result<> TraceFile::write(const LogEntry& entry, const Model& model) const {
  if (!is_on()) return {};
  const std::string line = to_json_line(entry, model, source_);
  if (::write(file_, line.data(), line.size()) != std::ssize(line)) {
    return fail(Status::invalid_input, "cannot write the trace: {}", std::strerror(errno));
  }
  return {};
}

}  // namespace fakenpu
