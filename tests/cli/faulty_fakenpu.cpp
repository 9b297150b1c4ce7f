#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "cli/cli.h"

namespace fakenpu {
namespace {

Grouping one_group_each(const Problem& problem) {
  Grouping grouping;
  int node = 0;
  for (const Problem::Node& one : problem.nodes) grouping.groups.push_back({one.devices[0], {node++}});
  return grouping;
}

// Right, but for graphs in which one node reads two others: the smallest has three nodes.
NamedHeuristic on_a_join(std::string name, void (*misbehave)(Grouping&)) {
  return {std::move(name), [misbehave](const Problem& problem) {
            Grouping grouping = one_group_each(problem);
            const auto is_join = [](const Problem::Node& node) { return node.preds.size() > 1; };
            if (std::ranges::any_of(problem.nodes, is_join)) misbehave(grouping);
            return grouping;
          }};
}

void hog(Grouping& /*grouping*/) {
  std::vector<std::string> blocks;
  while (blocks.size() < 1000) blocks.emplace_back(1 << 20, 'x');
  pause();
}

void hang_with_a_child(Grouping& /*grouping*/) {
  if (fork() == 0) std::signal(SIGHUP, SIG_IGN);
  while (true) pause();
}

void spin(Grouping& /*grouping*/) {
  for (volatile bool again = true; again;) {
  }
}

void complain_and_abort(Grouping& /*grouping*/) {
  std::fputs("a <join> & no plan\n", stderr);
  std::abort();
}

Extensions faulty_heuristics() {
  return {.heuristics = {on_a_join("twice", [](Grouping& grouping) { grouping.groups.push_back(grouping.groups[0]); }),
                         on_a_join("prints", [](Grouping&) { std::puts("{ noise"); }),
                         on_a_join("aborts", complain_and_abort),
                         on_a_join("segfaults", [](Grouping&) { std::raise(SIGSEGV); }),
                         on_a_join("exits", [](Grouping&) { std::exit(0); }),
                         on_a_join("throws", [](Grouping&) { throw std::runtime_error("no plan"); }),
                         on_a_join("hangs", hang_with_a_child), on_a_join("spins", spin), on_a_join("hogs", hog)}};
}

}  // namespace
}  // namespace fakenpu

int main(int argc, char** argv) { return fakenpu::run_cli(argc, argv, fakenpu::faulty_heuristics()); }
