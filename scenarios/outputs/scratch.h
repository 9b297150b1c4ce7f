#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "sim/base/result.h"

namespace fakenpu {

// A hidden folder in which files are written whole before they move to its parent. It goes with this object.
class ScratchFolder {
 public:
  // Creates the parent too, if it is missing.
  static Result<std::unique_ptr<ScratchFolder>> inside(const std::filesystem::path& parent);
  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  // A scenario comes last, so that whoever finds it in the parent finds the files that it names too.
  std::vector<std::filesystem::path> files() const;

 private:
  std::filesystem::path path_;
};

bool have_same_contents(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace fakenpu
