#include <gmock/gmock.h>

#include "drivers_fake/onnxruntime/records/record.h"
#include "drivers_fake/profile/load.h"

namespace fakenpu {
namespace {

TEST(Records, ReadBackAsWritten) {
  const Record record{.kind = RecordKind::compile,
                      .provider = "FakeNPU",
                      .device = "it's \\ \"é\"",
                      .step = 3,
                      .reply = DriverStatus::dead,
                      .fault = FaultKind::bad_reply,
                      .status = Status::timeout,
                      .cause = "\"a\\\\b\"",
                      .duration = 1.5e30,
                      .nodes = {"", "a, b]"},
                      .inputs = {"\x01\n"},
                      .groups = {{"a"}, {}, {"b", "c"}},
                      .refusals = {{"a \"name\"\n", "Abs", "ops", "not supported"}, {"b", "Neg", "nodes", ""}}};
  const std::string lines = to_json_line(record) + to_json_line(Record());
  EXPECT_THAT(parse_records(lines).value(), testing::ElementsAre(record, Record()));
  Record brief = record;
  brief.refusals.clear();
  EXPECT_THAT(parse_records(lines, false).value(), testing::ElementsAre(brief, Record()));
  EXPECT_EQ(parse_records(lines.substr(0, lines.size() - 4)).error().message, "line 2 of the trace is no record");
}

}  // namespace
}  // namespace fakenpu
