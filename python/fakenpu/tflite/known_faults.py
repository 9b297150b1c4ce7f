"""The faults of TFLite that docs/findings.md describes. Each has its workaround where its operator is converted."""

STALE_BRANCH_OUTPUT = "if-stale-output"
BROADCAST_TO_EMPTY = "broadcast-to-empty"

_CRASH = "no-crash", "died of SIG"
_WRONG_VALUE = "same-results", "element"
_SIGNS = {
    STALE_BRANCH_OUTPUT: [_WRONG_VALUE, _CRASH],
    BROADCAST_TO_EMPTY: [_CRASH],
}
KNOWN_FAULTS = [
    {"id": fault, "signs": [{"property": broken, "message": [words]} for broken, words in signs]}
    for fault, signs in _SIGNS.items()
]

# Those that the conversion under way works round.
avoided: set[str] = set()
