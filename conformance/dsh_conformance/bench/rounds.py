"""Measures subjects in turns, so that a machine that slows down slows them alike, and within a budget of time."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dsh_conformance.bench.results import Results
from dsh_conformance.bench.sampling import HIT, LISTING, MISS, READING, Measured, Sampler, sampler
from dsh_conformance.bench.store import Store
from dsh_conformance.contract.expect import Violation
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.modes import Mode
from dsh_conformance.report.text import Cleaner

LEAST_TIMEOUT = 10
# Of the budget. Writing the stores takes most of the rest.
SHARE_FOR_REPEATS = 0.3


def repeats(most: int, seconds: float) -> Iterator[int]:
    """One round at least, and more while another fits."""
    started = time.monotonic()
    for done in range(most):
        if done and (time.monotonic() - started) * (done + 1) / done > seconds:
            return
        yield done


def timeout_within(budget: float) -> float:
    return max(budget / 10, LEAST_TIMEOUT)


def why_given_up(cause: HarnessDown | Violation, timeout: float, size: int) -> str:
    if isinstance(cause, Violation):
        return f"wrong answer at {size}: {cause.actual}"
    return f"over {timeout:.0f} s at {size}" if cause.hung else str(cause)


@dataclass
class Rounds:
    subjects: Mapping[str, Measured]
    store: Store
    results: Results
    cleaner: Cleaner
    runs: int
    budget: float
    _given_up: dict[tuple[str, Mode], str] = field(default_factory=dict)

    def measure(self, sizes: Sequence[int], modes: Sequence[Mode], progress: Callable[[int, int, str], None]) -> None:
        progress(len(sizes) * len(modes), 0, "")
        share = self.budget * SHARE_FOR_REPEATS / (len(sizes) * len(modes))
        for size in sizes:
            for written in self.store.grow_to(size):
                progress(0, 0, f"writing session {written} of {size}")
            for mode in modes:
                progress(0, 0, f"{size} sessions, openAt {mode}")
                self._measure_cell(mode, share)
                progress(0, 1, "")

    def _measure_cell(self, mode: Mode, share: float) -> None:
        """A cold call is the first of a new process on a new index, so each needs a boot of its own."""
        for cold_round in repeats(self.runs, share / 2):
            for cold in (MISS, HIT):
                with contextlib.ExitStack() as stack:
                    samplers = {name: stack.enter_context(self._sampler(name, mode)) for name in self.subjects}
                    self._take_turns(samplers, mode, cold, f"{cold}, cold", cold_round)
                    for warm in (MISS, HIT, LISTING, READING) if (cold_round, cold) == (0, MISS) else ():
                        for number in repeats(self.runs, share / 4):
                            self._take_turns(samplers, mode, warm, warm, number)

    def _sampler(self, name: str, mode: Mode) -> contextlib.AbstractContextManager[Sampler]:
        return sampler(self.subjects[name].in_mode(mode), self.store, timeout_within(self.budget))

    def _take_turns(self, samplers: dict[str, Sampler], mode: Mode, operation: str, label: str, number: int) -> None:
        for name in list(samplers)[:: -1 if number % 2 else 1]:
            if operation not in samplers[name].operations:
                continue
            series, size = self.results.of(name, mode, self.store.size, label), self.store.size
            try:
                if (name, mode) not in self._given_up:
                    series.samples.append(samplers[name].take(operation))
                    continue
            except (HarnessDown, Violation) as cause:
                self._given_up[name, mode] = why_given_up(cause, timeout_within(self.budget), size)
            series.note = self.cleaner.line(self._given_up[name, mode], 60)
