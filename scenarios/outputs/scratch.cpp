#include "scenarios/outputs/scratch.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <utility>

#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/base/limits.h"

namespace fakenpu {

namespace fs = std::filesystem;

Result<std::unique_ptr<ScratchFolder>> ScratchFolder::inside(const fs::path& parent) {
  std::error_code error;
  if (!parent.empty()) fs::create_directories(parent, error);
  std::string path = parent / ".fakenpu-XXXXXX";
  if (!error && mkdtemp(path.data()) == nullptr) error.assign(errno, std::generic_category());
  if (!error) return std::make_unique<ScratchFolder>(path);
  return fail(Status::invalid_input, "{}: cannot write: {}", parent.empty() ? "." : parent.string(), error.message());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::vector<fs::path> ScratchFolder::files() const {
  std::vector<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) found.push_back(entry.path());
  std::ranges::sort(found, {}, [](const fs::path& file) { return std::pair(file.extension() == ".yaml", file); });
  return found;
}

bool have_same_contents(const fs::path& a, const fs::path& b) {
  std::error_code error;
  if (fs::file_size(a, error) != fs::file_size(b, error) || error) return false;
  const Result<std::string> first = read_file(a, limits::model_file_bytes);
  const Result<std::string> second = read_file(b, limits::model_file_bytes);
  return first && second && *first == *second;
}

}  // namespace fakenpu
