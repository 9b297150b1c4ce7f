#include "sim/base/child.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

namespace fakenpu {

int wait_for_child(int child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

std::optional<int> try_in_child(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child < 0) return std::nullopt;
  if (child == 0) {
    [&]() noexcept { work(); }();
    _exit(0);
  }
  return wait_for_child(child);
}

}  // namespace fakenpu
