#include <fakenpu/main.h>

#include "levels.h"

// All of fakenpu's commands, with two more names for --heuristic.
int main(int argc, char** argv) {
  return fakenpu::run_cli(argc, argv, {.heuristics = {{"levels", group_by_level}, {"visits", group_by_visit}}});
}
