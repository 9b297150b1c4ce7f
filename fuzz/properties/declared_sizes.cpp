#include <algorithm>

#include "fuzz/properties/properties.h"
#include "sim/base/enum_names.h"

namespace fakenpu {

Judgement results_are_as_declared(const Evidence& evidence) {
  const Model& model = evidence.scenario.model;
  const auto agrees = [](std::int64_t size, const DeclaredDim& dim) { return dim.size.value_or(size) == size; };
  for (const Truth& truth : evidence.truths) {
    for (const ValueId output : model.main().outputs) {
      const Tensor& tensor = truth.reference.values[output];
      const Value& declared = model.values[output];
      if (truth.reference.misfit || !tensor || !declared.dims) continue;
      if (tensor.dtype() == declared.dtype && std::ranges::equal(tensor.shape(), *declared.dims, agrees)) continue;
      return broken("declared shape", "the kernels make \"{}\" {}{}, but the generator worked out another shape",
                    declared.name, name_of(tensor.dtype()), to_string(tensor.shape()));
    }
  }
  return std::nullopt;
}

}  // namespace fakenpu
