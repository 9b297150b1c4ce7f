#include "fuzz/targets/unheeded.h"

namespace fakenpu {

std::vector<std::string> unheeded_keys(const Traits& traits, std::span<const Profile> devices) {
  const Profile usual;
  std::vector<std::string> keys;
  for (const Profile& device : devices) {
    const auto note = [&](const char* key, auto member) {
      if (device.*member != usual.*member) keys.push_back(device.name + '.' + key);
    };
    if (traits.fake_devices != Support::yes) note("faults", &Profile::faults);
    // A real device takes the place of the fakes, so nobody expects it to follow their rules.
    if (traits.fake_devices == Support::no) continue;
    if (traits.fake_devices != Support::yes) note("shape_reports", &Profile::shape_reports);
    if (traits.half_devices != Support::yes) note("precision", &Profile::precision);
    if (!traits.device_memory) note("device_memory", &Profile::device_memory);
    if (!traits.changes_layout) {
      note("layout", &Profile::layout);
      note("except_nhwc", &Profile::except_nhwc);
    }
    if (traits.step_rules != Support::yes) {
      note("boundary_dtypes", &Profile::boundary_dtypes);
      note("max_partitions", &Profile::max_partitions);
      note("min_partition_nodes", &Profile::min_partition_nodes);
      note("not_alone", &Profile::not_alone);
      note("constant_partitions", &Profile::constant_partitions);
    }
  }
  return keys;
}

}  // namespace fakenpu
