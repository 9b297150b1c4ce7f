#include "sim/execute/request.h"

#include <algorithm>
#include <map>

#include "sim/base/enum_names.h"
#include "sim/base/fail.h"

namespace fakenpu {
namespace {

struct SymbolUse {
  std::string_view input;
  std::int64_t size = 0;
};

Result<> check_input(const Value& input, const Tensor& tensor, std::map<std::string_view, SymbolUse>& symbols) {
  if (!tensor) return fail(Status::invalid_input, "input \"{}\" is missing", input.name);
  if (tensor.dtype() != input.dtype) {
    return fail(Status::invalid_input, "input \"{}\" has type {}, expected {}", input.name, name_of(tensor.dtype()),
                name_of(input.dtype));
  }
  if (!input.dims) return {};
  if (tensor.rank() != input.dims->size()) {
    return fail(Status::invalid_input, "input \"{}\" has rank {}, expected {}", input.name, tensor.rank(),
                input.dims->size());
  }
  for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
    const DeclaredDim& dim = (*input.dims)[axis];
    const std::int64_t size = tensor.shape()[axis];
    if (dim.size && *dim.size != size) {
      return fail(Status::invalid_input, "input \"{}\" axis {} is {}, expected {}", input.name, axis, size, *dim.size);
    }
    if (dim.size || dim.symbol.empty()) continue;
    // Shape inference relies on it.
    const SymbolUse& first = symbols.try_emplace(dim.symbol, input.name, size).first->second;
    if (first.size != size) {
      return fail(Status::invalid_input, "input \"{}\" axis {} is {}, but its dimension {} is {} in \"{}\"", input.name,
                  axis, size, dim.symbol, first.size, first.input);
    }
  }
  return {};
}

}  // namespace

Signature::Signature(const Model& model) {
  inputs.reserve(model.main().inputs.size());
  outputs.reserve(model.main().outputs.size());
  for (const ValueId input : model.main().inputs) inputs.push_back(model.values[input]);
  for (const ValueId output : model.main().outputs) outputs.push_back(model.values[output].name);
}

Result<CheckedRequest> check_request(const Signature& signature, const RunRequest& request) {
  CheckedRequest checked{std::vector<const Tensor*>(signature.inputs.size()),
                         std::vector<const Buffer*>(signature.outputs.size())};
  for (const auto& [name, tensor] : request.inputs) {
    const auto input = std::ranges::find(signature.inputs, name, &Value::name);
    if (input == signature.inputs.end()) return fail(Status::invalid_input, "the model has no input \"{}\"", name);
    if (std::exchange(checked.inputs[input - signature.inputs.begin()], &tensor) != nullptr) {
      return fail(Status::invalid_input, "input \"{}\" is given twice", name);
    }
  }
  for (const auto& [name, buffer] : request.output_buffers) {
    const auto output = std::ranges::find(signature.outputs, name);
    if (output == signature.outputs.end()) return fail(Status::invalid_input, "the model has no output \"{}\"", name);
    checked.output_buffers[output - signature.outputs.begin()] = &buffer;
  }

  std::map<std::string_view, SymbolUse> symbols;
  for (std::size_t i = 0; i < signature.inputs.size(); ++i) {
    if (checked.inputs[i] == nullptr) checked.inputs[i] = &signature.inputs[i].initializer;
    FAKENPU_TRY(check_input(signature.inputs[i], *checked.inputs[i], symbols));
  }
  return checked;
}

Result<> check_bounds(const Program& program, const CheckedRequest& request) {
  for (std::size_t i = 0; i < request.inputs.size(); ++i) {
    const ValueId input = program.model.main().inputs[i];
    const Facts& facts = program.facts[input];
    const Shape& shape = request.inputs[i]->shape();
    if (facts.admits(shape)) continue;
    const std::string& name = program.model.values[input].name;
    if (shape.size() != facts.dims->size()) {
      return fail(Status::out_of_bounds, "input \"{}\" has rank {}, outside {}", name, shape.size(), to_string(facts));
    }
    const auto [dim, size] = std::ranges::mismatch(*facts.dims, shape, &Dim::contains);
    return fail(Status::out_of_bounds, "input \"{}\" axis {} is {}, outside {}..{}", name, size - shape.begin(), *size,
                dim->min, dim->max);
  }
  return {};
}

}  // namespace fakenpu
