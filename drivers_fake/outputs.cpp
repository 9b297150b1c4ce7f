#include "drivers_fake/outputs.h"

#include <algorithm>
#include <cmath>

namespace fakenpu {

DriverStatus deliver_outputs(std::span<const Tensor> outputs, ShapeReports reports, std::span<OutputSlot> slots) {
  bool all_fit = true;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const bool too_small = outputs[i].bytes().size() > slots[i].buffer.size();
    slots[i].too_small = too_small;
    if (reports == ShapeReports::exact || (reports == ShapeReports::one_at_a_time && too_small))
      slots[i].shape = outputs[i].shape();
    all_fit &= !too_small;
    if (too_small && reports == ShapeReports::one_at_a_time) break;
  }
  if (!all_fit) return DriverStatus::too_small;

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::ranges::copy(outputs[i].bytes(), slots[i].buffer.begin());
    slots[i].shape = outputs[i].shape();
    if (is_host_only(outputs[i].dtype())) slots[i].host_only = outputs[i];
  }
  return DriverStatus::ok;
}

void corrupt_outputs(std::span<Tensor> outputs) {
  for (Tensor& output : outputs) {
    if (output.size() == 0) continue;
    output = output.clone();
    if (is_float(output.dtype())) {
      // Positive and far off, so that neither a Relu nor a tolerance hides it.
      output.set_number(0, std::isfinite(output.number(0)) ? 2 * std::abs(output.number(0)) + 1 : 0);
    } else {
      output.set_integer(0, output.integer(0) ^ 1);
    }
  }
}

}  // namespace fakenpu
