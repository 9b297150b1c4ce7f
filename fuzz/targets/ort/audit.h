#pragma once

#include <functional>
#include <vector>

#include "fuzz/targets/ort/trial.h"

namespace fakenpu {

struct AuditCase {
  const Scenario& scenario;
  const Trial& trial;
  std::vector<const Profile*> fakes;  // in the order of their providers; none with a user's provider
  bool with_fakes = true;
  // The same scenario on ONNX Runtime's CPU alone. What fails there, unoptimised, may only be unsupported.
  std::function<const Trial&(bool optimize)> control;

  const Profile& fake_of(const Record& record) const;
};

// Judges a trial by the fakes' records and by what ONNX Runtime documents. Fills in all of the observation but the
// steps, the marks and the tolerance. It stops at the first run with a finding, since what follows is a consequence.
Observation audit(const AuditCase& judged);

// The findings on where the nodes went. Of a session that was not created, only dropped claims can be told.
std::vector<Finding> audit_placement(const AuditCase& judged);

}  // namespace fakenpu
