#include "fuzz/targets/ort/session.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <span>
#include <stdexcept>

#include "fuzz/targets/ort/turn_allocator.h"
#include "scenarios/outputs/scratch.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

// ONNX Runtime only logs that it drops a provider's claims. Providers log to the same place, also about GetCapability.
void note_dropped_claims(void* note, OrtLoggingLevel /*level*/, const char* /*category*/, const char* /*id*/,
                         const char* location, const char* message) noexcept {
  if (!std::string_view(location).contains("ep_plugin_provider_interfaces.cc")) return;
  const std::string_view text = message;
  if (text.contains("GetCapability") || text.starts_with("Failed to create OrtGraph"))
    *static_cast<std::optional<std::string>*>(note) = text;
}

class SessionMaker {
 public:
  SessionMaker(const OrtApi& api, OrtEnv* env, const Scenario& scenario, const SessionSetup& setup,
               std::optional<std::string>& dropped_claims)
      : api_(api), env_(env), scenario_(scenario), setup_(setup), dropped_claims_(dropped_claims) {}

  Result<OpenSession> open() const {
    OpenSession opened;
    FAKENPU_LET(options, make_options());
    const bool reloads = scenario_.reload != Reload::never && !setup_.providers.empty();
    if (reloads) opened.files = temporary_folder();
    const std::string saved = reloads ? opened.files->path() / "compiled.onnx" : "";
    // The fakes save from the session whose placement is read, so that their log has one compile of each step.
    const bool has_fakes = setup_.trace != nullptr;
    if (reloads && has_fakes) {
      FAKENPU_TRY(configure(options.get(), "ep.context_enable", "1"));
      FAKENPU_TRY(configure(options.get(), "ep.context_embed_mode", embeds() ? "1" : "0"));
      FAKENPU_TRY(configure(options.get(), "ep.context_file_path", saved.c_str()));
    }
    FAKENPU_LET(first, ort_create(api_, api_.ReleaseSession, api_.CreateSessionFromArray, env_, bytes_.data(),
                                  bytes_.size(), options.get()));
    FAKENPU_LET(parts, assignment(first.get()));
    opened.parts = std::move(parts);
    opened.session = std::move(first);
    if (reloads && !has_fakes) FAKENPU_TRY(compile(options.get(), saved));
    // A session in which nothing was compiled saves nothing.
    if (reloads && std::filesystem::exists(saved)) {
      opened.session.reset();
      FAKENPU_LET(second, load(saved));
      opened.session = std::move(second);
    }
    // The fakes have read it all, and a crash in a run would leave the files behind.
    if (has_fakes) opened.files.reset();
    return opened;
  }

 private:
  static std::unique_ptr<ScratchFolder> temporary_folder() {
    auto folder = ScratchFolder::inside(std::filesystem::temp_directory_path());
    if (!folder) throw std::runtime_error(folder.error().message);
    return *std::move(folder);
  }

  bool embeds() const { return scenario_.reload == Reload::embedded; }

  Result<> configure(OrtSessionOptions* options, const char* key, const char* value) const {
    return ort_check(api_, api_.AddSessionConfigEntry(options, key, value));
  }

  Result<OrtHandle<OrtSessionOptions>> make_options() const {
    FAKENPU_LET(owned, make_plain_session_options(api_));
    OrtSessionOptions* options = owned.get();
    FAKENPU_TRY(ort_check(api_, api_.EnableMemPattern(options)));
    FAKENPU_TRY(ort_check(api_, api_.SetUserLoggingFunction(options, note_dropped_claims, &dropped_claims_)));
    FAKENPU_TRY(ort_check(api_, api_.SetSessionLogSeverityLevel(options, ORT_LOGGING_LEVEL_WARNING)));
    FAKENPU_TRY(configure(options, "session.record_ep_graph_assignment_info", "1"));
    if (std::ranges::any_of(scenario_.runs, &Run::concurrent)) FAKENPU_TRY(use_turn_allocator(api_, env_, options));
    if (!setup_.host_cpu) FAKENPU_TRY(configure(options, "session.disable_cpu_ep_fallback", "1"));
    if (setup_.optimize) FAKENPU_TRY(ort_check(api_, api_.SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL)));
    if (needs_precise_integer_kernels(scenario_)) FAKENPU_TRY(configure(options, "session.x64quantprecision", "1"));
    if (!setup_.disabled_optimizers.empty()) {
      const std::string names = fmt::format("{}", fmt::join(setup_.disabled_optimizers, ";"));
      FAKENPU_TRY(configure(options, "optimization.disable_specified_optimizers", names.c_str()));
    }
    if (!setup_.may_compile) FAKENPU_TRY(configure(options, "session.disable_model_compile", "1"));
    for (const ProviderUse& provider : setup_.providers) FAKENPU_TRY(append(provider, options));
    return std::move(owned);
  }

  Result<> append(const ProviderUse& provider, OrtSessionOptions* options) const {
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : provider.options) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
    if (provider.device == nullptr) {
      return ort_check(api_, api_.SessionOptionsAppendExecutionProvider(options, provider.builtin.c_str(), keys.data(),
                                                                        values.data(), keys.size()));
    }
    return ort_check(api_, api_.SessionOptionsAppendExecutionProvider_V2(options, env_, &provider.device, 1,
                                                                         keys.data(), values.data(), keys.size()));
  }

  // Unlike a session, this also saves a model for a provider that compiles nothing.
  Result<> compile(const OrtSessionOptions* session_options, const std::string& path) const {
    const OrtCompileApi& compiler = *api_.GetCompileApi();
    FAKENPU_LET(owned, ort_create(api_, compiler.ReleaseModelCompilationOptions,
                                  compiler.CreateModelCompilationOptionsFromSessionOptions, env_, session_options));
    OrtModelCompilationOptions* options = owned.get();
    FAKENPU_TRY(ort_check(
        api_, compiler.ModelCompilationOptions_SetInputModelFromBuffer(options, bytes_.data(), bytes_.size())));
    FAKENPU_TRY(ort_check(api_, compiler.ModelCompilationOptions_SetOutputModelPath(options, path.c_str())));
    FAKENPU_TRY(ort_check(api_, compiler.ModelCompilationOptions_SetEpContextEmbedMode(options, embeds())));
    if (Result<> done = ort_check(api_, compiler.CompileModel(env_, options)); !done)
      return fail(done.error().status, "the compiled model cannot be saved: {}", done.error().message);
    return {};
  }

  Result<OrtHandle<OrtSession>> load(const std::string& path) const {
    FAKENPU_LET(options, make_options());
    auto session = ort_create(api_, api_.ReleaseSession, api_.CreateSession, env_, path.c_str(), options.get());
    if (session) return session;
    // The path is another each time, and findings are told apart by their messages.
    std::string message = session.error().message;
    if (const std::size_t at = message.find(path); at != std::string::npos)
      message.replace(at, path.size(), "its file");
    return fail(session.error().status, "the compiled model does not load: {}", message);
  }

  Result<std::vector<PlacedStep>> assignment(const OrtSession* session) const {
    const OrtEpAssignedSubgraph* const* parts = nullptr;
    std::size_t part_count = 0;
    FAKENPU_TRY(ort_check(api_, api_.Session_GetEpGraphAssignmentInfo(session, &parts, &part_count)));
    std::vector<PlacedStep> steps;
    for (const OrtEpAssignedSubgraph* part : std::span(parts, part_count)) {
      const char* name = nullptr;
      FAKENPU_TRY(ort_check(api_, api_.EpAssignedSubgraph_GetEpName(part, &name)));
      steps.push_back({.device = name});
      const OrtEpAssignedNode* const* nodes = nullptr;
      std::size_t node_count = 0;
      FAKENPU_TRY(ort_check(api_, api_.EpAssignedSubgraph_GetNodes(part, &nodes, &node_count)));
      for (const OrtEpAssignedNode* node : std::span(nodes, node_count)) {
        FAKENPU_TRY(ort_check(api_, api_.EpAssignedNode_GetName(node, &name)));
        steps.back().nodes.emplace_back(name);
        const char* domain = nullptr;
        FAKENPU_TRY(ort_check(api_, api_.EpAssignedNode_GetDomain(node, &domain)));
        FAKENPU_TRY(ort_check(api_, api_.EpAssignedNode_GetOperatorType(node, &name)));
        steps.back().ops.push_back(qualified_op({.op = name, .domain = domain}));
      }
    }
    return steps;
  }

  const OrtApi& api_;
  OrtEnv* env_;
  const Scenario& scenario_;
  const SessionSetup& setup_;
  std::optional<std::string>& dropped_claims_;
  std::string bytes_ = model_bytes(scenario_);
};

}  // namespace

Result<OpenSession> open_session(const OrtApi& api, OrtEnv* env, const Scenario& scenario, const SessionSetup& setup,
                                 std::optional<std::string>& dropped_claims) {
  return SessionMaker(api, env, scenario, setup, dropped_claims).open();
}

}  // namespace fakenpu
