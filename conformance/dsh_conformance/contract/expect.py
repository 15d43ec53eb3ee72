"""How a check says that a promise was broken."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


class Violation(AssertionError):
    def __init__(self, what: str, expected: str, actual: str, gist: str | None = None) -> None:
        super().__init__(f"{what}: expected {expected}, got {actual}")
        self.what = what
        self.expected = expected
        self.actual = actual
        self.gist = actual if gist is None else gist  # What of `actual` tells one way of failing from another.
        self.remark: str | None = None  # What the gate found out about the cause afterwards.


class NotApplicable(Exception):
    """The clause says nothing about this subject. The message is the reason."""


Listener = Callable[[Violation], None]
LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextlib.contextmanager
def reporting_to(listener: Listener | None) -> Iterator[None]:
    """With a listener, a check goes on after a failed `expect`, so that a known breach cannot hide a new one.

    With none, as by default, the first one is raised.
    """
    token = LISTENER.set(listener)
    try:
        yield
    finally:
        LISTENER.reset(token)


def report(violation: Violation) -> None:
    if (listener := LISTENER.get()) is None:
        raise violation
    listener(violation)


def show(value: object) -> str:
    """A value as a JavaScript author would write it."""
    return json.dumps(
        value, ensure_ascii=False, default=lambda item: sorted(item) if isinstance(item, set) else str(item)
    )


@dataclass(frozen=True)
class expect:
    """`expect(found.ids, "the sessions found").equals(["wanted"])`"""

    actual: Any
    what: str

    def satisfies(self, holds: object, expected: str, gist: str | None = None) -> None:
        if not holds:
            report(Violation(self.what, expected, show(self.actual), gist))

    def equals(self, expected: object) -> None:
        if self.actual != expected:
            self.satisfies(False, show(expected))

    def is_one_of(self, allowed: Collection[object]) -> None:
        self.satisfies(self.actual in allowed, " or ".join(sorted(map(show, allowed))))

    def is_between(self, least: float, most: float) -> None:
        self.satisfies(self.actual is not None and least <= self.actual <= most, f"{least} to {most}")

    def holds_exactly(self, expected: Iterable[Any]) -> None:
        """The same items, each as often, in any order."""
        wanted = sorted(expected)
        self._in_any_order(Counter(self.actual) == Counter(wanted), show(wanted) if wanted else "none")

    def is_empty(self) -> None:
        self.satisfies(not self.actual, "none")

    def includes(self, item: object) -> None:
        self.satisfies(item in self.actual, f"it to include {show(item)}")

    def lacks(self, item: object) -> None:
        self.satisfies(item not in self.actual, f"it not to include {show(item)}")

    def lies_within(self, required: Collection[Any], allowed: Collection[Any]) -> None:
        """Each required item, no item that is not allowed, and none twice."""
        holds = set(required) <= set(self.actual) <= set(allowed) and len(set(self.actual)) == len(self.actual)
        optional = set(allowed) - set(required)
        parts = [*([show(sorted(required))] if required else []), *([f"any of {show(optional)}"] if optional else [])]
        self._in_any_order(holds, " and ".join(parts) or "none", ignored=optional)

    def _in_any_order(self, holds: bool, expected: str, ignored: Collection[Any] = ()) -> None:
        if not holds:
            self.satisfies(False, expected, show(sorted(show(item) for item in self.actual if item not in ignored)))
