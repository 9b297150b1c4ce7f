"""The heuristic of levels.cpp as a program: fakenpu fuzz --heuristic-cmd 'python3 levels.py'."""

import json
import sys
from typing import Any


def group_by_level(problem: dict[str, Any]) -> dict[str, Any]:
    """A node's level is the most changes of device on any path to it."""
    devices = [node["devices"][0] for node in problem["nodes"]]
    levels: list[int] = []
    groups: dict[tuple[int, int], list[int]] = {}
    for i, node in enumerate(problem["nodes"]):
        levels.append(max((levels[p] + (devices[p] != devices[i]) for p in node["preds"]), default=0))
        groups.setdefault((devices[i], levels[i]), []).append(i)
    return {"groups": [{"device": d, "nodes": nodes} for (d, _), nodes in groups.items()], "offloads_all": True}


for line in sys.stdin:
    print(json.dumps(group_by_level(json.loads(line))), flush=True)
