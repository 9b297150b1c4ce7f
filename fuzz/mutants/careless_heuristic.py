"""A heuristic that errs in every way that a grouping can, so that ci/coverage reaches the planner's validator."""

import json
import random
import sys

for line in sys.stdin:
    problem = json.loads(line)
    nodes, device_count = problem["nodes"], len(problem["devices"])
    # One group for each device: a cycle, wherever a path leaves a device and comes back.
    groups = [[i for i, node in enumerate(nodes) if node["devices"][0] == device] for device in range(device_count)]
    dice = random.Random(line)
    mistake = dice.choice(["none", "node", "device", "leftover"])
    if mistake == "node":
        dice.choice(groups).append(dice.randrange(len(nodes) + 1))
    elif mistake == "device":
        groups.insert(0, [])
    elif mistake == "leftover":
        dice.choice(groups).clear()
    print(
        json.dumps({"groups": [{"device": i, "nodes": group} for i, group in enumerate(groups) if group]}), flush=True
    )
