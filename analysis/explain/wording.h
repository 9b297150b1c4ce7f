#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "analysis/explain/explanation.h"
#include "support/text/words.h"

// What the reports share. All of it is plain text, for each report to escape. Steps count from 1.
namespace fakenpu::explainer {

std::string to_string(const Explanation::Bytes& bytes);  // "3.2 MB", "unbounded"

// Rounded down, so that 100% means all.
std::string percent_text(double percent);

// "a, b and c". A long list ends in "and 4 more".
std::string listed(std::span<const std::string> items);

// "0.125x", for a time against that of the CPU alone; "?" if it is not known.
std::string time_text(const Figures& figures);

// "it beats the CPU alone: ...". Empty if the time is not known.
std::string speed_of(const Figures& figures);

// Which graph is explained, where ONNX Runtime has a part in that. Else empty.
std::string graph_of(const Explanation& explanation);

// "verified", or what was done instead.
std::string_view standing_of(const Explanation::Fix& fix);

// Types and shapes with the names that the model gives the dimensions of its inputs. The program must outlive it.
class DimensionNames {
 public:
  explicit DimensionNames(const Program& program);

  std::string of(ValueId value) const;  // "float32[batch,4*seq,64]"
  // Its reason, with those names in the value at fault.
  std::string in(const Refusal& refusal) const;

 private:
  std::string of(const Dim& dim) const;

  const ValueFacts& facts_;
  std::map<SymbolId, std::string_view> names_;
};

// At most so many characters, cut in the middle.
std::string shortened(std::string_view text, std::size_t length_max);

// The names of a short step, or the commonest operators of a long one: "53 Conv, 49 Relu, ...".
std::string contents_of(const Explanation& explanation, const Explanation::Step& step);

// Its operators, the commonest first: "MatMul, Erf".
std::string operators_of(const Explanation& explanation, const Explanation::Step& step);

// `a (Relu) -> b (Sum, on cpu) -> c (Relu)`, for a step that has `split_from`.
std::string split_of(const Explanation& explanation, const Explanation::Step& step);

// A colour for each accelerator and grey for the host CPU, or for `none`. Dark text reads well on the light one.
struct Colour {
  std::string_view strong;
  std::string_view light;
};
Colour colour_of(const Explanation& explanation, std::size_t device);

}  // namespace fakenpu::explainer
