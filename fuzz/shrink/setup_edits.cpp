#include <algorithm>

#include "fuzz/shrink/edits.h"
#include "fuzz/shrink/plain.h"

namespace fakenpu::shrinker {
namespace {

// Proposes to drop a list's first half, its second half, their halves, and so on down to each entry.
template <class Find>
void propose_drops(std::size_t size, Find list_in, Edits& edits) {
  for (std::size_t stretch = std::bit_ceil(size); stretch > 0; stretch /= 2) {
    for (std::size_t first = 0; first < size; first += stretch) {
      edits.emplace_back([=](Draft& draft) {
        auto& list = list_in(draft.scenario);
        const auto begin = std::next(list.begin(), static_cast<std::ptrdiff_t>(first));
        list.erase(begin, std::next(begin, static_cast<std::ptrdiff_t>(std::min(stretch, size - first))));
      });
    }
  }
}

void drop_all_expectations(Draft& draft) {
  draft.scenario.expect = {};
  for (Run& run : draft.scenario.runs) run.expect = {};
}

// A fault fires on the nth call, so dropping a run must lower n.
void drop_run(Draft& draft, std::size_t position, std::int64_t calls) {
  std::vector<Run>& runs = draft.scenario.runs;
  // Else the runs that overlapped this one would join those before it.
  if (!runs[position].concurrent && position + 1 < runs.size()) runs[position + 1].concurrent = false;
  runs.erase(runs.begin() + static_cast<std::ptrdiff_t>(position));
  for (Profile& device : draft.scenario.devices) {
    for (Fault& fault : device.faults) {
      if (fault.at == Phase::execute && fault.call > calls) *fault.call -= calls;
    }
  }
}

void keep_rules_in_use(const Model& model, Profile& device) {
  std::vector<std::string> used;
  for (const Node& node : model.nodes) {
    if (std::string op = qualified_op(node); !std::ranges::contains(used, op)) used.push_back(std::move(op));
  }
  std::erase_if(device.ops, [&](const OpRule& rule) { return !std::ranges::contains(used, rule.op); });
  std::erase_if(device.except, [&](const std::string& op) { return !std::ranges::contains(used, op); });
}

// Only what the device takes and how it fails, so that keys which have no reset of their own go too.
void keep_lists_only(Profile& device) {
  Profile plain{.all_ops = device.all_ops, .except = device.except, .nodes = device.nodes, .faults = device.faults};
  plain.name = device.name;
  for (const OpRule& rule : device.ops) plain.ops.push_back({rule.op});
  device = std::move(plain);
}

void take_all_operators(Profile& device) {
  device.all_ops = true;
  device.ops.clear();
  device.except.clear();
}

// For a device that only has to exist.
void take_nothing(Profile& device) {
  take_all_operators(device);
  device.all_ops = false;
  device.nodes.reset();
}

}  // namespace

Edits drop_expectations(const Annotated& annotated) {
  const PrepareExpectation& expect = annotated.scenario.expect;
  Edits edits{drop_all_expectations, [](Draft& draft) { draft.scenario.expect = {}; }};
  propose_drops(expect.placement.size(), [](Scenario& s) -> auto& { return s.expect.placement; }, edits);
  propose_drops(expect.steps.size(), [](Scenario& s) -> auto& { return s.expect.steps; }, edits);
  propose_drops(expect.folded.size(), [](Scenario& s) -> auto& { return s.expect.folded; }, edits);
  propose_drops(expect.message.size(), [](Scenario& s) -> auto& { return s.expect.message; }, edits);
  edits.emplace_back([](Draft& draft) { draft.scenario.expect.status.reset(); });
  for (std::size_t i = 0; i < annotated.scenario.runs.size(); ++i) {
    const RunExpectation& of_run = annotated.scenario.runs[i].expect;
    if (of_run == RunExpectation()) continue;
    edits.emplace_back([=](Draft& draft) { draft.scenario.runs[i].expect = {}; });
    propose_drops(of_run.outputs.size(), [=](Scenario& s) -> auto& { return s.runs[i].expect.outputs; }, edits);
    propose_drops(of_run.message.size(), [=](Scenario& s) -> auto& { return s.runs[i].expect.message; }, edits);
    edits.emplace_back([=](Draft& draft) { draft.scenario.runs[i].expect.fallbacks.reset(); });
    edits.emplace_back([=](Draft& draft) { draft.scenario.runs[i].expect.status.reset(); });
  }
  return edits;
}

Edits drop_runs(const Annotated& annotated) {
  constexpr std::int64_t calls_max = 3;
  Edits edits;
  const std::size_t count = annotated.scenario.runs.size();
  if (count < 2) return edits;
  for (std::size_t i = 0; i < count; ++i) {
    edits.emplace_back([=](Draft& draft) {
      draft.scenario.runs = {draft.base.scenario.runs[i]};
      draft.scenario.runs[0].concurrent = false;
    });
  }
  for (std::int64_t calls = 0; calls <= calls_max; ++calls) {
    for (std::size_t i = 0; i < count; ++i) edits.emplace_back([=](Draft& draft) { drop_run(draft, i, calls); });
  }
  return edits;
}

Edits drop_devices(const Annotated& annotated) {
  Edits edits;
  propose_drops(annotated.scenario.devices.size(), [](Scenario& s) -> auto& { return s.devices; }, edits);
  return edits;
}

Edits simplify_faults(const Annotated& annotated) {
  Edits edits;
  for (std::size_t device = 0; device < annotated.scenario.devices.size(); ++device) {
    const std::vector<Fault>& faults = annotated.scenario.devices[device].faults;
    propose_drops(faults.size(), [=](Scenario& s) -> auto& { return s.devices[device].faults; }, edits);
    for (std::size_t i = 0; i < faults.size(); ++i) {
      const auto propose = [&](const std::function<void(Fault&)>& change) {
        edits.emplace_back([=](Draft& draft) { change(draft.scenario.devices[device].faults[i]); });
      };
      propose([](Fault& fault) { fault.call.reset(); });
      propose([](Fault& fault) { fault.op.clear(); });
      propose([](Fault& fault) { fault = {fault.at, FaultKind::error, fault.call, fault.op, {}, fault.once}; });
      if (faults[i].form) propose([](Fault& fault) { fault.form.reset(); });
      if (faults[i].once) propose([](Fault& fault) { fault.once = false; });
      if (faults[i].seconds > 0 && faults[i].kind != FaultKind::slow) propose([](Fault& fault) { fault.seconds = 0; });
      const std::int64_t call = faults[i].call.value_or(1);
      if (call == 1) continue;
      for (const std::int64_t earlier : {std::int64_t{1}, call / 2, call - 1})
        propose([=](Fault& fault) { fault.call = earlier; });
    }
  }
  return edits;
}

Edits simplify_profiles(const Annotated& annotated) {
  Edits edits;
  for (std::size_t i = 0; i < annotated.scenario.devices.size(); ++i) {
    const Profile& device = annotated.scenario.devices[i];
    const auto propose = [&](const std::function<void(Profile&)>& change) {
      edits.emplace_back([=](Draft& draft) { change(draft.scenario.devices[i]); });
    };
    edits.emplace_back([=](Draft& draft) { keep_rules_in_use(draft.model, draft.scenario.devices[i]); });
    propose(take_nothing);
    propose(keep_lists_only);
    propose(take_all_operators);
    propose([](Profile& changed) { changed.nodes.reset(); });
    for (const auto reset : profile_resets()) propose(reset);
    for (std::size_t rule = 0; rule < device.ops.size(); ++rule) {
      propose([=](Profile& changed) { changed.ops[rule].constraints = {}; });
    }
    propose_drops(device.ops.size(), [=](Scenario& s) -> auto& { return s.devices[i].ops; }, edits);
    propose_drops(device.except.size(), [=](Scenario& s) -> auto& { return s.devices[i].except; }, edits);
    if (device.nodes) {
      propose_drops(device.nodes->size(), [=](Scenario& s) -> auto& { return *s.devices[i].nodes; }, edits);
    }
    if (device.max_dim > 1) {
      propose([](Profile& changed) { changed.max_dim = 1; });
      propose([](Profile& changed) { *changed.max_dim /= 2; });
    }
  }
  return edits;
}

Edits simplify_options(const Annotated& annotated) {
  Edits edits{[](Draft& draft) {
    draft.bounds.clear();
    draft.scenario.options.bounds.clear();
  }};
  for (const auto reset : option_resets()) edits.emplace_back([=](Draft& draft) { reset(draft.scenario); });
  if (annotated.scenario.earlier_sessions > 0)
    edits.emplace_back([](Draft& draft) { --draft.scenario.earlier_sessions; });
  for (const InputBounds& bounds : bounds_of(annotated.scenario)) {
    edits.emplace_back([=](Draft& draft) { std::erase(draft.bounds, bounds); });
  }
  for (std::size_t i = 0; i < annotated.scenario.runs.size(); ++i) {
    if (annotated.scenario.runs[i].concurrent)
      edits.emplace_back([=](Draft& draft) { draft.scenario.runs[i].concurrent = false; });
    const auto& capacities = annotated.scenario.runs[i].output_capacity;
    propose_drops(capacities.size(), [=](Scenario& s) -> auto& { return s.runs[i].output_capacity; }, edits);
    for (const auto& [name, bytes] : capacities) {
      for (const std::size_t fewer : {std::size_t{0}, bytes / 2}) {
        edits.emplace_back([=](Draft& draft) { draft.scenario.runs[i].output_capacity[name] = fewer; });
      }
    }
  }
  return edits;
}

}  // namespace fakenpu::shrinker
