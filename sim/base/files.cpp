#include "sim/base/files.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

bool write_whole(const std::string& path, std::string_view contents, std::optional<std::filesystem::perms> mode = {}) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  if (mode) fchmod(fileno(file), static_cast<mode_t>(*mode));  // some file systems have no modes
  const bool written = contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file) == 1;
  return std::fclose(file) == 0 && written;
}

}  // namespace

Result<std::string> read_file(const std::string& path, std::size_t bytes_max) {
  const auto unreadable = [&] {
    return fail(Status::invalid_input, "{}: cannot read: {}", path, std::strerror(errno));
  };
  const auto too_large = [&] {
    return fail(Status::limit_exceeded, "{}: larger than the file size limit of {} bytes", path, bytes_max);
  };
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file) return unreadable();

  std::string contents;
  std::error_code has_no_size;  // a pipe, say
  if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    if (size > bytes_max) return too_large();
    contents.reserve(size);
  }
  char block[1 << 16];
  while (const std::size_t count = std::fread(block, 1, sizeof block, file.get())) {
    if (contents.size() + count > bytes_max) return too_large();
    contents.append(block, count);
  }
  if (std::ferror(file.get()) != 0) return unreadable();
  return contents;
}

Result<> write_file(const std::string& path, std::string_view contents) {
  const auto unwritable = [&](const std::string& cause) {
    return fail(Status::invalid_input, "{}: cannot write: {}", path, cause);
  };
  std::error_code error;
  // Renaming would replace a link, a pipe or /dev/stdout where the user means to write through it.
  const auto old = std::filesystem::symlink_status(path, error);
  if (exists(old) && !is_regular_file(old)) {
    if (!write_whole(path, contents)) return unwritable(std::strerror(errno));
    return {};
  }
  if (const auto folder = std::filesystem::path(path).parent_path(); !folder.empty()) {
    if (create_directories(folder, error); error) return unwritable(error.message());
  }
  // Process ids repeat between the machines that share a folder.
  const std::string partial = fmt::format("{}.{:x}.partial", path, std::random_device()());
  const auto mode = exists(old) ? std::optional(old.permissions()) : std::nullopt;
  if (write_whole(partial, contents, mode) && std::rename(partial.c_str(), path.c_str()) == 0) return {};
  const std::string cause = std::strerror(errno);
  unlink(partial.c_str());
  return unwritable(cause);
}

}  // namespace fakenpu
