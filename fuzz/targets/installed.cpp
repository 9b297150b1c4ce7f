#include "fuzz/targets/installed.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "sim/base/fail.h"

namespace fakenpu {
namespace {

// "/usr" for "/usr/bin/fakenpu".
std::string prefix_of(std::string path) {
  for (int level = 0; level < 2 && path.contains('/'); ++level) path.resize(path.rfind('/'));
  return path;
}

}  // namespace

Result<std::string> plugin_path() {
  std::array<char, PATH_MAX> program{};
  if (::readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) {
    return fail(Status::invalid_input, "cannot find the plugin: /proc/self/exe is unreadable");
  }
  std::string path = prefix_of(program.data()) + "/lib/libfakenpu_ort.so";
  if (::access(path.c_str(), R_OK) == 0) return path;

  // A user's own program has the plugin's folder on its run path.
  link_map* loaded = nullptr;
  void* plugin = ::dlopen("libfakenpu_ort.so", RTLD_LAZY | RTLD_LOCAL);
  if (plugin != nullptr && ::dlinfo(plugin, RTLD_DI_LINKMAP, &loaded) == 0) return loaded->l_name;
  return fail(Status::invalid_input, "the plugin {} is missing", path);
}

Result<std::string> python_folder() {
  FAKENPU_LET(plugin, plugin_path());
  std::string folder = prefix_of(plugin) + "/share/fakenpu/python";
  if (::access(folder.c_str(), R_OK) == 0) return folder;
  return fail(Status::invalid_input, "the Python package in {} is missing", folder);
}

}  // namespace fakenpu
