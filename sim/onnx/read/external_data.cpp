#include "sim/onnx/read/external_data.h"

#include <sys/stat.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

std::unexpected<Error> unreadable(const std::string& location) {
  return fail(Status::invalid_model, "cannot read its external data \"{}\": {}", location, std::strerror(errno));
}

std::optional<std::string> real_path(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) return std::nullopt;
  return resolved;
}

// By its spelling alone, so that the answer does not tell which files exist outside.
bool climbs_out(std::string_view location) {
  int depth = 0;
  while (!location.empty() && depth >= 0) {
    const std::string_view part = location.substr(0, location.find('/'));
    location.remove_prefix(std::min(part.size() + 1, location.size()));
    if (!part.empty() && part != ".") depth += part == ".." ? -1 : 1;
  }
  return depth < 0;
}

std::string folder_of(const std::string& path) {
  return path.contains('/') ? path.substr(0, path.rfind('/') + 1) : ".";
}

bool is_inside(const std::string& path, const std::string& folder) {
  return folder == "/" || (path + "/").starts_with(folder + "/");
}

// In a download cache the model and its data are both links into one other folder, so that folder counts too.
Result<std::string> path_beside(const std::string& model_file, const std::string& location) {
  const auto outside = [&] {
    return fail(Status::invalid_model, "its external data \"{}\" is outside the model's folder", location);
  };
  if (location.empty() || location.contains('\0')) {
    return fail(Status::invalid_model, "its external data has no valid location");
  }
  if (location.starts_with('/') || climbs_out(location)) return outside();
  const std::string folder = folder_of(model_file);
  const auto root = real_path(folder);
  const auto path = real_path(folder + "/" + location);
  if (!root || !path) return unreadable(location);
  if (is_inside(*path, *root)) return *path;
  const auto real_model = real_path(model_file);
  const auto real_root = real_model ? real_path(folder_of(*real_model)) : std::nullopt;
  if (!real_root || !is_inside(*path, *real_root)) return outside();
  return *path;
}

Result<std::size_t> byte_count(std::string_view key, const std::optional<std::string>& text, std::size_t absent) {
  if (!text) return absent;
  std::size_t count = 0;
  const char* end = text->data() + text->size();
  if (const auto [stop, error] = std::from_chars(text->data(), end, count); error != std::errc() || stop != end) {
    return fail(Status::invalid_model, "the {} of its external data is \"{}\", not a number of bytes", key, *text);
  }
  return count;
}

}  // namespace

Result<Tensor> read_external_tensor(const std::string& model_file, const ExternalData& data, DType dtype,
                                    const Shape& shape) {
  const std::size_t size = byte_size(dtype, shape).value_or(0);
  FAKENPU_LET(path, path_beside(model_file, data.location));
  FAKENPU_LET(offset, byte_count("offset", data.offset, 0));
  FAKENPU_LET(length, byte_count("length", data.length, size));
  if (length != size && length != 0) {  // exporters write 0 for "as much as the tensor needs"
    return fail(Status::invalid_model, "the length of its external data is {} bytes, but it needs {}", length, size);
  }

  struct stat about{};
  if (stat(path.c_str(), &about) != 0) return unreadable(data.location);
  if (!S_ISREG(about.st_mode)) {
    return fail(Status::invalid_model, "its external data \"{}\" is not a plain file", data.location);
  }
  if (const auto available = static_cast<std::size_t>(about.st_size); offset > available || size > available - offset) {
    return fail(Status::invalid_model, "its external data \"{}\" has {} bytes, too few for {} at offset {}",
                data.location, available, size, offset);
  }

  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file || fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0) return unreadable(data.location);
  Tensor tensor(dtype, shape);
  if (std::fread(tensor.writable_bytes().data(), 1, size, file.get()) != size) return unreadable(data.location);
  return tensor;
}

}  // namespace fakenpu
