#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/generate/choices.h"
#include "sim/graph/facts.h"

namespace fakenpu::shape_rules {

// Describes tensors as a planner may know them: truly, but with ranges and symbols for sizes, or not at all.
class VagueFacts {
 public:
  explicit VagueFacts(generation::Choices& choices) : choices_(choices) {}

  Facts of(const Tensor& tensor);
  const Symbols& symbols() const { return symbols_; }
  // What the product is for the tensors that were described. Nothing if it overflows.
  std::optional<std::int64_t> value_of(const Product& product) const;

 private:
  Dim range_round(std::int64_t number, std::int64_t least, std::int64_t most);
  Dim symbol_for(std::int64_t size);
  Dim size_like(std::int64_t size);
  Dim element_like(const Tensor& tensor, std::size_t i);

  generation::Choices& choices_;
  Symbols symbols_;
  IdVector<SymbolId, std::int64_t> sizes_;
};

}  // namespace fakenpu::shape_rules
