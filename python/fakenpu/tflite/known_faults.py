"""The faults of TFLite that docs/findings.md describes. Each has its workaround where its operator is converted, or
in workarounds.py."""

BROADCAST_TO_EMPTY = "broadcast-to-empty"
DILATED_CONV_3D = "dilated-conv-3d"
EMPTY_OPERANDS = "empty-operands-broadcast"
EMPTY_PER_CHANNEL = "empty-per-channel"
OVERWRITTEN_OPERAND = "in-place-overwrites-operand"
OVERWRITTEN_STATE = "while-overwrites-state"
REPEATED_BRANCH_OUTPUT = "if-repeated-output"
STALE_BRANCH_OUTPUT = "if-stale-output"
STALE_SHAPE = "reshape-stale-shape"

_CRASH = {"property": "no-crash", "message": ["died of SIG"]}
_WRONG_VALUE = {"property": "same-results", "message": ["element"]}
_WRONG_SHAPE = {"property": "same-results", "message": ["], expected"]}
_UNPREPARED = {"property": "driver-contract", "message": ["wrong input", "but was compiled as"]}
_NO_MEMORY = {"property": "driver-contract", "message": ["wrong output", "has no memory"]}
_OVERLAP = {"property": "driver-contract", "message": ["shared memory"]}
# fakenpu tries them in this order. The workaround for if-stale-output would also hide the one before it.
KNOWN_FAULTS = [
    {"id": EMPTY_PER_CHANNEL, "signs": [_CRASH], "operators": ["QuantizeLinear", "DequantizeLinear"]},
    {"id": BROADCAST_TO_EMPTY, "signs": [_CRASH]},  # many operators broadcast
    {"id": EMPTY_OPERANDS, "signs": [_CRASH]},
    {"id": DILATED_CONV_3D, "signs": [_WRONG_VALUE, _CRASH], "operators": ["Conv"]},
    {"id": STALE_SHAPE, "signs": [_WRONG_SHAPE, _UNPREPARED]},
    {"id": OVERWRITTEN_STATE, "signs": [_WRONG_VALUE, _CRASH], "operators": ["Loop"]},
    {"id": REPEATED_BRANCH_OUTPUT, "signs": [_WRONG_VALUE], "operators": ["If"]},
    {"id": STALE_BRANCH_OUTPUT, "signs": [_WRONG_VALUE, _CRASH, _OVERLAP, _NO_MEMORY], "operators": ["If"]},
    {"id": OVERWRITTEN_OPERAND, "signs": [_WRONG_VALUE]},  # many operators reshape
]

# Those that the conversion under way works round.
avoided: set[str] = set()
