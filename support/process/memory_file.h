#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <string_view>
#include <system_error>

namespace fakenpu {

// A file that has a path but is on no disk, and that a crash cannot leave behind. Throws std::system_error.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {}) : file_(checked(::memfd_create("fakenpu", MFD_CLOEXEC))) {
    checked(::write(file_, contents.data(), contents.size()));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { ::close(file_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_); }

  // Returns the contents, and empties the file.
  std::string take() const {
    std::string text(checked(::lseek(file_, 0, SEEK_END)), '\0');
    if (text.empty()) return text;
    checked(::pread(file_, text.data(), text.size(), 0));
    checked(::ftruncate(file_, 0));
    return text;
  }

 private:
  template <class Number>
  static Number checked(Number result) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot use a file in memory");
    return result;
  }

  int file_;
};

}  // namespace fakenpu
