"""Waiting for what a legal subject may do a little later."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from dsh_conformance.contract.expect import LISTENER, Violation, report, reporting_to
from dsh_conformance.drivers.calls import CallLedger
from dsh_conformance.harness.harness import Host

LATE = "It would have passed a moment later, see settle_seconds"


def poll[T](condition: Callable[[], T], patience: float) -> T:
    """The condition's first true value, or its last one when the time is up."""
    deadline, pause = time.monotonic() + patience, 0.002
    while True:
        is_last = time.monotonic() >= deadline  # Before the look, or a stall after it would end on an old answer.
        if (value := condition()) or is_last:
            return value
        time.sleep(pause)
        pause = min(pause * 2, 0.05)


def patience_of(host: Host) -> float:
    return host.timeout / 6


@dataclass
class Grace:
    """How long a failure is watched to see whether it passes by itself. It never changes a verdict, so a subject
    that has never been late is waited for in vain only once."""

    seconds: float
    was_in_vain: bool = False
    was_of_use: bool = False
    is_waived: bool = False


class Deadline:
    """The time by which the last change has to show. One serves one check."""

    def __init__(self, calls: CallLedger, grace: Grace) -> None:
        self._calls, self._grace = calls, grace
        self._end = 0.0
        self._has_watched = False

    def allow(self, seconds: float) -> None:
        self._end = max(self._end, time.monotonic() + seconds)

    @property
    def time_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def eventually[T](self, attempt: Callable[[], T], is_behind: Callable[[], bool] = lambda: True) -> T:
        """Repeats an attempt that fails until the time is up. `is_behind` tells whether waiting longer could help."""
        if self.time_left and (passed := poll(lambda: tried(attempt), self.time_left)):
            return passed[0]
        breaches: list[Violation] = []
        listener = LISTENER.get()

        def note(violation: Violation) -> None:
            breaches.append(violation)
            with reporting_to(listener):
                report(violation)

        try:
            with reporting_to(note):
                value = attempt()
        except Violation as violation:
            self._watch([*breaches, violation], attempt, is_behind)
            raise
        self._watch(breaches, attempt, is_behind)
        return value

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """For calls that are no part of a failure's evidence."""
        transcript = self._calls.transcript
        self._calls.transcript = replace(transcript, steps=list(transcript.steps))
        yield  # After a crash they are its evidence.
        self._calls.transcript = transcript

    def _watch(self, breaches: list[Violation], attempt: Callable[[], object], is_behind: Callable[[], bool]) -> None:
        grace = self._grace
        is_hopeless = self._calls.transcript.has_fault or (grace.was_in_vain and not grace.was_of_use)
        if not breaches or self._has_watched or is_hopeless or grace.is_waived:
            return
        self._has_watched = True
        with self.aside():
            grace.was_in_vain |= not poll(lambda: tried(attempt) or not is_behind(), grace.seconds)
            if tried(attempt):
                grace.was_of_use = True
                for breach in breaches:
                    breach.remark = LATE


def tried[T](attempt: Callable[[], T]) -> tuple[T] | None:
    try:
        with reporting_to(None):
            return (attempt(),)
    except Violation:
        return None
