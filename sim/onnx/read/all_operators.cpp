#include "sim/onnx/read/all_operators.h"

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "sim/base/fail.h"
#include "sim/graph/declared.h"
#include "sim/onnx/read/dry_run.h"
#include "sim/onnx/read/protos.h"
#include "sim/onnx/runtime/containers.h"
#include "sim/onnx/runtime/model_cache.h"
#include "sim/onnx/runtime/one_node.h"
#include "sim/onnx/runtime/ort_kernels.h"
#include "sim/onnx/runtime/ort_library.h"

namespace fakenpu {
namespace {

constexpr std::size_t inferences_max = 16384;

// The model's own word, where nothing knows the operator. Outside ONNX's domains, inference is often partial, so there
// the model also fills in the sizes that it left open.
void take_declared_types(const InferCall& call, bool standard) {
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    Facts& facts = call.outputs[i];
    if (!call.node.outputs[i] || (standard && facts.dtype != DType::undefined)) continue;
    const Value& declared = call.model.values[call.node.outputs[i]];
    if (facts.dtype == DType::undefined) facts = declared_facts(declared);
    if (!declared.dims) continue;
    if (!facts.dims) facts.dims = Dims(declared.dims->size());
    if (facts.dims->size() != declared.dims->size()) continue;
    for (std::size_t axis = 0; axis < facts.dims->size(); ++axis) {
      const DeclaredDim& stated = (*declared.dims)[axis];
      Dim& dim = (*facts.dims)[axis];
      if (dim == Dim())
        dim = stated.size ? Dim::fixed(*stated.size) : dim_named(stated.symbol, call.model, call.node, call.inputs);
    }
  }
}

// libonnx indexes with these unchecked. A near miss spoils memory without a crash, which a dry run does not show.
Result<> check_index_attributes(const InferCall& call) {
  const auto at_least = [&](std::string_view name, std::int64_t least) -> Result<> {
    const auto value = call.node.attribute_or(name, least);
    if (least <= value && value <= std::int64_t{limits::rank}) return {};
    return fail(Status::invalid_model, "{} is {}, outside {}..{}", name, value, least, limits::rank);
  };
  if (call.node.is("GatherND")) return at_least("batch_dims", 0);
  if (!call.node.is("LayerNormalization") || !call.inputs[0]->dims) return {};
  if (call.inputs[0]->dims->empty()) return fail(Status::invalid_model, "a scalar has no axis to normalise");
  return at_least("axis", -std::ssize(*call.inputs[0]->dims));
}

bool has_fixed_outputs(const InferCall& call) {
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    const Facts& output = call.outputs[i];
    if (call.node.outputs[i] && (output.dtype == DType::undefined || !output.fixed_shape())) return false;
  }
  return true;
}

class ForeignOperators final : public Operators {
 public:
  Result<> infer(const InferCall& call) const override {
    const bool standard = has_schema(call.node, call.model.opset(call.node.domain));
    FAKENPU_TRY(standard ? infer_by_schema(call, Place::child) : infer_by_runtime(call));
    take_declared_types(call, standard);
    return {};
  }

  Result<> compute(const ComputeCall& call) const override {
    if (std::optional<Result<>> done = compute_on_containers(call)) return *std::move(done);
    FAKENPU_TRY(check_sizes_ahead(call));
    return kernels_->compute(call);
  }

 private:
  enum class Place : std::uint8_t { child, this_process };

  Result<> infer_by_schema(const InferCall& call, Place place) const {
    FAKENPU_TRY(check_index_attributes(call));
    const auto question = ShapeQuestion::of(call);
    if (!question) return {};
    const std::string& bytes = question->bytes();
    const auto ask = [&] {
      static RuleProcess child(infer_graph_outputs);
      return (place == Place::child ? child.ask(call, bytes) : infer_graph_outputs(bytes)).and_then(output_types_of);
    };
    return question->answer(*inferences_.get(bytes, ask), call);
  }

  Result<> infer_by_runtime(const InferCall& call) const {
    const auto question = ShapeQuestion::of(call);
    if (!question) return {};
    const auto rule = [&] { std::ignore = kernels_->infer(call); };
    const auto dry_run = [&] { return dry_run_rule(call, question->bytes().size(), rule); };
    FAKENPU_TRY(Result<>(*dry_runs_.get(question->bytes(), dry_run)));
    return kernels_->infer(call);
  }

  // Empty if no rule accepts the node: its kernel will say why. It needs no child process, since whoever guards the
  // kernel guards this too.
  std::vector<Facts> infer_outputs(const ComputeCall& call) const {
    std::vector<Facts> facts(call.inputs.size());
    std::vector<const Facts*> inputs(call.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (call.inputs[i] == nullptr) continue;
      facts[i] = Facts::of_constant(*call.inputs[i]);
      inputs[i] = &facts[i];
    }
    std::vector<Facts> outputs(call.outputs.size());
    const Symbols symbols;
    const InferCall question{call.model, call.node, inputs, outputs, symbols};
    // Most operators that lack a built-in kernel do have a built-in rule, which costs far less than libonnx's.
    if (BuiltinOperators().infer(question) && has_fixed_outputs(question)) return outputs;
    std::ranges::fill(outputs, Facts());
    const bool standard = has_schema(call.node, call.model.opset(call.node.domain));
    return standard && infer_by_schema(question, Place::this_process) ? outputs : std::vector<Facts>();
  }

  // ONNX Runtime would allocate and fill an output of any size before we saw it.
  Result<> check_sizes_ahead(const ComputeCall& call) const {
    for (const Facts& output : infer_outputs(call)) {
      const auto shape = output.fixed_shape();
      if (shape && byte_size(output.dtype, *shape).value_or(SIZE_MAX) > call.tensor_bytes_max) {
        return std::unexpected(Tensor::allocate(output.dtype, *shape, call.tensor_bytes_max).error());
      }
    }
    return {};
  }

  std::unique_ptr<Operators> kernels_ =
      make_ort_kernels([] { return load_ort_library().transform([](const OrtLibrary& ort) { return ort.api; }); });
  mutable ModelCache<InferredTypes> inferences_{inferences_max};
  mutable ModelCache<Result<>> dry_runs_{inferences_max};
};

}  // namespace

std::unique_ptr<Operators> make_all_operators() {
  // It lives as long as the library that it loads: at exit, ONNX Runtime may be gone before a session's owner is.
  static const auto* const foreign = new ForeignOperators();
  return std::make_unique<BuiltinOperators>(foreign);
}

}  // namespace fakenpu
