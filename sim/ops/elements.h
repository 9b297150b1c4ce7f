#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "sim/ops/builtin.h"

// Small integer tensors that are known element by element: how bounds get from a Shape to a Reshape.
// Exporters also scale sizes in float32. A float that comes from a size is known by the integers on either side of it,
// which integer arithmetic would get wrong, so only rules that say so carry it.
namespace fakenpu::ops {

// Enough for the pads of a tensor of the highest rank.
inline constexpr std::size_t elements_max = 2 * limits::rank;

// The number of elements, if these facts describe a tensor that could be known element by element.
std::optional<std::size_t> element_count(const Facts& facts);

// True for such a tensor if something is known of its elements. A float constant does not count.
inline bool has_elements(const Facts& facts) {
  return facts.elements || (facts.value && !is_float(facts.dtype) && element_count(facts));
}
inline bool has_integers(const Facts& facts) { return !is_float(facts.dtype) && has_elements(facts); }

// The integers on either side of a float that is between these two.
Dim enclosing(float min, float max);

// One range per element, which is that of the type where no more is known. Nothing if there is no `element_count`.
std::optional<Dims> elements_of(const Facts& facts);

// Records them, unless there is no `element_count`. One that may not fit the type becomes any number of that type.
void set_elements(Facts& facts, std::span<const Dim> elements);

// What `integers` will give in a run, as ranges or exactly. Nothing if that is not known.
std::optional<Dims> ranges(const InferCall& call, std::size_t index, std::string_view attribute = {});
std::optional<Integers> known_integers(const InferCall& call, std::size_t index, std::string_view attribute = {});

// Sets the elements of output 0 from those at the same place in the broadcast operands, if all are known integers.
using ElementRule = Dim (*)(std::span<const Dim> operands, const Symbols& symbols);
void combine_elements(const InferCall& call, ElementRule rule);

// Sets the elements of the outputs of an operator that only rearranges, by running its kernel on their positions.
void move_elements(const InferCall& call, const Builtin& builtin);

}  // namespace fakenpu::ops
