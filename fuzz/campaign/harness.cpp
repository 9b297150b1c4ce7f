#include "fuzz/campaign/harness.h"

#include <sched.h>

namespace fakenpu {

std::size_t available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

}  // namespace fakenpu
