#pragma once

#include <limits>

namespace fakenpu {

inline constexpr double never = std::numeric_limits<double>::infinity();

// In seconds; `clock` is as for clock_gettime.
double read_clock(int clock);

// A steady clock that all processes of the machine share. Deadlines are readings of it.
double seconds_now();

// From now on Ctrl-C, SIGTERM and SIGHUP only make `interrupted` true, so that a command can keep what it has.
void catch_interrupts();
bool interrupted();

// True after the deadline or an interrupt.
inline bool is_over(double deadline) { return interrupted() || seconds_now() >= deadline; }

}  // namespace fakenpu
