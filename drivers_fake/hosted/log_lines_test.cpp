#include "drivers_fake/hosted/log_lines.h"

#include <gmock/gmock.h>

#include "sim/onnx/read/reader.h"

namespace fakenpu {
namespace {

Model model_of(const std::string& nodes) {
  return parse_model_text(R"(<ir_version: 10, opset_import: ["" : 21]> g (float x) => (float y) {)" + nodes + "}")
      .value();
}

TEST(LogLines, ReadBackAsWrittenWithNodesThatTheRuntimeAdded) {
  const Model given = model_of("y = Neg(x)");
  const Model seen = model_of("y = Neg(x) added = Abs(x)");
  const LogEntry entry{.kind = EntryKind::compile,
                       .device = DeviceId(2),
                       .step = 3,
                       .reply = DriverStatus::dead,
                       .fault = FaultKind::dead,
                       .fault_index = 1,
                       .cause = "it's \\ \"é\"\n",
                       .duration = 1.5e30,
                       .nodes = {NodeId(0), NodeId(1)},
                       .inputs = seen.main().inputs,
                       .groups = {{NodeId(1)}, {}},
                       .refusals = {{NodeId(0), "ops", "not supported"}}};
  const std::string line = to_json_line(entry, seen, {"FakeNPU", "npu"});
  LogReader reader(given, {{"FakeNPU", DeviceId(2)}});
  ASSERT_TRUE(reader.read(line + line));
  EXPECT_THAT(reader.log.entries, testing::ElementsAre(entry, entry));
  EXPECT_THAT(reader.log.added_nodes, testing::ElementsAre(testing::FieldsAre("added", "Abs")));
  EXPECT_THAT(reader.read(line.substr(0, 40)).error().message, testing::StartsWith("line 3 of the trace is no entry"));
}

}  // namespace
}  // namespace fakenpu
