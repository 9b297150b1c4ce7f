// export_script SCENARIO PROPERTY RULE MESSAGE STEM: the reproducer of a finding that no runtime at hand gives.
#include <cstdio>

#include "fuzz/targets/ort/reproducer.h"
#include "scenarios/format/file.h"

int main(int count, char** words) {
  using namespace fakenpu;
  if (count != 6) return 2;
  const Finding finding{.property = words[2], .message = words[4], .rule = words[3]};
  const Result<> exported = load_scenario(words[1]).and_then(
      [&](const Scenario& scenario) { return export_reproducer(scenario, finding, {}, words[5]); });
  if (!exported) std::fprintf(stderr, "%s\n", exported.error().message.c_str());
  return exported ? 0 : 1;
}
