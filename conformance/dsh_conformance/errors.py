"""The two ways in which a command ends without a verdict on the subject."""


class GateError(Exception):
    exit_code: int


class UsageError(GateError):
    """Wrong arguments or config."""

    exit_code = 2


class NoVerdict(GateError):
    """The gate could not check. Never a pass, and never the subject's fault."""

    exit_code = 3
