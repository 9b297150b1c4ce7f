#include "support/process/subprocess.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "support/process/clock.h"

namespace fakenpu::process {
namespace {

constexpr std::size_t error_bytes_kept = 2000;
constexpr double seconds_to_finish = 0.25;
constexpr int stopped_by_us = 128 + SIGSTOP;  // no process ends of that signal
constexpr std::string_view blank = " \t\r\n";

int milliseconds_until(double deadline) {
  return static_cast<int>(std::clamp(1e3 * (deadline - seconds_now()) + 1, 0.0, 1e9));
}

void close_end(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

// Appends what has arrived, and closes the descriptor at the end of the stream. False if nothing had.
bool read_some(int& descriptor, std::string& text) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  if (count == 0) close_end(descriptor);
  if (count > 0) text.append(buffer.data(), count);
  return count > 0;
}

// Orphans come to a subreaper, so killing its children until none is left kills all its descendants.
void kill_descendants() {
  do {
    std::FILE* children = std::fopen("/proc/thread-self/children", "r");
    if (children == nullptr) return;
    for (pid_t child = 0; std::fscanf(children, "%d", &child) == 1;) kill(child, SIGKILL);
    std::fclose(children);
  } while (wait(nullptr) > 0);
}

// The supervisor is the shell's parent. Once the shell ends, we die, or we send SIGUSR1, it kills all its descendants
// and exits with the shell's status, or 128 plus its signal.
[[noreturn]] void supervise(pid_t owner, const std::array<int, 3>& streams, const char* command, const char* argument) {
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  const pid_t shell = fork();
  if (shell == 0) {
    std::array<int, 3> copies{};  // in case one of ours is 0, 1 or 2 already
    std::ranges::transform(streams, copies.begin(), [](int stream) { return fcntl(stream, F_DUPFD, 3); });
    for (int i = 0; i < 3; ++i) dup2(copies[i], i);
    closefrom(3);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execl("/bin/sh", "sh", "-c", "--", command, "sh", *argument != 0 ? argument : nullptr, nullptr);
    _exit(127);
  }
  closefrom(0);

  sigset_t all;
  sigfillset(&all);
  int code = stopped_by_us;
  for (int signal = 0; shell > 0 && signal != SIGUSR1 && getppid() == owner;) {
    signal = sigwaitinfo(&all, nullptr);
    int status = 0;
    pid_t ended = 0;
    while (ended != shell && (ended = waitpid(-1, &status, WNOHANG)) > 0) continue;
    if (ended != shell) continue;
    code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    break;
  }
  kill_descendants();
  _exit(code);
}

}  // namespace

Subprocess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  read_end = ends[0];
  write_end = ends[1];
}

Subprocess::Pipe::~Pipe() {
  close_end(read_end);
  close_end(write_end);
}

Subprocess::Subprocess(const std::string& command, const std::string& argument) : owner_(getpid()) {
  // The supervisor waits for its signals, and must not die of one that comes before it is ready.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  supervisor_ = fork();
  if (supervisor_ == 0) {
    supervise(owner_, {input_.read_end, output_.write_end, error_pipe_.write_end}, command.c_str(), argument.c_str());
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (supervisor_ < 0) throw std::system_error(errno, std::generic_category(), "fork");

  // Our copy of the input's read end stays open, so that writing to a dead command raises no SIGPIPE.
  close_end(output_.write_end);
  close_end(error_pipe_.write_end);
  for (const int ours : {input_.write_end, output_.read_end, error_pipe_.read_end}) fcntl(ours, F_SETFL, O_NONBLOCK);
}

Subprocess::~Subprocess() {
  if (!is_inherited()) stop();
}

bool Subprocess::is_inherited() const { return getpid() != owner_; }

void Subprocess::read_errors() {
  read_some(error_pipe_.read_end, errors_);
  if (errors_.size() > error_bytes_kept) errors_.erase(0, errors_.size() - error_bytes_kept);
}

Exchange Subprocess::exchange(std::string_view request, std::size_t bytes_max, std::optional<double> seconds,
                              Banner banner) {
  const double deadline = seconds_now() + seconds.value_or(1e12);
  std::string text;
  std::size_t start = std::string::npos;  // of the line
  std::size_t end = std::string::npos;
  while (end == std::string::npos || !request.empty()) {
    if (output_.read_end < 0) return {Outcome::ended, std::move(text)};
    if (text.size() > bytes_max) return {Outcome::too_long, std::move(text)};
    if (seconds_now() >= deadline) return {Outcome::timeout, std::move(text)};
    const ssize_t written = request.empty() ? 0 : write(input_.write_end, request.data(), request.size());
    if (written > 0) request.remove_prefix(written);

    const bool is_complete = end != std::string::npos && request.empty();
    std::array<pollfd, 3> streams{{{output_.read_end, POLLIN, 0},
                                   {error_pipe_.read_end, POLLIN, 0},
                                   {request.empty() ? -1 : input_.write_end, POLLOUT, 0}}};
    poll(streams.data(), streams.size(), is_complete ? 0 : milliseconds_until(deadline));
    if (streams[1].revents != 0) read_errors();
    const std::size_t seen = text.size();
    if (streams[0].revents == 0 || !read_some(output_.read_end, text)) continue;
    if (start == std::string::npos) start = text.find_first_not_of(blank, seen);
    if (end == std::string::npos) end = text.find('\n', std::max(start, seen));
    while (banner == Banner::skipped && end != std::string::npos && text[start] != '{') {
      start = text.find_first_not_of(blank, end);
      end = text.find('\n', start);
    }
  }
  const bool is_alone = text.find_first_not_of(blank, end) == std::string::npos;
  return {is_alone ? Outcome::answered : Outcome::extra_output, text.substr(start, end - start)};
}

void Subprocess::stop() {
  if (supervisor_ < 0) return;
  close_end(input_.write_end);
  for (const double deadline = seconds_now() + seconds_to_finish;
       error_pipe_.read_end >= 0 && seconds_now() < deadline;) {
    pollfd stream{error_pipe_.read_end, POLLIN, 0};
    if (poll(&stream, 1, milliseconds_until(deadline)) > 0) read_errors();
  }
  // A process closes its streams a moment before it can be waited for, and its status is worth that moment.
  for (const double deadline = seconds_now() + seconds_to_finish; error_pipe_.read_end < 0 && seconds_now() < deadline;
       usleep(200)) {
    if (waitpid(supervisor_, &status_, WNOHANG) == 0) continue;
    supervisor_ = -1;
    return;
  }
  kill(supervisor_, SIGUSR1);
  while (waitpid(supervisor_, &status_, 0) < 0 && errno == EINTR) continue;
  supervisor_ = -1;
}

std::string Subprocess::describe_end() {
  stop();
  const int code = WIFEXITED(status_) ? WEXITSTATUS(status_) : 128 + WTERMSIG(status_);
  if (code == stopped_by_us) return "closed its output";
  const char* signal = code > 128 ? sigabbrev_np(code - 128) : nullptr;
  return signal != nullptr ? fmt::format("died of SIG{}", signal) : fmt::format("exited with status {}", code);
}

}  // namespace fakenpu::process
