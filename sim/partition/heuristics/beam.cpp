#include "sim/partition/heuristics/beam.h"

#include <algorithm>
#include <cstdint>
#include <tuple>

namespace fakenpu {
namespace {

constexpr std::size_t width_max = 16;
constexpr std::size_t node_visits_max = 4'000'000;

class NodeSet {
 public:
  explicit NodeSet(std::size_t nodes) : words_((nodes + 63) / 64) {}

  bool has(int node) const { return (words_[node / 64] >> (node % 64) & 1) != 0; }
  void add(int node) { words_[node / 64] |= std::uint64_t{1} << (node % 64); }
  bool includes(const NodeSet& other) const {
    return std::ranges::equal(words_, other.words_, [](std::uint64_t a, std::uint64_t b) { return (b & ~a) == 0; });
  }

 private:
  SmallVector<std::uint64_t, 2> words_;
};

// The last step of a sequence, linked to the one before it.
struct Move {
  int device = 0;
  int previous = -1;
};

struct State {
  NodeSet done;
  Move last{-1, -1};
  int last_index = -1;  // where `last` is kept, once the state has survived its round
  int accelerator_steps = 0;
  int steps_left = 0;          // at least
  std::int64_t work_left = 0;  // weighs each node by what is ahead of it

  auto rank() const { return std::tuple(steps_left, work_left, accelerator_steps, last.previous, last.device); }
  bool dominates(const State& other) const {
    return accelerator_steps <= other.accelerator_steps && done.includes(other.done);
  }
};

class Beam {
 public:
  Beam(const Problem& problem, const Placement& placement, const std::vector<int>& ahead)
      : problem_(problem), placement_(placement), ahead_(ahead), nodes_of_(problem.devices.size()) {
    for (int node = 0; node < std::ssize(placement); ++node) nodes_of_[placement[node]].push_back(node);
  }

  std::optional<Schedule> search(std::size_t width, StepCount to_beat) {
    std::vector<State> beam{{NodeSet(placement_.size())}};
    drain(problem_.control, beam[0].done);
    std::vector<State> next;
    for (int steps = 1; !beam.empty(); ++steps) {
      next.clear();
      for (const State& state : beam) expand(state, next);
      std::erase_if(next, [&](const State& state) {
        return StepCount{steps + state.steps_left, state.accelerator_steps} >= to_beat;
      });
      keep_best(next, width, beam);
      if (!beam.empty() && beam[0].steps_left == 0) return replay(beam[0].last_index);
    }
    return std::nullopt;
  }

 private:
  // Nodes are in topological order, so one pass finds those that become ready on the way.
  template <class Visit>
  bool drain(int device, NodeSet& done, Visit visit) const {
    if (device < 0) return false;
    bool took_any = false;
    for (const int node : nodes_of_[device]) {
      if (done.has(node)) continue;
      if (!std::ranges::all_of(problem_.nodes[node].preds, [&](int pred) { return done.has(pred); })) continue;
      done.add(node);
      visit(node);
      took_any = true;
    }
    return took_any;
  }
  bool drain(int device, NodeSet& done) const {
    return drain(device, done, [](int) {});
  }

  void expand(const State& from, std::vector<State>& next) const {
    for (int device = 0; device < std::ssize(nodes_of_); ++device) {
      State state{from.done, {device, from.last_index}};
      if (!drain(device, state.done)) continue;
      drain(problem_.control, state.done);
      state.accelerator_steps = from.accelerator_steps + (device == host_position(problem_) ? 0 : 1);
      for (int node = 0; node < std::ssize(ahead_); ++node) {
        const int ahead = state.done.has(node) ? 0 : ahead_[node];
        state.steps_left = std::max(state.steps_left, ahead);
        state.work_left += ahead;
      }
      next.push_back(std::move(state));
    }
  }

  void keep_best(std::vector<State>& candidates, std::size_t width, std::vector<State>& kept) {
    std::ranges::sort(candidates, {}, &State::rank);
    kept.clear();
    for (State& state : candidates) {
      if (kept.size() == width) return;
      if (std::ranges::any_of(kept, [&](const State& better) { return better.dominates(state); })) continue;
      state.last_index = static_cast<int>(moves_.size());
      moves_.push_back(state.last);
      kept.push_back(std::move(state));
    }
  }

  Schedule replay(int last_move) const {
    std::vector<int> devices;
    for (int move = last_move; move >= 0; move = moves_[move].previous) devices.push_back(moves_[move].device);

    Schedule schedule{.group_of = std::vector<int>(placement_.size())};
    NodeSet done(placement_.size());
    const auto add_group = [&](int device) {
      const auto join = [&](int node) { schedule.group_of[node] = static_cast<int>(schedule.devices.size()); };
      if (drain(device, done, join)) schedule.devices.push_back(device);
    };
    add_group(problem_.control);
    for (; !devices.empty(); devices.pop_back()) {
      add_group(devices.back());
      add_group(problem_.control);
    }
    return schedule;
  }

  const Problem& problem_;
  const Placement& placement_;
  const std::vector<int>& ahead_;
  std::vector<Problem::Positions> nodes_of_;
  std::vector<Move> moves_;
};

}  // namespace

std::optional<Schedule> search_schedule(const Problem& problem, const Placement& placement,
                                        const std::vector<int>& ahead, StepCount to_beat) {
  const std::size_t visits_per_lane = placement.size() * problem.devices.size() * to_beat.total;
  const std::size_t width = std::min(width_max, node_visits_max / visits_per_lane);
  if (width < 2) return std::nullopt;
  return Beam(problem, placement, ahead).search(width, to_beat);
}

}  // namespace fakenpu
