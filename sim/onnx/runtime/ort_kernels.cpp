#include "sim/onnx/runtime/ort_kernels.h"

#include <algorithm>
#include <optional>

#include "sim/base/fail.h"
#include "sim/onnx/runtime/faulty_kernels.h"
#include "sim/onnx/runtime/model_cache.h"
#include "sim/onnx/runtime/one_node.h"
#include "sim/onnx/runtime/ort_api.h"
#include "sim/onnx/write/writer.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

using Session = Result<OrtHandle<OrtSession>>;

// A session takes about 100 kB.
constexpr std::size_t sessions_max = 512;
constexpr std::size_t inferences_max = 8192;

bool mentions(const Error& error, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return error.message.contains(phrase); });
}

// ONNX Runtime's codes do not tell these cases apart: most failures are plain ORT_FAIL.
bool is_type_or_shape_error(const Error& error) { return mentions(error, {"InferenceError]", "Type Error"}); }

bool is_out_of_memory(const Error& error) {
  return mentions(error, {"bad_alloc", "Failed to allocate", "overflow", "Overflow"});
}

// Without the name of our one node, and the folders of the machine that built the library.
std::unexpected<Error> reworded(Status status, std::string_view message) {
  constexpr std::string_view preamble = "Status Message: ";
  if (const auto at = message.rfind(preamble); at != std::string_view::npos)
    message.remove_prefix(at + preamble.size());
  if (message.starts_with('/')) message.remove_prefix(message.rfind('/', message.find(':')) + 1);
  return fail(status, "ONNX Runtime: {}", message);
}

struct Runtime {
  const OrtApi* api = nullptr;
  OrtHandle<OrtEnv> env;
  OrtHandle<OrtSessionOptions> options;
  OrtHandle<OrtRunOptions> run_options;

  static Result<Runtime> start(const OrtApiSource& source) {
    const auto api = source();
    if (!api) return fail(Status::unsupported, "{}", api.error().message);
    const OrtApi& ort = **api;
    FAKENPU_LET(env, make_ort_env(ort));
    FAKENPU_LET(options, make_plain_session_options(ort));
    FAKENPU_LET(run_options, ort_create(ort, ort.ReleaseRunOptions, ort.CreateRunOptions));
    FAKENPU_TRY(ort_check(ort, ort.RunOptionsSetRunLogSeverityLevel(run_options.get(), ORT_LOGGING_LEVEL_FATAL)));
    return Runtime{&ort, std::move(env), std::move(options), std::move(run_options)};
  }

  Session open(const std::string& bytes) const {
    return ort_create(*api, api->ReleaseSession, api->CreateSessionFromArray, env.get(), bytes.data(), bytes.size(),
                      options.get());
  }

  InferredTypes output_types(const std::string& bytes) const {
    const Session session = open(bytes);
    if (!session && is_type_or_shape_error(session.error())) {
      return reworded(Status::invalid_model, session.error().message);
    }
    std::vector<Value> types;
    std::size_t count = 0;
    if (session) FAKENPU_TRY(ort_check(*api, api->SessionGetOutputCount(session->get(), &count)));
    for (std::size_t i = 0; i < count; ++i) {
      FAKENPU_LET(info, ort_create(*api, api->ReleaseTypeInfo, api->SessionGetOutputTypeInfo, session->get(), i));
      FAKENPU_LET(type, from_ort_type(*api, info.get()));
      types.push_back(std::move(type));
    }
    return types;
  }

  Result<> run(OrtSession* session, const Model& lone, const ComputeCall& call) const {
    const auto names_of = [&](const std::vector<ValueId>& ids) {
      SmallVector<const char*, 8> names;
      for (const ValueId id : ids) names.push_back(lone.values[id].name.c_str());
      return names;
    };
    std::vector<OrtHandle<OrtValue>> owned;
    SmallVector<const OrtValue*, 8> inputs;
    for (const Tensor* input : call.inputs) {
      if (input == nullptr) continue;
      FAKENPU_LET(value, to_ort_value(*api, *input));
      inputs.push_back(owned.emplace_back(std::move(value)).get());
    }
    SmallVector<OrtValue*, 8> outputs(lone.main().outputs.size());
    OrtStatus* status = api->Run(session, run_options.get(), names_of(lone.main().inputs).data(), inputs.data(),
                                 inputs.size(), names_of(lone.main().outputs).data(), outputs.size(), outputs.data());
    for (OrtValue* output : outputs) owned.emplace_back(output, OrtRelease<OrtValue>{api->ReleaseValue});
    const bool no_kernel = status != nullptr && api->GetErrorCode(status) == ORT_NOT_IMPLEMENTED;
    if (const auto ran = ort_check(*api, status); !ran) {
      if (is_out_of_memory(ran.error())) return reworded(Status::limit_exceeded, ran.error().message);
      const bool is_gap = no_kernel || mentions(ran.error(), {"mode only supports"});
      return reworded(is_gap ? Status::unsupported : Status::invalid_input, ran.error().message);
    }
    for (std::size_t i = 0, next = 0; i < call.outputs.size(); ++i) {
      if (!call.node.outputs[i]) continue;
      FAKENPU_LET(tensor, from_ort_value(*api, outputs[next++], call.tensor_bytes_max));
      call.outputs[i] = std::move(tensor);
    }
    return {};
  }
};

// Gives each random operator a seed, and returns whether there is one. In a new session such a node then draws
// the same numbers wherever it is placed, so its results can be compared like any others.
bool seed_random_nodes(Model& lone) {
  bool found = false;
  for (Node& node : lone.nodes) {
    if (!is_random(node) || !node.domain.empty()) continue;
    found = true;
    if (std::ranges::contains(node.attributes, "seed", &Attribute::name)) continue;
    node.attributes.push_back({"seed", node.is("Dropout") ? Attribute::Data(std::int64_t{1}) : Attribute::Data(1.0F)});
  }
  return found;
}

Value type_of(const Tensor& tensor, bool with_shapes) {
  Value value{.dtype = tensor.dtype()};
  for (const Tensor& item : tensor.items()) {
    if (value.parts.empty() || value.dtype == DType::map) value.parts.push_back(type_of(item, false));
  }
  if (!with_shapes || is_container(value.dtype)) return value;
  value.dims.emplace();
  for (const std::int64_t size : tensor.shape()) value.dims->push_back({.size = size});
  return value;
}

std::vector<Value> declare_inputs(const ComputeCall& call, bool with_shapes) {
  std::vector<Value> inputs;
  for (const Tensor* input : call.inputs) inputs.push_back(input != nullptr ? type_of(*input, with_shapes) : Value());
  return inputs;
}

// Some of ONNX Runtime's own operators infer no type for an output, and take the model's word.
void declare_output_types(const ComputeCall& call, Model& lone) {
  for (auto next = lone.main().outputs.begin(); const ValueId output : call.node.outputs) {
    if (!output) continue;
    const DType dtype = call.model.values[output].dtype;
    Value& copy = lone.values[*next++];
    if (!is_container(dtype)) copy.dtype = dtype;
  }
}

class OrtKernels final : public Operators {
 public:
  explicit OrtKernels(OrtApiSource source) : source_(std::move(source)) {}

  Result<> infer(const InferCall& call) const override {
    const auto question = ShapeQuestion::of(call);
    if (!question || !runtime()) return {};
    const auto ask = [&] { return runtime()->output_types(question->bytes()); };
    return question->answer(*inferences_.get(question->bytes(), ask), call);
  }

  Result<> compute(const ComputeCall& call) const override {
    if (!runtime()) return std::unexpected(runtime().error());
    if (std::optional<Result<>> done = compute_round_faulty_kernel(call, *this)) return *std::move(done);
    // One session serves every shape, but for the few kernels that cannot be made without knowing theirs.
    std::shared_ptr<const Session> session;
    for (const bool with_shapes : {false, true}) {
      Model lone = one_node_model(call.model, call.node, declare_inputs(call, with_shapes));
      if (with_shapes && !call.node.domain.empty()) declare_output_types(call, lone);
      const bool draws = seed_random_nodes(lone);
      const std::string bytes = to_onnx_bytes(lone);
      const auto open = [&] { return runtime()->open(bytes); };
      session = draws ? std::make_shared<const Session>(open()) : sessions_.get(bytes, open);
      if (*session) return runtime()->run((*session)->get(), lone, call);
    }
    const Error& error = session->error();
    return reworded(is_type_or_shape_error(error) ? Status::invalid_input : Status::unsupported, error.message);
  }

 private:
  const Result<Runtime>& runtime() const {
    std::call_once(started_, [&] { runtime_ = Runtime::start(source_); });
    return runtime_;
  }

  OrtApiSource source_;
  mutable std::once_flag started_;
  mutable Result<Runtime> runtime_;  // before the sessions, which it must outlive
  mutable ModelCache<Session> sessions_{sessions_max};
  mutable ModelCache<InferredTypes> inferences_{inferences_max};
};

}  // namespace

std::unique_ptr<Operators> make_ort_kernels(OrtApiSource api) { return std::make_unique<OrtKernels>(std::move(api)); }

}  // namespace fakenpu
