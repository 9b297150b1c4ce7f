#include "support/process/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>
#include <vector>

#include "sim/base/socket.h"
#include "support/process/shared_memory.h"

namespace fakenpu::process {

// What a worker tells its parent through shared memory.
struct SharedState {
  std::atomic<std::uint64_t> cases_begun;
  std::atomic<bool> in_case;
  std::atomic<bool> has_returned;
  std::atomic<double> seconds;
  std::atomic<double> free_seconds;
  std::atomic<std::uint64_t> bytes;
};

namespace {

constexpr std::size_t printed_bytes_kept = 1500;

thread_local std::vector<Worker*> all_workers;

SharedState* own_state = nullptr;  // if this process is a worker

int or_throw(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  return result;
}

void close_once(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

// Appends up to 4 MB of what can be read without waiting. Closes the descriptor at the end of the stream.
void read_into(int& descriptor, std::string& bytes) {
  char block[1 << 16];
  pollfd request{.fd = descriptor, .events = POLLIN};
  for (int i = 0; i < 64 && descriptor >= 0 && poll(&request, 1, 0) > 0; ++i) {
    const ssize_t count = read(descriptor, block, sizeof block);
    if (count > 0) bytes.append(block, static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EINTR)) close_once(descriptor);
  }
}

// Even if the parent gets SIGKILL, the kernel sends this process a signal, and it takes its children along.
void end_with(int parent) {
  setpgid(0, 0);
  const int number = SIGRTMIN + 4;
  std::signal(number, [](int) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, number);
  if (getppid() != parent) _exit(0);
}

// Thousands of crashes must not fill the disk, and a machine out of memory must lose a worker first.
void limit_crash_damage() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  if (std::FILE* score = std::fopen("/proc/self/oom_score_adj", "we")) {
    std::fputs("1000", score);
    std::fclose(score);
  }
}

// An exception must not unwind into the copy of the parent's stack.
[[noreturn]] void run_body(const std::function<void(Link&)>& body, int socket, SharedState& state) noexcept {
  own_state = &state;
  Link link(socket, state);
  body(link);
  state.has_returned = true;
  // A full exit, so that coverage and profile data are written.
  link.begin_case({.seconds = 1, .bytes = UINT64_MAX});
  std::exit(0);
}

}  // namespace

void Link::begin_case(const Limits& limits) {
  constexpr auto relaxed = std::memory_order_relaxed;
  state_.seconds.store(limits.seconds, relaxed);
  state_.free_seconds.store(limits.free_seconds, relaxed);
  state_.bytes.store(limits.bytes, relaxed);
  state_.cases_begun.store(state_.cases_begun.load(relaxed) + 1, relaxed);
  state_.in_case.store(true, std::memory_order_release);
}

void Link::end_case() { state_.in_case.store(false, std::memory_order_relaxed); }

void extend_case(double seconds) {
  if (own_state != nullptr) own_state->seconds += seconds;
}

void Link::send(std::string_view message) const { send_message(socket_, message); }

std::string Link::receive() const {
  std::optional<std::string> message = receive_message(socket_);
  if (!message) kill(0, SIGKILL);  // the parent has gone
  return std::move(message).value();
}

Worker::Worker(const std::function<void(Link&)>& body, bool echo)
    : state_(make_process_shared<SharedState>()), echo_(echo) {
  int sockets[2];
  int printed[2];
  or_throw(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets));
  or_throw(pipe2(printed, O_CLOEXEC));
  std::fflush(nullptr);
  const int parent = getpid();
  pid_ = or_throw(fork());
  if (pid_ == 0) {
    all_workers.clear();
    end_with(parent);
    limit_crash_damage();
    close(sockets[0]);
    close(printed[0]);
    dup2(printed[1], STDOUT_FILENO);
    dup2(printed[1], STDERR_FILENO);
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    run_body(body, sockets[1], *state_);
  }
  setpgid(pid_, pid_);  // here too, so that the group exists whichever of us runs first
  close(sockets[1]);
  close(printed[1]);
  socket_ = sockets[0];
  printed_pipe_ = printed[0];
  all_workers.push_back(this);
}

Worker::~Worker() {
  std::erase(all_workers, this);
  if (!has_ended_) end_group();
  close_once(socket_);
  close_once(printed_pipe_);
}

void Worker::send(std::string_view message) {
  printed_.clear();
  send_message(socket_, message);
}

std::optional<std::string> Worker::next_message() {
  const std::string_view unread = std::string_view(inbox_).substr(inbox_read_);
  MessageSize size = 0;
  if (unread.size() >= sizeof size) std::memcpy(&size, unread.data(), sizeof size);
  if (unread.size() < sizeof size || unread.size() - sizeof size < size) {
    inbox_.erase(0, std::exchange(inbox_read_, 0));
    return std::nullopt;
  }
  inbox_read_ += sizeof size + size;
  return std::string(unread.substr(sizeof size, size));
}

double Worker::cpu_seconds() const {
  clockid_t clock = 0;
  return !has_ended_ && clock_getcpuclockid(pid_, &clock) == 0 ? read_clock(clock) : 0;
}

double Worker::case_seconds() const {
  return watchdog_ && watched_case_ == state_->cases_begun ? watchdog_->seconds() : 0;
}

void Worker::read_available() {
  read_into(socket_, inbox_);
  const std::size_t known = printed_.size();
  read_into(printed_pipe_, printed_);
  if (echo_) std::fwrite(printed_.data() + known, 1, printed_.size() - known, stderr);
  if (printed_.size() > printed_bytes_kept) printed_.erase(0, printed_.size() - printed_bytes_kept);
}

Limits Worker::limits() const {
  return {std::min<double>(state_->seconds, seconds_max_), state_->free_seconds, state_->bytes};
}

std::optional<Ending> Worker::watch(bool memory_only) {
  if (!state_->in_case) return std::nullopt;
  const std::uint64_t current = state_->cases_begun;
  if (std::exchange(watched_case_, current) != current) watchdog_.emplace(pid_);
  std::optional<Ending> ending;
  if (!memory_only) ending = watchdog_->look(limits());
  if (memory_only && watchdog_->is_out_of_memory(state_->bytes)) ending = Ending::out_of_memory;
  return state_->in_case && state_->cases_begun == current ? ending : std::nullopt;
}

// The leader is reaped last: until then no other process can take the group's number.
int Worker::end_group() {
  kill(-pid_, SIGKILL);
  int status = 0;
  waitpid(pid_, &status, 0);
  has_ended_ = true;
  return status;
}

void Worker::update() {
  if (has_ended_) return;
  read_available();
  siginfo_t exited{};
  const bool is_gone = waitid(P_PID, pid_, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid != 0;
  const std::optional<Ending> past_limit = is_gone ? std::nullopt : watch(false);
  if (is_gone || past_limit) finish(past_limit);
}

// Its output is not being read, so it may be blocked through no fault of its own, and its time does not count.
void Worker::guard_memory() {
  if (has_ended_) return;
  if (const std::optional<Ending> past_limit = watch(true)) finish(past_limit);
}

void Worker::finish(std::optional<Ending> past_limit) {
  const int status = end_group();
  read_available();
  if (state_->has_returned) return;
  printed_.erase(printed_.find_last_not_of("\n ") + 1);
  failure_ = Failure{past_limit.value_or(WIFEXITED(status) ? Ending::exit : Ending::signal),
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), limits(), printed_};
}

void wait_for_any(std::span<Worker* const> workers) {
  int milliseconds = 30;
  for (const Worker* worker : all_workers) {
    if (worker->has_ended_ || !worker->watchdog_ || worker->watched_case_ != worker->state_->cases_begun) continue;
    milliseconds = std::min(milliseconds, 1 + static_cast<int>(1000 * worker->watchdog_->seconds_to_next_look()));
  }
  std::vector<pollfd> requests;
  for (const Worker* worker : workers) {
    if (worker->has_ended_) continue;
    if (worker->socket_ < 0) milliseconds = 1;  // it is exiting
    requests.push_back({.fd = worker->socket_, .events = POLLIN});
    requests.push_back({.fd = worker->printed_pipe_, .events = POLLIN});
  }
  if (!requests.empty()) poll(requests.data(), requests.size(), milliseconds);
  for (Worker* worker : workers) worker->update();
  for (Worker* other : all_workers) {
    if (!std::ranges::contains(workers, other)) other->guard_memory();
  }
}

}  // namespace fakenpu::process
