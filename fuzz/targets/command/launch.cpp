#include "fuzz/targets/command/launch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include "fuzz/targets/installed.h"
#include "sim/base/fail.h"
#include "support/text/escape.h"

namespace fakenpu {
namespace {

Result<std::string> default_python(std::string_view environment, Install install) {
  FAKENPU_LET(folder, python_folder());
  // In a build tree the folder is a link, so its parent is the checkout.
  const std::string script = folder + "/../ci/environment";
  if (::access(script.c_str(), X_OK) != 0) {
    const char* own = std::getenv("FAKENPU_PYTHON");  // the wheel's command names its interpreter
    return own != nullptr ? own : "python3";
  }

  // An install shares our standard error, so that the user sees why it takes long. A look-up asks the same function,
  // with its installer taken away.
  const std::string look_up =
      fmt::format("source ci/lib.sh; create_environment() {{ false; }}; environment ci/envs/{}.yml", environment);
  const std::string command = fmt::format("cd -P {}/.. && {}", shell_word(folder),
                                          install == Install::never ? "bash -c " + shell_word(look_up) + " 2>/dev/null"
                                                                    : fmt::format("ci/environment {}", environment));
  std::array<char, PATH_MAX> line{};
  std::FILE* output = ::popen(command.c_str(), "re");
  const bool has_line = output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr;
  if (output != nullptr) ::pclose(output);
  if (!has_line && install == Install::never) {
    return fail(Status::invalid_input,
                "its runtime is not installed: `ci/environment {0}` or --target {0} downloads it, which takes "
                "gigabytes; or give --python an interpreter that has it",
                environment);
  }
  if (!has_line) {
    return fail(Status::invalid_input, "cannot create the environment of ci/envs/{}.yml: give --python instead",
                environment);
  }
  const std::string_view prefix = line.data();
  return fmt::format("{}/bin/python", prefix.substr(0, prefix.rfind('\n')));
}

}  // namespace

std::string with_python_package(const std::string& command) {
  // An adapter in another language does without it.
  const Result<std::string> folder = python_folder();
  if (!folder) return command;
  return fmt::format(R"(export PYTHONPATH={}"${{PYTHONPATH:+:$PYTHONPATH}}"; {})", shell_word(*folder), command);
}

Result<std::string> bundled_command(const BundledAdapter& adapter, const std::string& python, Install install) {
  FAKENPU_TRY(python_folder());
  static std::map<std::string_view, std::string> defaults;  // workers inherit it
  if (python.empty() && !defaults.contains(adapter.environment)) {
    FAKENPU_LET(found, default_python(adapter.environment, install));
    defaults.emplace(adapter.environment, std::move(found));
  }
  const std::string& interpreter = python.empty() ? defaults.at(adapter.environment) : python;
  // `python -m` would import from the current folder, which may be that of someone else's bug report.
  const std::string start = fmt::format(
      "import sys; sys.path[:] = filter(None, sys.path); import runpy; runpy.run_module('{}', run_name='__main__')",
      adapter.module);
  return with_python_package(fmt::format("exec {} -c {}", shell_word(interpreter), shell_word(start)));
}

}  // namespace fakenpu
