#include "analysis/shown/shown.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "analysis/shown/weights.h"
#include "drivers_fake/hosted/graph_file.h"
#include "drivers_fake/onnxruntime/graph_import.h"
#include "fuzz/campaign/isolated.h"
#include "fuzz/targets/installed.h"
#include "fuzz/targets/ort/trial.h"
#include "sim/base/fail.h"
#include "sim/graph/walk.h"
#include "sim/onnx/runtime/ort_library.h"
#include "sim/passes/constants.h"
#include "support/process/memory_file.h"

namespace fakenpu::shown {
namespace {

// It is never released: at exit, ONNX Runtime may be gone first.
struct Runtime {
  const OrtApi* api = nullptr;
  OrtEnv* env = nullptr;
  const OrtEpDevice* plugin = nullptr;
};

Result<Runtime> start_runtime(const std::string& path) {
  FAKENPU_LET(library, load_ort_library(path));
  FAKENPU_LET(kept, make_ort_env(*library.api));
  FAKENPU_LET(shared, make_ort_env(*library.api));
  FAKENPU_LET(plugin, plugin_path());
  FAKENPU_LET(device, OrtHarness(*library.api, std::move(shared)).fake_device(provider_name(0), plugin));
  return Runtime{library.api, kept.release(), device};
}

// ONNX Runtime's search for common subexpressions takes quadratic time on a long chain that repeats itself. It can find
// none unless two nodes have the same operator and the same operands, constants aside.
bool is_worth_searching(const Program& folded) {
  constexpr std::size_t always_searched_max = 1000;
  const std::vector<NodeId> nodes = nested_nodes(folded.model);
  if (nodes.size() <= always_searched_max) return true;
  IdVector<ValueId, ValueId> passed_on(folded.model.values.size());
  std::set<std::pair<std::string_view, std::vector<ValueId>>> seen;
  return std::ranges::any_of(nodes, [&](NodeId id) {
    const Node& node = folded.model.nodes[id];
    std::vector<ValueId> operands;
    for_each_read(node, [&](ValueId value) {
      if (!folded.facts[value].constant) operands.push_back(passed_on[value] ? passed_on[value] : value);
    });
    const bool may_go = node.is("Identity") || node.is("Cast");
    if (may_go && !operands.empty() && node.outputs[0]) passed_on[node.outputs[0]] = operands[0];
    return !seen.emplace(node.op, std::move(operands)).second;
  });
}

// Makes a session in which the plugin writes to `file`.
Result<> make_session(const Runtime& runtime, const Scenario& scenario, const Program& folded, bool optimize,
                      const MemoryFile& file) {
  const OrtApi& api = *runtime.api;
  const std::string bytes = model_bytes(scenario);
  if (bytes.size() > INT32_MAX) return fail(Status::limit_exceeded, "the model is past protobuf's limit of 2 GB");
  FAKENPU_LET(options, make_plain_session_options(api));
  if (optimize) FAKENPU_TRY(ort_check(api, api.SetSessionGraphOptimizationLevel(options.get(), ORT_ENABLE_BASIC)));
  FAKENPU_TRY(ort_check(api, api.AddSessionConfigEntry(options.get(), "session.disable_prepacking", "1")));
  FAKENPU_TRY(ort_check(api, api.AddSessionConfigEntry(options.get(), graph_file_key, file.path().c_str())));
  if (!is_worth_searching(folded)) {
    FAKENPU_TRY(ort_check(api, api.AddSessionConfigEntry(options.get(), "optimization.disable_specified_optimizers",
                                                         "CommonSubexpressionElimination")));
  }
  const char* key = "profile";
  const char* profile = "{ops: '*'}";
  FAKENPU_TRY(ort_check(api, api.SessionOptionsAppendExecutionProvider_V2(options.get(), runtime.env, &runtime.plugin,
                                                                          1, &key, &profile, 1)));
  FAKENPU_TRY(ort_create(api, api.ReleaseSession, api.CreateSessionFromArray, runtime.env, bytes.data(), bytes.size(),
                         options.get()));
  return {};
}

Result<std::string> make_session_in_worker(const Scenario& scenario, const Program& folded, const Request& request,
                                           const MemoryFile& file) {
  // Our own library is started once for all workers. A user's may crash as it loads.
  const auto start = [&] {
    if (!request.library.empty()) return start_runtime(request.library);
    static const Result<Runtime> ours = start_runtime("");
    return ours;
  };
  if (request.library.empty()) FAKENPU_TRY(start());
  const auto work = [&]() -> Result<std::string> {
    FAKENPU_LET(runtime, start());
    FAKENPU_TRY(make_session(runtime, scenario, folded, request.optimize, file));
    return {};
  };
  return call_in_worker(work, limits_for(scenario, WorkerOptions{}));
}

// Pages that nobody touches take no memory.
Tensor zeros(const Facts& facts) {
  const Shape shape = *facts.fixed_shape();
  auto* bytes = static_cast<std::byte*>(std::calloc(*byte_size(facts.dtype, shape), 1));
  if (bytes == nullptr) throw std::bad_alloc();
  return {facts.dtype, shape, std::shared_ptr<std::byte[]>(bytes, std::free)};
}

using TensorsByName = std::map<std::string_view, Tensor>;

Result<TensorsByName> constants_of(const Model& model, std::vector<ValueId> hidden, const Program& folded,
                                   bool with_weights, const Operators& operators) {
  std::optional<Constants> computed;
  TensorsByName constants;
  hidden.append_range(model.main().initializers);
  for (const ValueId id : hidden) {
    const Facts& facts = folded.facts[id];
    if (!facts.constant) continue;
    if (!facts.value && with_weights && !computed) {
      FAKENPU_LET(all, Constants::compute(folded, operators, limits::tensor_bytes));
      computed = std::move(all);
    }
    constants[model.values[id].name] = facts.value ? facts.value : computed ? (*computed)[id] : zeros(facts);
  }
  return constants;
}

// To the plugin, hidden weights and constant strings are inputs, and inputs have neither defaults nor containers.
Result<> restore_inputs(Model& shown, const Model& model, const TensorsByName& constants) {
  std::map<std::string_view, const Value*> inputs;
  for (const ValueId id : model.main().inputs) inputs[model.values[id].name] = &model.values[id];
  for (const ValueId id : std::exchange(shown.main().inputs, {})) {
    Value& value = shown.values[id];
    if (const auto input = inputs.find(value.name); input != inputs.end()) {
      value = *input->second;
      shown.main().inputs.push_back(id);
    } else if (const auto constant = constants.find(value.name); constant != constants.end()) {
      value.initializer = constant->second;
    } else {
      return fail(Status::unsupported, "a plugin cannot read the constant \"{}\"", value.name);
    }
    if (value.initializer) shown.main().initializers.push_back(id);
  }
  return {};
}

// The plugin does not look into a node that no device could take, such as one on strings.
Result<> restore_opaque_nodes(Model& shown, const Model& model) {
  std::map<std::string_view, const Node*> originals;
  for (const NodeId id : nested_nodes(model)) originals[label(model, id)] = &model.nodes[id];
  for (Node& node : shown.nodes) {
    if (node.domain != opaque_domain) continue;
    const Node* original = originals[node.name];
    if (original == nullptr || original->op != node.op || !bodies(*original).empty())
      return fail(Status::unsupported, "a plugin cannot look into node \"{}\" ({})", node.name, node.op);
    node.domain = original->domain;
    node.attributes = original->attributes;
  }
  return {};
}

std::vector<NodeId> nodes_gone_from(const Model& first, const Model& second) {
  std::set<std::string_view> names;
  for (const Node& node : second.nodes) names.insert(node.name);
  std::vector<NodeId> gone = first.main().nodes;
  std::erase_if(gone, [&](NodeId id) { return names.contains(first.nodes[id].name); });
  return gone;
}

}  // namespace

Result<ShownGraph> ask_onnx_runtime(const Model& model, const Program& folded, const Request& request,
                                    const Operators& operators) {
  Scenario light{.model = model};
  std::vector<ValueId> hidden = hide_weights(light.model, folded);
  const MemoryFile file;
  const Result<std::string> session = make_session_in_worker(light, folded, request, file);
  // The session may be refused for want of a kernel that a real provider would have.
  if (!session && session.error().status != Status::unsupported) return std::unexpected(session.error());
  std::vector<Model> graphs = read_graph_file(file.take());
  if (graphs.empty())
    return fail(Status::unsupported, "{}", session ? "no node is left to offer" : session.error().message);
  ShownGraph graph{.model = std::move(graphs[0]), .loads_on_cpu = session.has_value()};
  if (graphs.size() > 1) graph.without_kernel = nodes_gone_from(graph.model, graphs[1]);
  FAKENPU_LET(constants, constants_of(model, std::move(hidden), folded, request.with_weights, operators));
  FAKENPU_TRY(restore_inputs(graph.model, model, constants));
  FAKENPU_TRY(restore_opaque_nodes(graph.model, model));
  return graph;
}

}  // namespace fakenpu::shown
