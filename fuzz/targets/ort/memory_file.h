#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>
#include <system_error>

namespace fakenpu {

// A file that has a path but is on no disk, and that a crash cannot leave behind. Throws std::system_error.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {}) : file_(::memfd_create("fakenpu", MFD_CLOEXEC)) {
    if (file_ < 0 || ::write(file_, contents.data(), contents.size()) != std::ssize(contents)) {
      throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { ::close(file_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(file_); }

  void clear() const {
    if (::ftruncate(file_, 0) != 0 || ::lseek(file_, 0, SEEK_SET) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot empty a file in memory");
    }
  }

  // What others have appended since the last call.
  std::string read_new() const {
    std::string text;
    std::array<char, 16384> chunk;
    for (ssize_t size = std::ssize(chunk); size == std::ssize(chunk);) {
      size = ::read(file_, chunk.data(), chunk.size());
      if (size > 0) text.append(chunk.data(), size);
    }
    return text;
  }

 private:
  int file_;
};

}  // namespace fakenpu
