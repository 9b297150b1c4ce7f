#include "drivers_fake/hosted/graph_file.h"

#include <cstddef>
#include <cstdio>
#include <memory>

#include "drivers_fake/archive.h"
#include "sim/base/fail.h"

namespace fakenpu {

// Each graph follows its length.
Result<> append_to_graph_file(const std::string& path, Model model) {
  std::string bytes;
  Archive(bytes).pass(model);
  const std::size_t size = bytes.size();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "ae"), std::fclose);
  const bool is_written = file && std::fwrite(&size, sizeof size, 1, file.get()) == 1 &&
                          std::fwrite(bytes.data(), size, 1, file.get()) == 1 && std::fflush(file.get()) == 0;
  if (!is_written) return fail(Status::invalid_input, "{}: cannot write the graph", path);
  return {};
}

std::vector<Model> read_graph_file(std::string_view contents) {
  std::vector<Model> models;
  while (!contents.empty()) {
    std::size_t size = 0;
    Archive(contents).pass(size);
    Archive(contents.substr(sizeof size, size)).pass(models.emplace_back());
    contents = contents.substr(sizeof size + size);
  }
  return models;
}

}  // namespace fakenpu
