#include "fuzz/heuristics/external.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "fuzz/heuristics/oracle/random_problem.h"
#include "fuzz/heuristics/protocol.h"
#include "fuzz/targets/native.h"
#include "support/process/dialogue.h"

namespace fakenpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;

const Problem small = random_problem({.nodes = 3}, 1);
const Problem large = random_problem({.nodes = 5000}, 1);

// Answers each problem with one group, whose device is what the shell makes of `number`.
std::string answering(const std::string& number) {
  return R"(while read -r line; do echo "{\"groups\": [{\"device\": )" + number + R"(, \"nodes\": []}]}"; done)";
}

int number_from(const Heuristic& heuristic) { return heuristic(small).groups.at(0).device; }

std::string failure_of(const Heuristic& heuristic, const Problem& problem = small) {
  try {
    heuristic(problem);
  } catch (const HeuristicFailure& failure) {
    return failure.finding.property + ": " + failure.finding.message;
  }
  return "no failure";
}

std::string failure_of_command(const std::string& command) { return failure_of(external_heuristic(command)); }

bool ends_soon(pid_t process) {
  for (int i = 0; i < 2000 && kill(process, 0) == 0; ++i) usleep(5000);
  return kill(process, 0) != 0;
}

TEST(Protocol, WritesEveryKey) {
  const Facts facts{.dtype = DType::float32, .dims = Dims{Dim::fixed(2), {1, 8}, {}}};
  const Problem problem{
      .devices = {{"npu", {0.5, 2, 0.25}}, {"cpu", {1, 0, 0}}},
      .nodes = {{.op = "Relu", .name = "a\"\n\xff", .devices = {0, 1}, .inputs = {0}, .outputs = {1}, .elements = 4}},
      .values = {{"x", &facts, 16}, {"y", nullptr, 1e30, 0, true}},
      .has_host_cpu = true};
  const std::string line = write_problem(problem);
  EXPECT_EQ(line.find('\n'), line.size() - 1);
  EXPECT_EQ(nlohmann::json::parse(line), nlohmann::json::parse(R"({
    "devices": ["npu", "cpu"],
    "nodes": [{"op": "Relu", "preds": [], "devices": [0, 1], "name": "a\"\n\ufffd", "inputs": [0], "outputs": [1],
               "elements": 4, "work": 4, "weight_bytes": 0}],
    "values": [
      {"name": "x", "dtype": "float32", "shape": [2, [1, 8], [0, null]], "bytes": 16, "producer": null, "is_output": false},
      {"name": "y", "dtype": "undefined", "shape": null, "bytes": 1e30, "producer": 0, "is_output": true}],
    "costs": [{"compute": 0.5, "launch": 2, "per_byte": 0.25}, {"compute": 1, "launch": 0, "per_byte": 0}],
    "host_cpu": true, "control": null})"));
}

TEST(Protocol, ReadsAReply) {
  EXPECT_EQ(read_reply(R"({"groups": [{"device": 1, "nodes": [2, -1]}], "offloads_all": true, "other": 0})"
                       "\r"),
            Grouping({{1, {2, -1}}}, true));
}

TEST(Protocol, RefusesRepliesOfAnotherForm) {
  for (const std::string& reply : std::vector<std::string>{
           "", "[]", "null", R"({"group": []})", R"({"groups": {}})", R"({"groups": [3]})",
           R"({"groups": [{"device": "npu", "nodes": []}]})", R"({"groups": [{"device": 0}]})",
           R"({"groups": [{"device": 0, "nodes": [0.5]}]})", R"({"groups": [{"device": 0, "nodes": [4294967296]}]})",
           R"({"groups": [], "offloads_all": 1})", std::string(100'000, '[') + std::string(100'000, ']')}) {
    EXPECT_FALSE(read_reply(reply)) << reply.substr(0, 80);
  }
}

TEST(External, StartsOncePerProcess) {
  const Heuristic heuristic = external_heuristic(answering("$$"));
  const int shell = number_from(heuristic);
  const pid_t worker = fork();
  if (worker == 0) _exit(number_from(heuristic) != shell ? 0 : 1);
  int status = -1;
  waitpid(worker, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(number_from(heuristic), shell);
}

TEST(External, StartsAgainAfterAFailure) {
  const Heuristic heuristic = external_heuristic(R"(read -r line; echo '{"groups": []}'; read -r line; exit 3)");
  EXPECT_EQ(failure_of(heuristic), "no failure");
  EXPECT_THAT(failure_of(heuristic), AllOf(HasSubstr("no-crash"), HasSubstr("exited with status 3")));
  EXPECT_EQ(failure_of(heuristic), "no failure");
}

TEST(External, ShowsHowItFailed) {
  EXPECT_THAT(failure_of_command("echo why >&2; kill -SEGV $$"),
              AllOf(HasSubstr("no-crash"), HasSubstr("SIGSEGV"), HasSubstr("why")));
  EXPECT_THAT(failure_of_command("sleep 100 & exit 0"), HasSubstr("exited with status 0"));
  EXPECT_THAT(failure_of_command("exec >&-; sleep 100"), HasSubstr("closed its output"));
  EXPECT_THAT(failure_of_command("echo why >&2; echo Loading; sleep 100"),
              AllOf(HasSubstr("valid-plan"), HasSubstr("not valid JSON: Loading"), HasSubstr("why")));
  EXPECT_THAT(failure_of_command("echo why >&2; cat /dev/zero"), AllOf(HasSubstr("wrote more than"), HasSubstr("why")));
  EXPECT_THAT(failure_of_command(R"(yes '{"groups": []}')"), HasSubstr("more than one line"));
  EXPECT_THAT(failure_of(external_heuristic("sleep 100", 0.05)), HasSubstr("no-hang"));
}

TEST(External, NeverDeadlocksOnALargeProblem) {
  const std::string noisy = R"(head -c 500000 /dev/zero >&2; head -n 1 >/dev/null; echo; echo '{"groups": []}')";
  EXPECT_EQ(failure_of(external_heuristic(noisy), large), "no failure");
  EXPECT_THAT(failure_of(external_heuristic("cat"), large), HasSubstr("\"groups\""));
  EXPECT_THAT(failure_of(external_heuristic("exit 1"), large), HasSubstr("no-crash"));
  EXPECT_THAT(failure_of(external_heuristic("sleep 100", 0.05), large), HasSubstr("no-hang"));
}

TEST(External, TakesItsChildrenWithIt) {
  const int sleeper = number_from(external_heuristic("setsid sleep 100 & " + answering("$!") + "; wait"));
  EXPECT_NE(kill(sleeper, 0), 0);
}

TEST(External, DoesNotOutliveAKilledParent) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  int sleeper = 0;
  const pid_t parent = fork();
  if (parent == 0) {
    const Heuristic heuristic = external_heuristic("sleep 100 & " + answering("$!") + "; wait");
    sleeper = number_from(heuristic);
    std::ignore = write(ends[1], &sleeper, sizeof sleeper);
    raise(SIGKILL);
  }
  close(ends[1]);
  ASSERT_EQ(read(ends[0], &sleeper, sizeof sleeper), sizeof sleeper);
  close(ends[0]);
  waitpid(parent, nullptr, 0);
  EXPECT_TRUE(ends_soon(sleeper));
}

TEST(External, ACommandThatCannotStartIsBadUsage) {
  const auto objection = [](const char* command) { return process::check_command(command).error_or(Error{}).message; };
  EXPECT_THAT(objection("no-such-program x"), HasSubstr("no-such-program is not on PATH"));
  EXPECT_THAT(objection("'./no such' x"), HasSubstr("does not exist"));
  EXPECT_THAT(objection("./CMakeLists.txt"), HasSubstr("is not executable"));
  EXPECT_THAT(objection("cat 'x"), HasSubstr("cannot parse"));
  for (const char* fine : {"false", "exit 3", "A=b cat", "\"/bin/sh\" x", "while :; do :; done", "f () { cat; }; f"}) {
    EXPECT_EQ(objection(fine), "") << fine;
  }
}

}  // namespace
}  // namespace fakenpu
