#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace fakenpu {

// Whether `work` fails to return in a copy of this process, which must have one thread. Throws std::system_error.
template <class Work>
bool crashes_a_child(const Work& work) {
  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) {
    [&]() noexcept { work(); }();
    ::_exit(0);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status != 0;
}

}  // namespace fakenpu
