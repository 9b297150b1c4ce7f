#include "fuzz/targets/ort/marks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"

namespace fakenpu {
namespace {

class Marker {
 public:
  explicit Marker(const AuditCase& judged) : case_(judged), model_(judged.scenario.model) {
    for (const NodeId id : nested_nodes(model_)) nodes_.emplace(label(model_, id), &model_.nodes[id]);
  }

  std::vector<std::string> run() {
    const Trial& trial = case_.trial;
    for (const Record& record : trial.creation.records) mark_call(record);
    if (trial.creation.error) return std::move(marks_);
    mark_placement();
    for (std::size_t i = 0; i < trial.runs.size(); ++i) {
      for (const Record& record : trial.runs[i].records) mark_call(record);
      mark("overridden-initializer", !trial.runs[i].error && overrides_initializer(case_.scenario.runs[i]));
    }
    return std::move(marks_);
  }

 private:
  void mark(std::string name, bool occurred = true) {
    std::ranges::replace(name, '_', '-');
    if (occurred && !std::ranges::contains(marks_, name)) marks_.push_back(std::move(name));
  }

  void mark_call(const Record& record) {
    if (record.fault && record.fault != FaultKind::corrupt) {
      mark("faults");
      mark(fmt::format("{}-{}", name_of(record.kind), name_of(*record.fault)));
    }
    if (record.reply == DriverStatus::too_small && !record.fault) {
      const ShapeReports reports = case_.fake_of(record).shape_reports;
      mark(fmt::format("retry-{}", reports == ShapeReports::none ? "blind" : name_of(reports)));
      mark("dynamic-temporaries");
    }
    mark("shape-refused", record.reply == DriverStatus::shape_refused);
    mark("shape-bounds", record.status == Status::out_of_bounds && record.cause.starts_with("input"));
  }

  void mark_placement() {
    std::set<std::string_view> accelerators;
    for (const PlacedStep& part : case_.trial.assignment) {
      const bool on_host = part.device == cpu_provider;
      if (!on_host) accelerators.insert(part.device);
      for (const std::string& name : part.nodes) {
        const auto node = nodes_.find(name);
        if (node == nodes_.end() || !node->second->is_control_flow()) continue;
        mark(!on_host ? "whole-control-flow" : node->second->is("If") ? "steered-if" : "steered-loop");
      }
    }
    mark("several-accelerators", accelerators.size() > 1);
    const bool lacks_a_fake = case_.with_fakes && case_.fakes.size() < case_.scenario.devices.size();
    mark("cpu-modes", !accelerators.empty() && (lacks_a_fake || !case_.scenario.options.host_cpu));
  }

  bool overrides_initializer(const Run& run) const {
    return std::ranges::any_of(model_.main().inputs, [&](ValueId input) {
      return model_.values[input].initializer &&
             std::ranges::contains(run.inputs, model_.values[input].name, &Input::name);
    });
  }

  const AuditCase& case_;
  const Model& model_;
  std::unordered_map<std::string_view, const Node*> nodes_;
  std::vector<std::string> marks_;
};

}  // namespace

std::vector<std::string> marks_of(const AuditCase& judged) { return Marker(judged).run(); }

}  // namespace fakenpu
