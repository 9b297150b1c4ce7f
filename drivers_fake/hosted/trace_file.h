#pragma once

#include <string>

#include "drivers_fake/hosted/log_lines.h"

namespace fakenpu {

// Where a plugin writes its log. Each entry is one appended write, so plugins and processes can share a file.
class TraceFile {
 public:
  explicit TraceFile(LogSource source) : source_(std::move(source)) {}
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile();

  // With an empty path nothing is written.
  Result<> open(const std::string& path);
  bool is_on() const { return file_ >= 0; }
  const LogSource& source() const { return source_; }
  Result<> write(const LogEntry& entry, const Model& model = {}) const;

 private:
  int file_ = -1;
  LogSource source_;
};

}  // namespace fakenpu
