#include "support/process/turns.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>
#include <exception>
#include <thread>

#include "support/process/clock.h"

// A job that waits for a lock would wake as soon as that is released, and race with the job whose turn it is. So a
// signal makes it wait for its turn first. It then finds the lock free, or waits for it anew.
namespace fakenpu::process {
namespace {

constexpr int turn_signal = SIGURG;  // ignored by default, and hardly used

// POSIX's, since a signal handler uses it.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { sem_destroy(&semaphore_); }

  void post() { sem_post(&semaphore_); }
  void wait() {
    while (sem_wait(&semaphore_) != 0) continue;
  }
  bool wait_for(long nanoseconds) {
    constexpr long second = 1'000'000'000;
    timespec until{};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + nanoseconds) / second;
    until.tv_nsec = (until.tv_nsec + nanoseconds) % second;
    return sem_timedwait(&semaphore_, &until) == 0;
  }

 private:
  sem_t semaphore_{};
};

struct TurnTaker {
  Semaphore turn_begins;
  Semaphore turn_ends;
  std::atomic<bool> has_turn = false;
  std::atomic<bool> runs_freely = false;
  std::atomic<bool> has_ended = false;
  std::atomic<pid_t> thread_id = 0;
  int turns_ended = 0;
  std::exception_ptr exception;
  std::jthread thread;

  void await_turn() {
    turn_begins.wait();
    has_turn = true;
  }
};

thread_local TurnTaker* this_taker = nullptr;

void hand_over_turn() {
  TurnTaker* taker = this_taker;
  if (taker == nullptr || taker->runs_freely || !taker->has_turn.exchange(false)) return;
  taker->turn_ends.post();
  taker->await_turn();
}

void handle_turn_signal(int /*signal*/) {
  const int interrupted_errno = errno;
  hand_over_turn();
  errno = interrupted_errno;
}

void install_turn_handler() {
  struct sigaction action{};
  action.sa_handler = handle_turn_signal;
  action.sa_flags = SA_RESTART;
  sigaction(turn_signal, &action, nullptr);
}

// It allocates nothing, since a job may stand still inside the allocator. Empty if the file cannot be read.
std::array<char, 128> read_of_thread(pid_t thread, const char* name) {
  std::array<char, 64> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/self/task/{}/{}", thread, name);
  std::array<char, 128> text{};
  if (const int file = open(path.data(), O_RDONLY | O_CLOEXEC); file >= 0) {
    if (read(file, text.data(), text.size() - 1) < 0) text[0] = 0;
    close(file);
  }
  return text;
}

bool waits_for_lock(pid_t thread) {
  if (const auto call = read_of_thread(thread, "syscall"); call[0] != 0)
    return call[0] != 'r' && std::strtol(call.data(), nullptr, 10) == SYS_futex;
  // Some sandboxes show only that a thread sleeps.
  const auto stat = read_of_thread(thread, "stat");
  return std::strstr(stat.data(), ") S ") != nullptr;
}

void start_job(TurnTaker& taker, const Turns& turns, std::size_t job) {
  taker.thread = std::jthread([&taker, &turns, job] {
    this_taker = &taker;
    taker.thread_id = static_cast<pid_t>(syscall(SYS_gettid));
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, turn_signal);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    taker.has_turn = true;
    try {
      turns.run(job);
    } catch (...) {
      taker.exception = std::current_exception();
    }
    taker.has_turn = false;
    taker.has_ended = true;
    taker.turn_ends.post();
  });
}

// False if the turn takes too long.
bool await_end_of_turn(TurnTaker& taker, std::optional<double> seconds_max) {
  const double start = seconds_now();
  for (long wait = 50'000; !taker.turn_ends.wait_for(wait); wait = std::min(2 * wait, 2'000'000L)) {
    if (taker.has_turn && waits_for_lock(taker.thread_id)) {
      pthread_kill(taker.thread.native_handle(), turn_signal);
    } else if (seconds_max && seconds_now() - start > *seconds_max) {
      return false;
    }
  }
  return true;
}

// A deque, since threads point at its items. Destroying it lets every job run to its end.
struct TurnTakers : std::deque<TurnTaker> {
  using deque::deque;
  ~TurnTakers() { finish(); }

  void finish() {
    for (TurnTaker& taker : *this) {
      taker.runs_freely = true;
      taker.turn_begins.post();
    }
    for (TurnTaker& taker : *this) {
      if (taker.thread.joinable()) taker.thread.join();
    }
  }
};

bool rotate(const Turns& turns, TurnTakers& takers) {
  bool overlapped = false;
  std::size_t under_way = 0;
  for (std::size_t turn = 0; turn < turns.jobs || under_way > 0; ++turn) {
    const std::size_t job = turn % turns.jobs;
    TurnTaker& taker = takers[job];
    if (taker.has_ended) continue;
    if (turn < turns.jobs) {
      overlapped |= under_way++ > 0;
      start_job(taker, turns, job);
    } else {
      taker.turn_begins.post();
    }
    if (!await_end_of_turn(taker, turns.turn_seconds_max)) {
      for (std::size_t later = turn + 1; later < turns.jobs; ++later) start_job(takers[later], turns, later);
      return true;
    }
    turns.after_turn(job);
    under_way -= taker.has_ended ? 1 : 0;
  }
  return overlapped;
}

}  // namespace

bool take_turns(const Turns& turns) {
  install_turn_handler();
  TurnTakers takers(turns.jobs);
  const bool overlapped = rotate(turns, takers);
  takers.finish();
  for (const TurnTaker& taker : takers) {
    if (taker.exception) std::rethrow_exception(taker.exception);
  }
  return overlapped;
}

void end_turn() {
  // A change of turn is slow. A job that asks for this many, such as a long Loop, then only gives way at a lock.
  constexpr int turns_max = 1000;
  if (this_taker != nullptr && this_taker->turns_ended < turns_max) {
    ++this_taker->turns_ended;
    hand_over_turn();
  }
}

}  // namespace fakenpu::process
