#pragma once

// For RapidCheck: `scenarios`, a generator that shrinks, and `objections`.
#include "fuzz/testing/scenarios.h"
