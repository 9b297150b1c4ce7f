#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "analysis/explain/explanation.h"
#include "support/text/words.h"

// What the reports share. All of it is plain text, for each report to escape. Steps count from 1.
namespace fakenpu::explainer {

std::string to_string(const Explanation::Bytes& bytes);  // "3.2 MB", "unbounded"

// Rounded down, so that 100% means all.
std::string percent_text(double percent);

// At most so many characters, cut in the middle.
std::string shortened(std::string_view text, std::size_t length_max);

// The names of a short step, or the commonest operators of a long one: "53 Conv, 49 Relu, ...".
std::string contents_of(const Explanation& explanation, const Explanation::Step& step);

// `a (Relu) -> b (Sum, on cpu) -> c (Relu)`, for a step that has `split_from`.
std::string split_of(const Explanation& explanation, const Explanation::Step& step);

// A colour for each accelerator and grey for the host CPU, or for `none`. Dark text reads well on the light one.
struct Colour {
  std::string_view strong;
  std::string_view light;
};
Colour colour_of(const Explanation& explanation, std::size_t device);

}  // namespace fakenpu::explainer
