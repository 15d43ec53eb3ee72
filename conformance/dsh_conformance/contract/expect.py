"""How a check says that a promise was broken."""

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any


class Violation(AssertionError):
    def __init__(self, what: str, expected: str, actual: str) -> None:
        super().__init__(f"{what}: expected {expected}, got {actual}")
        self.what = what
        self.expected = expected
        self.actual = actual


class NotApplicable(Exception):
    """The clause says nothing about this subject. The message is the reason."""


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

    def satisfies(self, holds: object, expected: str) -> None:
        if not holds:
            raise Violation(self.what, expected, show(self.actual))

    def equals(self, expected: object) -> None:
        if self.actual != expected:
            raise Violation(self.what, show(expected), show(self.actual))

    def is_one_of(self, allowed: Collection[object]) -> None:
        self.satisfies(self.actual in allowed, " or ".join(sorted(map(show, allowed))))

    def is_between(self, least: float, most: float) -> None:
        self.satisfies(self.actual is not None and least <= self.actual <= most, f"{least} to {most}")

    def holds_exactly(self, expected: Iterable[Any]) -> None:
        """The same items, each as often, in any order."""
        wanted = sorted(expected)
        self.satisfies(Counter(self.actual) == Counter(wanted), show(wanted) if wanted else "none")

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
        self.satisfies(holds, show(sorted(required)) + (f" and any of {show(optional)}" if optional else ""))
