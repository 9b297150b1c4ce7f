#include "drivers_fake/fake_driver.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "drivers_fake/outputs.h"
#include "sim/driver/replies.h"
#include "sim/onnx/read/reader.h"
#include "sim/passes/program.h"

namespace fakenpu {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

const BuiltinOperators operators;

class FakeDriverTest : public testing::Test {
 protected:
  FakeDriverTest() {
    profile.name = "npu";
    profile.ops = {{"Relu"}};
    profile.max_dim = 4;
    driver->query({model, program.facts, model.main().nodes});
  }

  CompileReply compile(std::size_t node, std::vector<ValueId> inputs) {
    const NodeId& id = model.main().nodes[node];
    return driver->compile({model, program.facts, {&id, 1}, inputs, model.nodes[id].outputs, {}});
  }

  Reply execute(Executable& executable, const Tensor& input) {
    const Tensor* inputs[] = {&input};
    slot = {.buffer = {buffer.data.get(), buffer.size}};
    return executable.execute(inputs, {&slot, 1});
  }

  static Tensor ones(int size) { return Tensor::of_numbers(DType::float32, {size}, std::vector<double>(size, 1)); }

  const Program program = lower(parse_model_text(R"(<ir_version: 10, opset_import: ["" : 21]>
    g (float[N] x) => (float[N] y) { a = Relu(x) y = Neg(a) })")
                                    .value(),
                                "", true, operators)
                              .value();
  const Model& model = program.model;
  const ValueId x = model.main().inputs[0];
  Profile profile;
  Journal journal;
  std::unique_ptr<Driver> driver = make_fake_driver(profile, DeviceId(0), operators, {}, journal);
  Buffer buffer = allocate_buffer(16);
  OutputSlot slot;
};

TEST_F(FakeDriverTest, NotesEachBreachOfTheContract) {
  compile(1, {x});
  compile(0, {});
  const auto executable = compile(0, {x}).executable;
  execute(*executable, Tensor());
  execute(*executable, ones(1).reshaped({1, 1}));
  execute(*executable, ones(5));
  profile.faults = {{Phase::execute, FaultKind::dead}};
  execute(*executable, ones(1));
  EXPECT_EQ(compile(0, {x}).status, DriverStatus::dead);
  std::vector<std::string> breaches;
  for (const LogEntry& entry : journal.log.entries) {
    if (entry.kind == EntryKind::breach) breaches.push_back(entry.cause);
  }
  EXPECT_THAT(breaches,
              ElementsAre(StartsWith("unclaimed node"), StartsWith("missing operand"), StartsWith("missing input"),
                          StartsWith("wrong input"), StartsWith("shape past a limit"), StartsWith("work after death")));
}

TEST_F(FakeDriverTest, EveryBadReplyIsOneThatTheValidatorRefuses) {
  const auto executable = compile(0, {x}).executable;
  const auto nonsense = [&](const Reply& reply) {
    return nonsense_in(reply, {&slot, 1}, model.nodes[NodeId(0)].outputs, model, program.facts);
  };
  EXPECT_EQ(nonsense(execute(*executable, ones(2))), std::nullopt);
  profile.faults = {{Phase::execute, FaultKind::bad_reply}};
  for (int variety = 0; variety < 4; ++variety) EXPECT_NE(nonsense(execute(*executable, ones(2))), std::nullopt);
}

TEST_F(FakeDriverTest, CorruptionThatStrikesOnceWaitsForAResultToSpoil) {
  const auto executable = compile(0, {x}).executable;
  profile.faults = {{.at = Phase::execute, .kind = FaultKind::corrupt, .once = true}};
  const auto strikes = [&](int size) {
    execute(*executable, ones(size));
    return journal.log.entries.back().fault.has_value();
  };
  EXPECT_FALSE(strikes(0));
  buffer = allocate_buffer(4);
  EXPECT_FALSE(strikes(2));
  EXPECT_TRUE(strikes(1));
  EXPECT_FALSE(strikes(1));
}

TEST_F(FakeDriverTest, SaysOfShortBuffersWhatItsModeAllows) {
  const auto reported = [&](ShapeReports mode) {
    const Tensor outputs[] = {ones(1), ones(5), ones(6)};
    std::vector<OutputSlot> slots(3, {.buffer = {buffer.data.get(), buffer.size}});
    EXPECT_EQ(deliver_outputs(outputs, mode, slots), DriverStatus::too_small);
    std::string text;
    for (const OutputSlot& each : slots)
      text += (each.too_small ? "!" : "") + (each.shape ? to_string(*each.shape) : "?");
    return text;
  };
  EXPECT_EQ(reported(ShapeReports::exact), "[1]![5]![6]");
  EXPECT_EQ(reported(ShapeReports::one_at_a_time), "?![5]?");
  EXPECT_EQ(reported(ShapeReports::none), "?!?!?");
}

}  // namespace
}  // namespace fakenpu
