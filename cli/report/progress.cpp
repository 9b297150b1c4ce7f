#include "cli/report/progress.h"

#include <unistd.h>

#include <cstdio>

namespace fakenpu {

ProgressLine::ProgressLine() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressLine::show(double seconds, std::string_view text) {
  if (!is_terminal_ || seconds - shown_at_ < 0.1) return;
  shown_at_ = seconds;
  std::fprintf(stderr, "\r%.*s\x1b[K", static_cast<int>(text.size()), text.data());
}

void ProgressLine::clear() {
  if (shown_at_ >= 0) std::fputs("\r\x1b[K", stderr);
  shown_at_ = -1;
}

}  // namespace fakenpu
