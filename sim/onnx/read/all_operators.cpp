#include "sim/onnx/read/all_operators.h"

#include <algorithm>

#include "sim/base/fail.h"
#include "sim/onnx/read/protos.h"
#include "sim/onnx/runtime/model_cache.h"
#include "sim/onnx/runtime/one_node.h"
#include "sim/onnx/runtime/ort_kernels.h"
#include "sim/onnx/runtime/ort_library.h"

namespace fakenpu {
namespace {

constexpr std::size_t inferences_max = 16384;

// A dimension of one of the node's operands that the model gives this name.
Dim dim_named(const InferCall& call, const std::string& symbol) {
  for (std::size_t i = 0; !symbol.empty() && i < call.node.inputs.size(); ++i) {
    if (call.inputs[i] == nullptr) continue;
    const auto& declared = call.model.values[call.node.inputs[i]].dims;
    const auto& dims = call.inputs[i]->dims;
    if (!declared || !dims || declared->size() != dims->size()) continue;
    const auto found = std::ranges::find(*declared, symbol, &DeclaredDim::symbol);
    if (found != declared->end()) return (*dims)[found - declared->begin()];
  }
  return {};
}

// Where nothing knows the operator, the model's own word is all there is.
void take_declared_types(const InferCall& call) {
  for (std::size_t i = 0; i < call.outputs.size(); ++i) {
    Facts& facts = call.outputs[i];
    if (!call.node.outputs[i] || facts.dtype != DType::undefined) continue;
    const Value& declared = call.model.values[call.node.outputs[i]];
    facts.dtype = declared.dtype;
    if (!declared.dims) continue;
    facts.dims.emplace();
    for (const DeclaredDim& dim : *declared.dims) {
      facts.dims->push_back(dim.size ? Dim::fixed(*dim.size) : dim_named(call, dim.symbol));
    }
  }
}

// libonnx's rules divide by these attributes, or index with them, unchecked.
Result<> check_unguarded_attributes(const InferCall& call) {
  const auto check = [&](std::string_view name, std::int64_t min, std::int64_t max) -> Result<> {
    const auto value = call.node.attribute_or(name, min);
    if (min <= value && value <= max) return {};
    return fail(Status::invalid_model, "{} is {}, outside {}..{}", name, value, min, max);
  };
  if (call.node.is("GatherND")) return check("batch_dims", 0, limits::rank);
  if (call.node.is("DepthToSpace") || call.node.is("SpaceToDepth")) return check("blocksize", 1, INT32_MAX);
  // With four axes the heads have their own, and exporters write 0 here.
  const bool merged_heads =
      call.node.is("Attention") && call.node.input(0) && call.inputs[0]->dims && call.inputs[0]->dims->size() == 3;
  return merged_heads ? check("kv_num_heads", 1, INT32_MAX) : Result<>();
}

class ForeignOperators final : public Operators {
 public:
  Result<> infer(const InferCall& call) const override {
    const bool standard = has_schema(call.node, call.model.opset(call.node.domain));
    FAKENPU_TRY(standard ? infer_by_schema(call) : kernels_->infer(call));
    take_declared_types(call);
    return {};
  }

  Result<> compute(const ComputeCall& call) const override {
    FAKENPU_TRY(check_sizes_ahead(call));
    return kernels_->compute(call);
  }

 private:
  Result<> infer_by_schema(const InferCall& call) const {
    FAKENPU_TRY(check_unguarded_attributes(call));
    const auto question = ShapeQuestion::of(call);
    if (!question) return {};
    const auto ask = [&] { return infer_output_types(question->bytes()); };
    return question->answer(*inferences_.get(question->bytes(), ask), call);
  }

  // ONNX Runtime would allocate and fill an output of any size before we saw it.
  Result<> check_sizes_ahead(const ComputeCall& call) const {
    if (!has_schema(call.node, call.model.opset(call.node.domain))) return {};
    std::vector<Facts> facts(call.inputs.size());
    std::vector<const Facts*> inputs(call.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (call.inputs[i] == nullptr) continue;
      facts[i] = Facts::of_constant(*call.inputs[i]);
      inputs[i] = &facts[i];
    }
    std::vector<Facts> outputs(call.outputs.size());
    if (!infer_by_schema({call.model, call.node, inputs, outputs, Symbols()})) return {};  // the kernel will say why
    for (const Facts& output : outputs) {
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
};

}  // namespace

std::unique_ptr<Operators> make_all_operators() {
  // It lives as long as the library that it loads: at exit, ONNX Runtime may be gone before a session's owner is.
  static const auto* const foreign = new ForeignOperators();
  return std::make_unique<BuiltinOperators>(foreign);
}

}  // namespace fakenpu
