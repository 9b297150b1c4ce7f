#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "scenarios/outputs/outputs.h"
#include "scenarios/outputs/scratch.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

namespace fs = std::filesystem;

bool is_free_for(const fs::path& file, const fs::path& folder) {
  std::error_code absent;
  const fs::path place = folder / file.filename();
  return !fs::exists(fs::symlink_status(place, absent)) || have_same_contents(file, place);
}

// False if a name is taken by other contents. Linking fails where the name exists, so a race has one winner.
Result<bool> publish(const ScratchFolder& scratch, const fs::path& folder) {
  const std::vector<fs::path> files = scratch.files();
  if (!std::ranges::all_of(files, [&](const fs::path& file) { return is_free_for(file, folder); })) return false;
  for (const fs::path& file : files) {
    const fs::path place = folder / file.filename();
    std::error_code error;
    fs::create_hard_link(file, place, error);
    if (error && error != std::errc::file_exists) fs::copy_file(file, place, error);  // a file system without links
    if (!error || have_same_contents(file, place)) continue;
    if (error == std::errc::file_exists) return false;
    return fail(Status::invalid_input, "{}: cannot write: {}", place.string(), error.message());
  }
  return true;
}

bool has_other_test_data(const fs::path& folder, const ScratchFolder& scratch) {
  return std::ranges::any_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    const bool is_model = name.ends_with(".onnx") || name.ends_with(".onnxtxt");
    const bool is_input = name.starts_with("input_") && name.ends_with(".pb");
    return (is_input || (is_model && !name.ends_with(".model.onnx"))) && !fs::exists(scratch.path() / name);
  });
}

std::string with_number(const std::string& name, int number) {
  return number == 1 ? name : fmt::format("{}-{}", name, number);
}

}  // namespace

Result<std::string> save_result(const std::string& folder, const std::string& name, const WriteResult& write) {
  for (int number = 1;; ++number) {
    FAKENPU_LET(scratch, ScratchFolder::inside(folder));
    FAKENPU_TRY(write(scratch->path() / with_number(name, number)));
    FAKENPU_LET(published, publish(*scratch, folder));
    if (published) return fs::path(folder) / with_number(name, number);
  }
}

Result<std::string> save_test_data(const std::string& stem, const WriteResult& write) {
  const fs::path name = fs::path(stem).filename();
  FAKENPU_LET(scratch, ScratchFolder::inside(fs::path(stem).parent_path()));
  FAKENPU_TRY(write(scratch->path() / name));
  for (int number = 0;; ++number) {
    const fs::path folder = number == 0 ? fs::path(stem).parent_path() : fs::path(with_number(stem, number));
    std::error_code error;
    fs::create_directory(folder, error);
    if (error == std::errc::file_exists) continue;
    if (error) return fail(Status::invalid_input, "{}: cannot write: {}", folder.string(), error.message());
    if (has_other_test_data(folder, *scratch)) continue;
    FAKENPU_LET(published, publish(*scratch, folder));
    if (published) return folder / name;
  }
}

}  // namespace fakenpu
