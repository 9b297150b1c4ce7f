#pragma once

#include <string_view>

namespace fakenpu {

// One line on standard error that is drawn over again. It shows only on a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // `seconds` is any steady time; the line changes ten times a second at most.
  void show(double seconds, std::string_view text);
  void clear();

 private:
  bool is_terminal_;
  double shown_at_ = -1;
};

}  // namespace fakenpu
