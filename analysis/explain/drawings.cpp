#include "analysis/explain/drawings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/explain/wording.h"
#include "sim/base/enum_names.h"
#include "support/text/escape.h"

namespace fakenpu::explainer {
namespace {

constexpr double page_width = 1000;
constexpr double lane_label_width = 104;
constexpr std::size_t steps_drawn_max = 240;
constexpr double step_gap_min = 9;
constexpr double letter_width = 6.2;
constexpr std::size_t nodes_drawn_max = 40;
constexpr std::size_t events_drawn_max = 1000;

struct Box {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;

  double right() const { return x + width; }
  double bottom() const { return y + height; }
  double middle_x() const { return x + width / 2; }
  double middle_y() const { return y + height / 2; }
};

double real(std::size_t count) { return static_cast<double>(count); }

std::string svg(double width, double height, std::string_view contents) {
  return fmt::format(R"(<div class="drawing"><svg width="{:.0f}" height="{:.0f}" role="img">{}</svg></div>)", width,
                     height, contents);
}

std::string tooltip(std::string_view words) { return fmt::format("<title>{}</title>", escape_markup(words)); }

std::string rectangle(const Box& box, std::string_view fill, std::string_view stroke, double radius) {
  return fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="{}" fill="{}" stroke="{}"/>)",
                     box.x, box.y, box.width, box.height, radius, fill, stroke);
}

std::string text(double x, double y, std::string_view style, std::string_view words) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style, escape_markup(words));
}

std::string linked(std::size_t step, const std::string& contents) {
  return step == Explanation::none ? "<g>" + contents + "</g>"
                                   : fmt::format("<a href=\"#step-{}\">{}</a>", step + 1, contents);
}

std::string lanes(const Explanation& explanation, double width, double lane_height) {
  std::string drawn;
  for (std::size_t i = 0; i < explanation.devices.size(); ++i) {
    const Box lane{0, real(i) * lane_height + 2, width, lane_height - 4};
    drawn += rectangle(lane, "#f6f8fb", "none", 6);
    drawn += rectangle({0, lane.y, 4, lane.height}, colour_of(explanation, i).strong, "none", 2);
    drawn += text(12, lane.middle_y() + 4, "lane", shortened(explanation.devices[i].name, 12));
  }
  return drawn;
}

// In an arch over the steps of one lane, or else along its lane and across just before its end.
std::string boundary_curve(const Box& from, const Box& to, bool adjacent) {
  if (from.y == to.y && !adjacent) {
    return fmt::format("M{0:.1f} {1:.1f}C{0:.1f} {3:.1f} {2:.1f} {3:.1f} {2:.1f} {1:.1f}", from.right() - 5, from.y,
                       to.x + 5, from.y - 11);
  }
  const double turn = std::max(from.right(), to.x - 28);
  return fmt::format("M{0:.1f} {1:.1f}H{4:.1f}C{5:.1f} {1:.1f} {5:.1f} {3:.1f} {2:.1f} {3:.1f}", from.right(),
                     from.middle_y(), to.x, to.middle_y(), turn, (turn + to.x) / 2);
}

bool is_on_cpu(const Explanation& explanation, std::size_t step) {
  return !explanation.devices[explanation.steps[step].device].accelerates;
}

// The operators of a step on the CPU are what a reader is looking for, so it has room for them.
double least_width(const Explanation& explanation, std::size_t step) {
  if (!is_on_cpu(explanation, step)) return 23;
  return std::clamp(letter_width * real(operators_of(explanation, explanation.steps[step]).size()) + 10, 60.0, 180.0);
}

std::string draw_step(const Explanation& explanation, std::size_t position, const Box& box) {
  const Explanation::Step& step = explanation.steps[position];
  const Colour colour = colour_of(explanation, step.device);
  std::string words = counted(step.nodes.size(), "node");
  std::string drawn = tooltip(fmt::format("step {}, {}: {}", position + 1, words, contents_of(explanation, step))) +
                      rectangle(box, colour.light, colour.strong, 5);
  if (is_on_cpu(explanation, position)) {
    words = operators_of(explanation, step);
    const auto room = static_cast<std::size_t>((box.width - 8) / letter_width);
    const std::size_t last_fitting = words.rfind(", ", room - 5);
    if (words.size() > room)
      words = last_fitting != std::string::npos ? words.substr(0, last_fitting) + ", ..." : shortened(words, room);
  } else if (box.width < 68) {
    return linked(position, drawn + text(box.middle_x(), box.middle_y() + 4, "small", fmt::to_string(position + 1)));
  }
  drawn += text(box.middle_x(), box.middle_y() - 2, "strong", fmt::format("step {}", position + 1));
  return linked(position, drawn + text(box.middle_x(), box.middle_y() + 12, "small", words));
}

// The steps from `first` up to `end`, across the page. A boundary with a step of another band ends at the margin.
std::string draw_band(const Explanation& explanation, std::size_t first, std::size_t end) {
  constexpr double lane_height = 54;
  double spare = page_width - lane_label_width;
  double nodes = 0;
  for (std::size_t i = first; i < end; ++i) {
    spare -= least_width(explanation, i);
    nodes += real(explanation.steps[i].nodes.size());
  }
  const double gap = std::clamp(spare / real(end - first) / 3, step_gap_min, 28.0);
  spare -= gap * real(end - first);

  const auto box_at = [&](std::size_t step, double x, double width) {
    return Box{x, real(explanation.steps[step].device) * lane_height + 12, width, lane_height - 20};
  };
  std::vector<Box> boxes;
  std::string steps;
  for (std::size_t i = first; i < end; ++i) {
    const double x = boxes.empty() ? lane_label_width : boxes.back().right() + gap;
    boxes.push_back(
        box_at(i, x, least_width(explanation, i) + spare * real(explanation.steps[i].nodes.size()) / nodes));
    steps += draw_step(explanation, i, boxes.back());
  }
  const auto inside = [&](std::size_t step) { return first <= step && step < end; };
  std::string edges;
  for (const Explanation::Boundary& edge : explanation.boundaries) {
    if (!inside(edge.from) && !inside(edge.to)) continue;
    const Box from = inside(edge.from) ? boxes[edge.from - first] : box_at(edge.from, lane_label_width - 12, 0);
    const Box to = inside(edge.to) ? boxes[edge.to - first] : box_at(edge.to, page_width, 0);
    edges +=
        fmt::format(R"(<path class="edge" d="{}">{}</path>)", boundary_curve(from, to, edge.from + 1 == edge.to),
                    tooltip(fmt::format("step {} to step {}: {}", edge.from + 1, edge.to + 1, to_string(edge.bytes))));
  }
  return svg(page_width, real(explanation.devices.size()) * lane_height,
             lanes(explanation, page_width, lane_height) + edges + steps);
}

// A node sits one layer below the lowest that it reads, and as near as it can below their middle.
std::vector<Box> lay_out_nodes(const std::vector<Explanation::Node>& nodes) {
  constexpr double width = 136;
  constexpr double height = 42;
  std::vector<std::size_t> layer(nodes.size());
  // An If comes before the nodes of its bodies, so one pass is not enough.
  for (std::size_t pass = 0; pass <= limits::subgraph_depth; ++pass) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      for (const std::size_t read : nodes[i].reads) layer[i] = std::max(layer[i], layer[read] + 1);
    }
  }
  std::vector<Box> boxes(nodes.size());
  for (std::size_t depth = 0; depth <= std::ranges::max(layer); ++depth) {
    std::vector<std::pair<double, std::size_t>> row;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (layer[i] != depth) continue;
      double sum = 0;
      for (const std::size_t read : nodes[i].reads) sum += boxes[read].x;
      row.emplace_back(sum / real(std::max<std::size_t>(nodes[i].reads.size(), 1)), i);
    }
    std::ranges::sort(row);
    double free_from = 0;
    for (const auto& [wished, i] : row) {
      boxes[i] = {std::max(wished, free_from), real(depth) * (height + 26) + 2, width, height};
      free_from = boxes[i].right() + 22;
    }
  }
  return boxes;
}

// An edge that would run under other nodes leaves by the right side and bends round them.
std::string node_curve(const std::vector<Box>& boxes, const Box& from, const Box& to, double& right_edge) {
  double clear_from = 0;
  for (const Box& box : boxes) {
    const bool in_the_way = box.y > from.y && box.y < to.y && box.x < std::max(from.middle_x(), to.middle_x()) &&
                            box.right() > std::min(from.middle_x(), to.middle_x());
    if (in_the_way) clear_from = std::max({clear_from, box.right(), from.right(), to.right()});
  }
  if (clear_from == 0) {
    return fmt::format("M{0:.1f} {1:.1f}C{0:.1f} {4:.1f} {2:.1f} {4:.1f} {2:.1f} {3:.1f}", from.middle_x(),
                       from.bottom(), to.middle_x(), to.y, (from.bottom() + to.y) / 2);
  }
  const double bend = clear_from + 24 + std::min((to.y - from.y) / 8, 80.0);
  right_edge = std::max(right_edge, bend);
  return fmt::format("M{0:.1f} {1:.1f}C{4:.1f} {1:.1f} {4:.1f} {3:.1f} {2:.1f} {3:.1f}", from.right(), from.middle_y(),
                     to.right(), to.middle_y(), bend);
}

std::string draw_event(const Explanation& explanation, const Event& event, const Box& box) {
  const std::string tip = tooltip(describe(explanation, event));
  const std::size_t step = event.step ? event.step.index() : Explanation::none;
  if (event.kind == EventKind::retry || event.kind == EventKind::fallback) {
    const double radius = std::clamp(box.width / 2, 4.0, 9.0);
    return linked(step, fmt::format(R"({0}<path class="{1}" d="M{2:.1f} {3:.1f}l{4} {4}l-{4} {4}l-{4} -{4}z"/>)", tip,
                                    name_of(event.kind), box.middle_x(), box.middle_y() - radius, std::floor(radius)));
  }
  const bool failed = event.status != DriverStatus::ok;
  Colour colour = colour_of(explanation, event.device.index());
  if (failed)
    colour = event.status == DriverStatus::too_small ? Colour{"#d97706", "#fef3c7"} : Colour{"#dc2626", "#fee2e2"};
  std::string words(failed ? name_of(event.status) : name_of(event.kind));
  if (!failed && event.step) words += fmt::format(" {}", step + 1);
  const bool fits = real(words.size()) * 6.5 + 6 < box.width;
  return linked(step, tip + rectangle(box, colour.light, colour.strong, 3) +
                          (fits ? text(box.middle_x(), box.middle_y() + 4, "small", words) : ""));
}

}  // namespace

std::string draw_steps(const Explanation& explanation) {
  const std::size_t count = std::min(explanation.steps.size(), steps_drawn_max);
  std::vector<double> widths;
  for (std::size_t i = 0; i < count; ++i) widths.push_back(least_width(explanation, i) + step_gap_min);
  const double room = page_width - lane_label_width;
  std::string drawn;
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    // The bands that are left are about equally full.
    const double left = std::ranges::fold_left(std::span(widths).subspan(first), 0.0, std::plus());
    const double share = left / std::ceil(left / room);
    for (double width = 0; end < count && width < share && width + widths[end] <= room; ++end) width += widths[end];
    drawn += draw_band(explanation, first, end);
  }
  if (count < explanation.steps.size()) drawn += fmt::format("<p class=\"note\">The first {} steps.</p>", count);
  return drawn;
}

std::string draw_nodes(const Explanation& explanation) {
  const std::vector<Explanation::Node>& nodes = explanation.nodes;
  if (nodes.empty() || nodes.size() > nodes_drawn_max) return {};
  std::vector<Box> boxes = lay_out_nodes(nodes);
  for (Box& box : boxes) box.x += 1;
  std::string edges = R"(<marker id="arrow" markerUnits="userSpaceOnUse" markerWidth="8" markerHeight="8" refX="8" )"
                      R"(refY="4" orient="auto"><path d="M0 0L8 4L0 8z" fill="#64748b"/></marker>)";
  std::string drawn;
  double width = 0;
  double height = 0;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Box& box = boxes[i];
    const std::size_t step = nodes[i].step;
    for (const std::size_t read : nodes[i].reads) {
      edges += fmt::format(R"svg(<path class="edge{}" marker-end="url(#arrow)" d="{}"/>)svg",
                           nodes[read].step != step ? " crossing" : "", node_curve(boxes, boxes[read], box, width));
    }
    const Colour colour =
        colour_of(explanation, step == Explanation::none ? Explanation::none : explanation.steps[step].device);
    const std::string place = step == Explanation::none ? "" : fmt::format(" · step {}", step + 1);
    drawn += linked(step, tooltip(fmt::format("{} ({}){}", nodes[i].name, nodes[i].op, place)) +
                              rectangle(box, colour.light, colour.strong, 6) +
                              text(box.middle_x(), box.y + 18, "strong", shortened(nodes[i].op, 16)) +
                              text(box.middle_x(), box.y + 33, "small", shortened(nodes[i].name, 12) + place));
    width = std::max(width, box.right());
    height = std::max(height, box.bottom());
  }
  return svg(width + 2, height + 2, edges + drawn);
}

std::string draw_timeline(const Explanation& explanation, const Trace& trace) {
  constexpr double lane_height = 34;
  const std::span<const Event> events(trace.data(), std::min(trace.size(), events_drawn_max));
  double total = 0;
  for (const Event& event : events) total += event.duration;
  // Events that take no time must show too, so each has some width of its own.
  const double room = std::max(page_width - lane_label_width - 6, 5 * real(events.size()));
  const double own = std::min((total > 0 ? 0.6 : 1) * room / real(std::max<std::size_t>(events.size(), 1)), 84.0);
  const double shared = total > 0 ? (room - own * real(events.size())) / total : 0;

  std::string drawn;
  double x = lane_label_width;
  for (const Event& event : events) {
    const double width = own + shared * event.duration;
    const double y = real(event.device.index()) * lane_height + 6;
    drawn += draw_event(explanation, event, {x, y, width - std::min(width / 4, 3.0), lane_height - 12});
    x += width;
  }
  const double width = room + lane_label_width + 6;
  drawn = svg(width, real(explanation.devices.size()) * lane_height, lanes(explanation, width, lane_height) + drawn);
  if (events.size() < trace.size()) drawn += fmt::format("<p class=\"note\">The first {} events.</p>", events.size());
  return drawn;
}

std::string describe(const Explanation& explanation, const Event& event) {
  std::string words = event.step ? fmt::format("step {}: ", event.step.index() + 1) : "";
  words += fmt::format("{} {} {}", name_of(event.kind), event.kind == EventKind::fallback ? "to" : "on",
                       explanation.devices[event.device.index()].name);
  if (event.status != DriverStatus::ok && event.kind != EventKind::retry) {
    words += fmt::format(": {}", name_of(event.status));
  }
  return event.cause.empty() ? words : words + ": " + event.cause;
}

}  // namespace fakenpu::explainer
