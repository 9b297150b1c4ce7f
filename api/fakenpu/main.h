#pragma once

// `run_cli`: the whole command line, with your own heuristics or target.
#include "cli/cli.h"
