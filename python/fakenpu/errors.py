"""What an adapter raises to tell fakenpu how a scenario ended."""


class Skip(Exception):
    """The runtime cannot express this scenario. The argument says why; reports count skips by it."""


class Failure(Exception):
    """A failure with a status of docs/runtime.md. `rule` names its kind, free of names and numbers."""

    def __init__(self, status: str, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.rule = rule or status
