"""How a tool talks to the harness.

A tool is a generator: it yields an operation of bridge/sessions.js and is sent the reply.
So one thread serves any number of calls, and dropping the generator cancels the call.
"""

from collections.abc import Generator
from typing import Any

Json = dict[str, Any]
type Steps[T] = Generator[tuple[str, Json], Any, T]

# Logs that are read at once. More gains nothing: decoding them shares the harness's one thread.
LANES = 8


class ToolError(Exception):
    """A failure that the model is told about."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


def ask(operation: str, **arguments: object) -> Steps[Any]:
    return (yield operation, {name: value for name, value in arguments.items() if value is not None})
