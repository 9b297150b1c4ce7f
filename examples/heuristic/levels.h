#pragma once

#include <fakenpu/heuristic.h>

// A node's level is the most changes of device on any path to it. One device's nodes of one level form a group.
fakenpu::Grouping group_by_level(const fakenpu::Problem& problem);

// Counts only the changes away from the node's own device, which makes larger groups. No path leaves such a group and
// comes back, and yet the heuristic is wrong. levels_test.cpp has the fuzzer show why.
fakenpu::Grouping group_by_visit(const fakenpu::Problem& problem);
