#include "sim/base/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/explain/reports.h"
#include "analysis/explain/wording.h"
#include "sim/base/enum_names.h"

namespace fakenpu::explainer {
namespace {

constexpr std::size_t line_width = 120;
constexpr std::size_t name_width_max = 32;
constexpr std::size_t steps_shown = 8;
constexpr std::size_t causes_shown = 5;
constexpr std::size_t splits_shown = 3;
constexpr std::size_t fixes_shown = 6;

class TextReport {
 public:
  explicit TextReport(const Explanation& explanation) : it_(explanation) {
    for (const Explanation::Device& device : it_.devices) {
      name_width_ = std::max(name_width_, std::min(device.name.size(), name_width_max));
    }
  }

  std::string write(std::string_view title) && {
    headline(title);
    steps();
    causes();
    splits();
    fixes();
    return std::move(text_);
  }

 private:
  // A line break in a name would forge a line of the report.
  void line(const std::string& line) { text_ += printable(line) + '\n'; }
  void note(const std::string& words) {
    if (!words.empty()) line(words);
  }
  std::string name_of_device(std::size_t device) const { return shortened(it_.devices[device].name, name_width_max); }
  void heading(std::string_view words) { text_ += fmt::format("\n{}\n", words); }
  void rest(std::size_t count, std::size_t shown) {
    if (count > shown) line(fmt::format("  ... and {} more (see --json or --html)", count - shown));
  }

  void headline(std::string_view title) {
    const std::string subject =
        it_.target == "native" ? std::string(title) : fmt::format("{} on {}", title, it_.target);
    if (it_.error) {
      const std::string_view message = it_.error->message;
      const std::size_t end = std::min(message.find('\n'), message.size());
      line(fmt::format("{}: {}: {}", subject, name_of(it_.error->status), message.substr(0, end)));
      if (end < message.size()) text_ += indented(printable_lines(message.substr(end + 1)), 4);
      return note(graph_of(it_));
    }
    line(fmt::format("{}: {}, {} of the nodes offloaded, {} of the work, {} folded", subject,
                     counted(it_.steps.size(), "step"), percent_text(it_.offload_percent()),
                     percent_text(it_.offload_work_percent()), it_.folded.size()));
    for (const Explanation::Device& device : it_.devices) {
      line(fmt::format("  {:<{}}  {} in {}", shortened(device.name, name_width_max), name_width_,
                       counted(device.nodes, "node"), counted(device.steps, "step")));
    }
    note(speed_of(it_.figures));
    note(graph_of(it_));
  }

  void steps() {
    if (it_.steps.empty()) return;
    heading("Steps");
    for (std::size_t i = 0; i < std::min(it_.steps.size(), steps_shown); ++i) {
      const Explanation::Step& step = it_.steps[i];
      const std::string figures =
          fmt::format("  {}  {:<{}}  {:>10}  in {:<9}  out {:<9}  ", i + 1, name_of_device(step.device), name_width_,
                      counted(step.nodes.size(), "node"), to_string(step.bytes_in), to_string(step.bytes_out));
      const std::string contents = contents_of(it_, step) + (step.inside.empty() ? "" : ", in " + step.inside);
      // Only names are shortened, never figures.
      line(figures + shortened(contents, line_width - std::min(figures.size(), line_width - name_width_max)));
    }
    rest(it_.steps.size(), steps_shown);
  }

  void causes() {
    if (it_.causes.empty()) return;
    heading("Refusals, by root cause");
    for (std::size_t i = 0; i < std::min(it_.causes.size(), causes_shown); ++i) {
      const Explanation::Cause& cause = it_.causes[i];
      const std::string example = cause.nodes.empty() ? "" : shortened(it_.nodes[cause.nodes[0]].name, 24);
      line(fmt::format("  {:<{}}  {:>10}  {} ({}{})", name_of_device(cause.device), name_width_,
                       counted(cause.nodes.size(), "node"), shortened(cause.summary, 200), example,
                       cause.nodes.size() > 1 ? ", ..." : ""));
    }
    rest(it_.causes.size(), causes_shown);
  }

  void splits() {
    std::size_t count = 0;
    for (std::size_t i = 0; i < it_.steps.size(); ++i) {
      const Explanation::Step& step = it_.steps[i];
      if (step.split_from == Explanation::none || ++count > splits_shown) continue;
      if (count == 1) heading("What forces each split");
      line(fmt::format("  steps {} and {}: {}", step.split_from + 1, i + 1, split_of(it_, step)));
    }
    rest(count, splits_shown);
  }

  void fixes() {
    if (it_.fixes.empty()) return;
    heading("Fixes, best first, with the steps, the work offloaded and the time that each leaves");
    for (std::size_t i = 0; i < std::min(it_.fixes.size(), fixes_shown); ++i) {
      const Explanation::Fix& fix = it_.fixes[i];
      line(fmt::format("  {:>9}  {:>5}  {:>6}  {:<8}  {}", counted(fix.after.steps, "step"),
                       percent_text(fix.after.work_percent()), time_text(fix.after), standing_of(fix), fix.change));
    }
    rest(it_.fixes.size(), fixes_shown);
    const auto unverified = std::ranges::find(it_.fixes, "not run", standing_of);
    if (unverified != it_.fixes.end()) line("  not run: " + shortened(unverified->check, 300));
  }

  const Explanation& it_;
  std::size_t name_width_ = 0;
  std::string text_;
};

}  // namespace

std::string to_text(const Explanation& explanation, std::string_view title) {
  return TextReport(explanation).write(title);
}

}  // namespace fakenpu::explainer
