#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "fuzz/generate/builder.h"

namespace fakenpu::generation {

class Grower;

// One try at adding to the open graph.
struct Site {
  Builder& builder;
  Choices& choices;
  Grower& grower;       // for bodies
  std::string_view op;  // of the recipe
  const Operand& x;     // a first operand, of the kind that the recipe wants
  int room;             // nodes that may still be added: at least 1

  // Whether there is room for so many nodes, and the user allows these further operators.
  bool can_add(int nodes, std::initializer_list<std::string_view> ops = {}) const {
    return room >= nodes && std::ranges::all_of(ops, [&](std::string_view other) { return builder.allows(other); });
  }
};

// When a recipe is used without the user naming its operator.
enum class Use : std::uint8_t {
  always,
  unoptimised,  // an optimiser may fuse it into something that rounds differently
  native,       // other kernels than the reference's round it differently, or may lack it
  on_request,
};

// A way to add an operator, alone or with those that usually surround it. `add` may add nothing, if the operand does
// not suit. To generate a new operator, add a row to the table of the file where it belongs.
struct Recipe {
  std::string_view op;
  Family family;
  int weight;
  void (*add)(const Site&);
  Want want;
  Use use = Use::always;
};

inline constexpr Want with_axis{.rank_from = 1};

std::span<const Recipe> elementwise_recipes();
std::span<const Recipe> layout_recipes();
std::span<const Recipe> reduction_recipes();
std::span<const Recipe> dynamic_shape_recipes();
std::span<const Recipe> control_flow_recipes();
std::span<const Recipe> quantised_recipes();
std::span<const Recipe> ssd_recipes();
std::span<const Recipe> network_recipes();

}  // namespace fakenpu::generation
