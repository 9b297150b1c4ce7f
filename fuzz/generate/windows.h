#pragma once

#include <string_view>

#include "fuzz/generate/recipe.h"

namespace fakenpu::generation {

// How a convolution or a pool slides over its operand.
struct Window {
  Integers kernel;
  Integers strides;
  Integers dilations;
  Integers pads;
  std::string_view auto_pad = "NOTSET";
  bool rounds_up = false;
  Extents dims;  // of the result

  void state(const Site& site) const;
};

Window draw_pool_window(const Site& site, bool may_dilate);

struct Convolution {
  Window window;
  int groups = 1;
  Shape weights;

  int filters() const { return window.dims[1].min; }
  std::int64_t terms() const;  // of each sum
  void state(const Site& site) const;
};

Convolution draw_convolution(const Site& site);

}  // namespace fakenpu::generation
