#include "sim/execute/session.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <thread>

#include "drivers_fake/fake_driver.h"
#include "sim/onnx/read/reader.h"
#include "sim/partition/heuristics/builtin.h"

namespace fakenpu {
namespace {

const BuiltinOperators operators;

// "a" finds the positions, whose number is unknown, and "b" sums them.
constexpr std::string_view model_text = R"(<ir_version: 10, opset_import: ["" : 21]>
g (float[N] x) => (int64[1,?] positions, float[1,1] sum) {
  positions = NonZero(x)
  f = Cast<to = 1>(positions)
  sum = ReduceSum(f) })";

constexpr int bound = 12;
constexpr int max_dim_of_b = 8;

Profile device(std::string name, std::vector<OpRule> ops) {
  Profile profile;
  profile.name = std::move(name);
  profile.ops = std::move(ops);
  return profile;
}

struct Bench {
  explicit Bench(Options options)
      : profiles{device("a", {{"NonZero"}}), device("b", {{"Cast"}, {"ReduceSum"}})},
        devices(profiles, operators, options, journal) {
    profiles[0].shape_reports = ShapeReports::none;
    profiles[1].max_dim = max_dim_of_b;
    const Runtime runtime{devices.drivers(), &operators, builtin_heuristic(default_heuristic).value(),
                          std::move(options)};
    session = prepare(parse_model_text(model_text).value(), runtime).session.value();
  }

  RunResult run(int size, std::vector<NamedBuffer> buffers = {}) const {
    return session->run(
        {{{"x", Tensor::of_numbers(DType::float32, {size}, std::vector<double>(size, 1))}}, std::move(buffers)});
  }

  std::ptrdiff_t logged(EntryKind kind) const { return std::ranges::count(journal.log.entries, kind, &LogEntry::kind); }

  Journal journal;
  std::vector<Profile> profiles;
  FakeDevices devices;
  std::unique_ptr<Session> session;
};

Status status_of(const RunResult& result) { return result.error ? result.error->status : Status::ok; }

bool is_right(const RunResult& result, int size) {
  const int sum = size * (size - 1) / 2;
  return !result.error && result.outputs[0].shape() == Shape{1, size} && result.outputs[1].number(0) == sum;
}

// All that a session should remember, next to how it was set up.
struct Memory {
  Options options;
  std::array<bool, 2> dead{};
};

// One run, during which each device may have a fault.
struct RunOnce : rc::state::Command<Memory, Bench> {
  int size = *rc::gen::inRange(0, bound + 3).as("size");
  std::array<std::optional<FaultKind>, 2> faults{draw_fault(), draw_fault()};

  static std::optional<FaultKind> draw_fault() {
    if (*rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 4)) < 3) return std::nullopt;
    return *rc::gen::element(FaultKind::error, FaultKind::timeout, FaultKind::bad_reply, FaultKind::never_enough,
                             FaultKind::dead);
  }

  struct Outcome {
    Status status = Status::ok;
    int fallbacks = 0;
  };

  Status step_status(Memory& memory, std::size_t step) const {
    if (memory.dead[step]) return Status::device_failed;
    if (step == 1 && size > max_dim_of_b) return Status::out_of_bounds;
    if (!faults[step]) return Status::ok;
    memory.dead[step] = faults[step] == FaultKind::dead;
    if (faults[step] == FaultKind::timeout) return Status::timeout;
    return faults[step] == FaultKind::error || memory.dead[step] ? Status::device_failed : Status::bad_driver_reply;
  }

  Outcome predict(Memory& memory) const {
    if (!memory.options.bounds.empty() && size > bound) {
      return memory.options.out_of_bounds == OutOfBounds::cpu ? Outcome{Status::ok, 2} : Outcome{Status::out_of_bounds};
    }
    Outcome outcome;
    for (std::size_t step = 0; step < 2; ++step) {
      const Status status = step_status(memory, step);
      if (status != Status::ok && !memory.options.fallback) return {status};
      outcome.fallbacks += status != Status::ok ? 1 : 0;
    }
    return outcome;
  }

  void apply(Memory& memory) const override { predict(memory); }

  void run(const Memory& before, Bench& bench) const override {
    for (std::size_t i = 0; i < 2; ++i) {
      bench.profiles[i].faults.clear();
      if (faults[i]) bench.profiles[i].faults.push_back({Phase::execute, *faults[i]});
    }
    Memory memory = before;
    const Outcome due = predict(memory);
    const RunResult result = bench.run(size);
    RC_ASSERT(status_of(result) == due.status);
    RC_ASSERT(result.fallbacks == due.fallbacks);
    RC_ASSERT(result.error || is_right(result, size));
    RC_ASSERT(bench.logged(EntryKind::breach) == 0);
  }

  void show(std::ostream& out) const override {
    out << "size " << size;
    for (const auto& fault : faults) out << ", fault " << (fault ? static_cast<int>(*fault) : -1);
  }
};

TEST(Session, FollowsItsModelThroughShapesViolationsAndFaults) {
  const auto property = [] {
    Memory memory;
    memory.options.fallback = *rc::gen::arbitrary<bool>();
    memory.options.bounds = *rc::gen::element<std::string>("", "x[0..12]");
    memory.options.out_of_bounds = *rc::gen::element(OutOfBounds::error, OutOfBounds::cpu);
    memory.options.max_tensor_bytes = 4096;
    Bench bench(memory.options);
    rc::state::check(memory, bench, [](const Memory&) { return rc::state::gen::execOneOfWithArgs<RunOnce>()(); });
  };
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSize = 40;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

TEST(Session, RemembersTheSizeThatWorked) {
  const Bench bench({});
  const auto retries = [&](int size) {
    return std::ranges::count(bench.run(size).trace, EventKind::retry, &Event::kind);
  };
  EXPECT_EQ(retries(7), 1);
  EXPECT_EQ(retries(7), 0);
}

TEST(Session, WritesIntoTheCallersBuffer) {
  const Bench bench({});
  const Buffer buffer = allocate_buffer(24);
  EXPECT_EQ(bench.run(3, {{"positions", buffer}}).outputs[0].bytes().data(), buffer.data.get());
  const RunResult too_small = bench.run(4, {{"positions", buffer}});
  EXPECT_EQ(status_of(too_small), Status::output_too_small);
  EXPECT_EQ(too_small.outputs[0].shape(), (Shape{1, 4}));
}

TEST(Session, NamesWhatIsWrongWithARequest) {
  const Bench bench({.bounds = "x[1..12]"});
  const Tensor one = Tensor::of_numbers(DType::float32, {1}, {1});
  const auto message = [&](const RunRequest& request) { return bench.session->run(request).error.value().message; };
  EXPECT_EQ(message({}), "input \"x\" is missing");
  EXPECT_EQ(message({{{"z", one}}}), "the model has no input \"z\"");
  EXPECT_EQ(message({{{"x", one}, {"x", one}}}), "input \"x\" is given twice");
  EXPECT_EQ(message({{{"x", one}}, {{"z", {}}}}), "the model has no output \"z\"");
  EXPECT_EQ(message({{{"x", Tensor::of_integers(DType::int64, {1}, {1})}}}),
            "input \"x\" has type int64, expected float32");
  EXPECT_EQ(message({{{"x", one.reshaped({1, 1})}}}), "input \"x\" has rank 2, expected 1");
  EXPECT_EQ(bench.run(13).error.value().message, "input \"x\" axis 0 is 13, outside 1..12");
}

TEST(Session, ConcurrentRunsShareWhatTheyLearn) {
  for (const char* bounds : {"", "x[0..12]"}) {
    Bench bench({.bounds = bounds, .out_of_bounds = OutOfBounds::cpu});
    bench.profiles[0].faults = {{Phase::execute, FaultKind::error, 3}, {Phase::execute, FaultKind::dead, 150}};
    std::atomic<int> wrong = 0;
    {
      std::vector<std::jthread> threads;
      for (int thread = 0; thread < 8; ++thread) {
        threads.emplace_back([&, thread] {
          for (int i = 0; i < 60; ++i) {
            const int size = (thread + i) % (bound + 3);
            wrong += is_right(bench.run(size), size) ? 0 : 1;
          }
        });
      }
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(bench.logged(EntryKind::breach), 0);
    // Each step on its device and on the host, and with bounds the whole model on the host.
    EXPECT_EQ(bench.logged(EntryKind::compile), *bounds != 0 ? 5 : 4);
    bench.session.reset();
    EXPECT_EQ(bench.journal.executables_alive, 0);
  }
}

// Scenarios overlap runs by turns, which hides races from a thread sanitizer. Here they run freely.
TEST(Session, ConcurrentRunsSurviveResets) {
  Bench bench({});
  for (int call = 5; call < 200; call += 20)
    bench.profiles[0].faults.push_back({Phase::execute, FaultKind::reset, call});
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 40; ++i) wrong += is_right(bench.run(thread), thread) ? 0 : 1;
      });
    }
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(bench.logged(EntryKind::breach), 0);
  // Both steps, the first on the host too, and the first again after each reset.
  EXPECT_EQ(bench.logged(EntryKind::compile), 3 + std::ssize(bench.profiles[0].faults));
}

}  // namespace
}  // namespace fakenpu
