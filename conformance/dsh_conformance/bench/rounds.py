"""Measures subjects in turns, so that a machine that slows down slows them alike, and within a budget of time."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from dsh_conformance.bench.results import Results
from dsh_conformance.bench.sampling import HIT, MISS, sampler
from dsh_conformance.bench.store import Store
from dsh_conformance.contract.expect import Violation
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.harness.profile import Setup
from dsh_conformance.modes import Mode
from dsh_conformance.report.text import Cleaner

LEAST_TIMEOUT = 10


class Rounds:
    def __init__(self, setups: Mapping[str, Setup], store: Store, results: Results, cleaner: Cleaner) -> None:
        self._setups, self._store, self._results, self._cleaner = setups, store, results, cleaner
        self._given_up: dict[tuple[str, Mode], str] = {}

    def measure(
        self,
        sizes: Sequence[int],
        modes: Sequence[Mode],
        runs: int,
        budget: float,
        progress: Callable[[int, int, str], None],
    ) -> None:
        deadline = time.monotonic() + budget
        progress(len(sizes) * len(modes), 0, "")
        for position, size in enumerate(sizes):
            for written in self._store.grow_to(size):
                progress(0, 0, f"writing session {written} of {size}")
            for number, mode in enumerate(modes):
                progress(0, 0, f"{size} sessions, openAt {mode}")
                # Later stores take longer to write and to measure, so they get the larger shares.
                weights = [later**0.5 for later in sizes[position:] for _ in modes][number:]
                share = (deadline - time.monotonic()) * weights[0] / sum(weights)
                self._measure_cell(
                    mode, runs, share, timeout=max(share / len(self._setups), budget / 12, LEAST_TIMEOUT)
                )
                progress(0, 1, "")

    def _measure_cell(self, mode: Mode, runs: int, share: float, timeout: float) -> None:
        """One round at least, and more while another fits the share."""
        started = time.monotonic()
        for done in range(runs):
            if done and (time.monotonic() - started) * (done + 1) / done > share:
                break
            for name in list(self._setups)[:: -1 if done % 2 else 1]:
                self._take_turn(name, mode, timeout)

    def _take_turn(self, name: str, mode: Mode, timeout: float) -> None:
        """A cold call is the first of a new process on a new index, so each needs a boot of its own."""
        setup, size = replace(self._setups[name], open_at=mode), self._store.size
        label = f"{MISS}, cold"
        try:
            if (name, mode) not in self._given_up:
                for cold in (MISS, HIT):
                    with sampler(setup, self._store, timeout) as subject:
                        steps = [(cold, f"{cold}, cold")] if cold in subject.operations else []
                        steps += [(each, each) for each in subject.operations] if cold == MISS else []
                        for operation, label in steps:
                            self._results.of(name, mode, size, label).samples.append(subject.take(operation))
                return
        except HarnessDown as down:
            self._given_up[name, mode] = f"over {timeout:.0f} s at {size} sessions" if down.hung else str(down)
        except Violation as wrong:
            self._given_up[name, mode] = f"wrong answer at {size} sessions: {wrong.actual}"
        self._results.of(name, mode, size, label).note = self._cleaner.line(self._given_up[name, mode], 120)
