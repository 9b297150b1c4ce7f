#pragma once

#include <cstddef>
#include <functional>
#include <optional>

// Threads that overlap for certain, and in the same way every time.
namespace fakenpu::process {

struct Turns {
  std::size_t jobs = 0;
  std::function<void(std::size_t)> run;         // on the job's own thread
  std::function<void(std::size_t)> after_turn;  // on the caller's, while every job stands still
  // For code that may spin while it waits. After a turn this long, all jobs run freely and `after_turn` is not called.
  std::optional<double> turn_seconds_max;
};

// Runs the jobs one at a time, in rotation, until all have ended. A turn lasts until the job calls `end_turn`, or waits
// for a lock. Returns whether a job had a turn while another was under way. Rethrows a job's exception.
bool take_turns(const Turns& turns);

// Returns when it is this thread's turn again. Does nothing on a thread that is no job.
void end_turn();

}  // namespace fakenpu::process
