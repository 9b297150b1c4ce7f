#include <gmock/gmock.h>

#include "drivers_fake/onnxruntime/records/plain_profile.h"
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

TEST(PlainProfile, ReadsEachBundledProfileAsWritten) {
  for (const BundledProfile& bundled : bundled_profiles()) {
    Profile profile = load_profile(std::string(bundled.name)).value();
    profile.description.clear();
    EXPECT_EQ(parse_plain_profile(to_yaml(profile)), profile) << bundled.name;
  }
}

TEST(PlainProfile, AgreesWithTheFullParserOrDeclines) {
  const std::string text =
      "name: 'a b'\nops:\n  - Add\n  - Pad: {rank: [1, 2], attributes: {mode: [\"x\\n\", -1]}}\nnodes: [nul, t]\n"
      "max_dim: 4\nmax_rank: 4\n";
  ASSERT_TRUE(parse_plain_profile(text));
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const std::string_view edit : {"", " ", "\n", "-", ":", ",", "'", "\"", "\\", "#", "l", "\nmax_dim: 5"}) {
      for (const std::size_t removed : {0, 1}) {
        const std::string edited = std::string(text).replace(at, removed, edit);
        if (const auto plain = parse_plain_profile(edited)) {
          EXPECT_TRUE(parse_profile(edited) == *plain) << edited;
        }
      }
    }
  }
}

}  // namespace
}  // namespace fakenpu
