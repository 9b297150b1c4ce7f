#pragma once

#include <string>

#include "drivers_fake/hosted/trace_file.h"
#include "drivers_fake/journal.h"

namespace fakenpu {

// The trace of one provider in one session. Everything that ONNX Runtime must release shares it, so its last entry,
// `release`, says that all of that is gone.
class Recorder {
 public:
  // With an empty path nothing is written. Throws CallbackFailure if the file cannot be opened.
  Recorder(const std::string& path, std::string provider, std::string device);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  bool is_on() const { return file_.is_on(); }
  void write(const LogEntry& entry, const Model& model = {}) const;
  // Records that ONNX Runtime broke the contract, as "rule: details", and fails the callback.
  [[noreturn]] void breach(const std::string& cause) const;

  Journal journal;

 private:
  TraceFile file_;
};

}  // namespace fakenpu
