#include "drivers_fake/onnxruntime/context_nodes.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "drivers_fake/archive.h"
#include "drivers_fake/onnxruntime/graph_import.h"
#include "sim/base/enum_names.h"
#include "sim/base/files.h"

namespace fakenpu {
namespace {

constexpr const char* context_op = "EPContext";
constexpr const char* context_domain = "com.microsoft";
constexpr std::string_view note_start = "fakenpu ";
constexpr std::string_view own_note_start = "fakenpu " FAKENPU_VERSION " ";

std::string digest_of(std::string_view bytes) { return fmt::format("{:016x}", std::hash<std::string_view>()(bytes)); }

// Faults are no part of the hardware, so a test can load a compiled model on a device that fails.
std::string architecture_of(Profile profile) {
  profile.faults.clear();
  profile.description.clear();
  profile.ignored_options.clear();
  return fmt::format("{} ({})", profile.name, digest_of(to_yaml(profile)));
}

std::string note_for(const Profile& profile) { return std::string(own_note_start) + architecture_of(profile); }

std::filesystem::path model_path_of(const Host& host, const OrtGraph* graph) {
  const char* path = host.get<const char*>(host.api.Graph_GetModelPath, graph);
  return path != nullptr ? path : "";
}

// ONNX Runtime's schema allows only these at an EPContext node.
bool may_meet_a_context(DType dtype) {
  return dtype == DType::bfloat16 || (dtype < DType::complex64 && dtype != DType::undefined && dtype != DType::string);
}

}  // namespace

ContextNodes::ContextNodes(const Host& host, const std::string& provider, const Profile& profile,
                           const ContextSettings& settings, const Recorder& recorder)
    : host_(host),
      provider_(provider),
      profile_(profile),
      settings_(settings),
      recorder_(recorder),
      compatibility_(settings.saves ? note_for(profile) : "") {}

bool ContextNodes::has_compiled(const OrtGraph* graph) const {
  const auto metadata = host_.create(host_.api.ReleaseModelMetadata, host_.api.Graph_GetModelMetadata, graph);
  auto* allocator = host_.get<OrtAllocator*>(host_.api.GetAllocatorWithDefaultOptions);
  const std::string key = "ep_compatibility_info." + provider_;
  char* found =
      host_.get<char*>(host_.api.ModelMetadataLookupCustomMetadataMap, metadata.get(), allocator, key.c_str());
  if (found == nullptr) return false;
  const std::string note = found;
  allocator->Free(allocator, found);
  return note == note_for(profile_);
}

bool ContextNodes::is_own(const OrtNode* node) const {
  if (host_.get<const char*>(host_.api.Node_GetOperatorType, node) != std::string_view(context_op) ||
      host_.get<const char*>(host_.api.Node_GetDomain, node) != std::string_view(context_domain)) {
    return false;
  }
  return Node{.attributes = import_attributes(host_, node)}.attribute_or<std::string>("source", "") == provider_;
}

OrtNode* ContextNodes::save(Offer step, const OrtGraph* group, const OrtNode* fused_node) const {
  // The node has only the outputs that are read, since ONNX Runtime saves no type for any other.
  std::vector<ValueId>& results = step.steps[0].outputs;
  std::set<std::string_view> read;
  for (const OrtValueInfo* output : host_.list(fused_node, host_.api.Node_GetNumOutputs, host_.api.Node_GetOutputs))
    read.insert(host_.get<const char*>(host_.api.GetValueInfoName, output));
  std::ranges::stable_partition(results,
                                [&](ValueId value) { return read.contains(step.program.model.values[value].name); });
  std::string context;
  Archive(context).pass(step);

  std::vector<OrtHandle<OrtOpAttr>> owned;
  const auto add = [&](const char* name, const void* data, std::size_t size, OrtOpAttrType type) {
    if (size > INT_MAX) throw CallbackFailure(ORT_FAIL, "a step of over 2 GB needs ep.context_embed_mode=0");
    owned.push_back(
        host_.create(host_.api.ReleaseOpAttr, host_.api.CreateOpAttr, name, data, static_cast<int>(size), type));
  };
  const auto add_text = [&](const char* name, const std::string& text) {
    add(name, text.c_str(), text.size(), ORT_OP_ATTR_STRING);
  };
  const std::int64_t embed_mode = settings_.embeds ? 1 : 0;
  add("embed_mode", &embed_mode, 1, ORT_OP_ATTR_INT);
  add_text("ep_cache_context", settings_.embeds ? context : write_beside(group, *step.saved_as, context));
  add_text("source", provider_);
  add_text("ep_sdk_version", FAKENPU_VERSION);
  add_text("hardware_architecture", architecture_of(profile_));
  add_text("partition_name", digest_of(context));

  const auto names = [&](std::span<const ValueId> values) {
    std::vector<const char*> list;
    for (const ValueId value : values) list.push_back(step.program.model.values[value].name.c_str());
    return list;
  };
  const std::vector<const char*> inputs = names(step.steps[0].inputs);
  const std::vector<const char*> outputs = names(std::span(results).first(read.size()));
  const char* name = host_.get<const char*>(host_.api.Node_GetName, fused_node);
  std::vector<OrtOpAttr*> attributes;  // the node takes them over
  for (OrtHandle<OrtOpAttr>& attribute : owned) attributes.push_back(attribute.release());
  return host_.get<OrtNode*>(host_.api.GetModelEditorApi()->CreateNode, context_op, context_domain, name, inputs.data(),
                             inputs.size(), outputs.data(), outputs.size(), attributes.data(), attributes.size());
}

Offer ContextNodes::load(const OrtGraph* group, const OrtNode* node) const {
  const Node saved{.attributes = import_attributes(host_, node)};
  const auto text = [&](std::string_view name) { return saved.attribute_or<std::string>(name, ""); };
  if (text("ep_sdk_version") != FAKENPU_VERSION)
    refuse(fmt::format("it was compiled by version \"{}\", and this is {}", text("ep_sdk_version"), FAKENPU_VERSION));
  if (const std::string own = architecture_of(profile_); text("hardware_architecture") != own)
    refuse(fmt::format("it was compiled for the profile {}, and this is {}", text("hardware_architecture"), own));
  const bool is_embedded = saved.attribute_or<std::int64_t>("embed_mode", 1) != 0;
  const std::string context = is_embedded ? text("ep_cache_context") : read_beside(group, text("ep_cache_context"));
  if (digest_of(context) != text("partition_name")) {
    refuse(is_embedded ? "it is damaged" : text("ep_cache_context") + " is damaged, or belongs to another model");
  }

  Offer step;
  Archive(std::string_view(context)).pass(step);
  // The optimiser may have given the node other values than it was saved with.
  const auto take_names = [&](std::span<const ValueId> values, std::span<const OrtValueInfo* const> present) {
    if (values.size() != present.size() || std::ranges::contains(present, nullptr))
      refuse("its node has other inputs or outputs than it was compiled with");
    for (std::size_t i = 0; i < values.size(); ++i)
      step.program.model.values[values[i]].name = host_.get<const char*>(host_.api.GetValueInfoName, present[i]);
  };
  take_names(step.steps[0].inputs, host_.list(node, host_.api.Node_GetNumInputs, host_.api.Node_GetInputs));
  const auto outputs = host_.list(node, host_.api.Node_GetNumOutputs, host_.api.Node_GetOutputs);
  const std::span<const ValueId> results = step.steps[0].outputs;
  take_names(results.first(std::min(results.size(), outputs.size())), outputs);
  return step;
}

std::string ContextNodes::read_beside(const OrtGraph* group, const std::string& file) const {
  const std::filesystem::path relative = file;
  if (relative.empty() || relative.is_absolute() || std::ranges::contains(relative, ".."))
    refuse(fmt::format("\"{}\" is no path inside the model's folder", file));
  std::filesystem::path model = model_path_of(host_, group);
  if (model.empty()) model = settings_.model_path;
  if (model.empty()) refuse(fmt::format("a model from memory needs ep.context_file_path, to find {} beside it", file));
  Result<std::string> context = read_file(model.parent_path() / relative, SIZE_MAX / 2);
  if (!context) refuse(context.error().message);
  return *std::move(context);
}

// Returns the name of the file.
std::string ContextNodes::write_beside(const OrtGraph* group, int step, std::string_view context) const {
  const bool is_named = !settings_.model_path.empty();
  const std::filesystem::path model =
      is_named ? std::filesystem::path(settings_.model_path) : model_path_of(host_, group);
  if (model.empty()) {
    throw CallbackFailure(ORT_INVALID_ARGUMENT,
                          "the compiled model has no path to put its contexts beside: give it one, or embed them");
  }
  // Without a path, ONNX Runtime adds "_ctx" to the name of the original.
  std::string name = fmt::format("{}{}_{}_{}.bin", model.stem().native(), is_named ? "" : "_ctx", provider_, step);
  if (const Result<> written = write_file(model.parent_path() / name, context); !written)
    throw CallbackFailure(ORT_FAIL, written.error().message);
  return name;
}

void ContextNodes::refuse(const std::string& cause) const {
  const std::string message = fmt::format("{} cannot load a compiled step: {}", provider_, cause);
  recorder_.write({.kind = EntryKind::failure, .status = Status::invalid_model, .cause = message});
  throw CallbackFailure(ORT_INVALID_GRAPH, "invalid_model: " + message);
}

std::optional<std::string> obstacle_to_saving(const Program& program, const Step& step,
                                              std::span<const ValueId> unread) {
  if (std::ranges::all_of(step.outputs, [&](ValueId output) { return std::ranges::contains(unread, output); }))
    return "a step whose results nothing reads cannot be saved as an EPContext node";
  if (step.inputs.empty()) return "a step that reads only constants cannot be saved as an EPContext node";
  for (const std::vector<ValueId>* side : {&step.inputs, &step.outputs}) {
    for (const ValueId value : *side) {
      if (const DType dtype = program.facts[value].dtype; !may_meet_a_context(dtype))
        return fmt::format("a step with {} at its boundary cannot be saved as an EPContext node", name_of(dtype));
    }
  }
  return std::nullopt;
}

OrtCompiledModelCompatibility compatibility_of(std::string_view note) {
  if (!note.starts_with(note_start)) return OrtCompiledModelCompatibility_EP_NOT_APPLICABLE;
  return note.starts_with(own_note_start) ? OrtCompiledModelCompatibility_EP_SUPPORTED_OPTIMAL
                                          : OrtCompiledModelCompatibility_EP_UNSUPPORTED;
}

}  // namespace fakenpu
