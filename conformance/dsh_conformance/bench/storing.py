"""Measures storage backends in turns, each on a store of its own that grows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dsh_conformance.bench.results import Results
from dsh_conformance.bench.rounds import SHARE_FOR_REPEATS, repeats, why_given_up
from dsh_conformance.bench.sampling import LISTING, Sample, memory_in
from dsh_conformance.contract.expect import Violation
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.storage import Storage, field_of, unwanted
from dsh_conformance.drivers.storage_api import Calls
from dsh_conformance.drivers.transcript import Transcript
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.report.text import Cleaner
from dsh_fixtures.lifelike import lifelike, sentences

APPEND, FLUSH, COLD_READ = "append", "flush", "read, cold"
BATCH = 25
TURNS = 5  # In each round. An append is quick, and the first of a process is slower than the others.
# The ages of the sessions that are appended to and read. They are the same in a store of any size.
WRITTEN, READ = (lifelike(age).name for age in (0, 3))


class StoreSampler:
    """An answer that is wrong is refused: it would be fast for nothing."""

    def __init__(self, rig: Rig) -> None:
        self._storage = Storage(rig)
        self._storage.begin()
        self._ids: set[str] = set()

    def grow_to(self, size: int) -> Iterator[int]:
        """Yields the size after each batch."""
        storage, api = self._storage, self._storage.api
        while len(self._ids) < size:
            sessions = [lifelike(age) for age in range(len(self._ids), min(len(self._ids) + BATCH, size))]
            storage.declare(*sessions)
            names = [session.name for session in sessions]
            for step in (api.create, lambda name: api.append(name, storage.logs[name]), api.close):
                storage.run_at_once(*map(step, names))
            self._ids |= set(map(api.id_of, names))
            # Ten thousand would weigh on the gate and on the harness.
            storage.release()
            storage.rig.calls.transcript = Transcript()
            for name in set(names) - {WRITTEN, READ}:
                del storage.logs[name]
            yield len(self._ids)

    def take_round(self) -> list[tuple[str, Sample]]:
        """What it appends is read back in a new process, so that a store gains nothing by dropping it."""
        storage, api = self._storage, self._storage.api
        storage.run(api.open(WRITTEN))
        samples = []
        for number in range(TURNS):
            samples.append((APPEND, self._timed(storage.extend(WRITTEN, " ".join(sentences()[number::800])))[0]))
            samples += [(FLUSH, self._timed(api.flush(WRITTEN))[0])] if api.has_handles else []
        storage.run(api.close(WRITTEN), then_kill=True)
        samples.append((COLD_READ, self._read(READ)))
        self._read(WRITTEN)
        sample, (listed,) = self._timed(api.snapshots())
        missing = self._ids - {field_of(field_of(each, "header"), "id") for each in listed or ()}
        if missing:
            raise Violation(LISTING, "every session", f"{len(missing)} sessions not listed")
        return [*samples, (LISTING, sample)]

    def _read(self, name: str) -> Sample:
        storage = self._storage
        sample, values = self._timed(storage.api.read_anew(name))
        if field_of(values[storage.api.has_handles], "events") != storage.logs[name]:
            raise Violation(COLD_READ, "the events that were written", "other events than were written")
        return sample

    def _timed(self, calls: Calls) -> tuple[Sample, list[Any]]:
        outcomes = self._storage.land(self._storage.launch(calls))
        if error := outcomes[-1].error:
            raise unwanted(error)
        seconds = sum(outcome.seconds for outcome in outcomes)
        sample = Sample(seconds=seconds, listings=0, log_reads=0, **memory_in(self._storage.rig))
        return sample, [outcome.value for outcome in outcomes]


@dataclass
class StoreRounds:
    rigs: Mapping[str, Rig]
    results: Results
    cleaner: Cleaner
    runs: int
    budget: float
    _given_up: set[str] = field(default_factory=set)

    def measure(self, sizes: Sequence[int], progress: Callable[[int, int, str], None]) -> None:
        progress(len(sizes), 0, "")
        samplers = {name: StoreSampler(rig) for name, rig in self.rigs.items()}

        def grow(name: str, size: int) -> None:
            for written in samplers[name].grow_to(size):
                progress(0, 0, f"writing session {written} of {size} to {name}")

        def take_round(name: str, size: int) -> None:
            for operation, sample in samplers[name].take_round():
                self.results.of(name, None, size, operation).samples.append(sample)

        for size in sizes:
            self._take_turns(list(samplers), size, grow)
            progress(0, 0, f"{size} sessions")
            for number in repeats(self.runs, self.budget * SHARE_FOR_REPEATS / len(sizes)):
                self._take_turns(list(samplers)[:: -1 if number % 2 else 1], size, take_round)
            progress(0, 1, "")

    def _take_turns(self, names: list[str], size: int, step: Callable[[str, int], None]) -> None:
        for name in names:
            try:
                if name not in self._given_up:
                    step(name, size)
            except (HarnessDown, Violation) as cause:
                self._given_up.add(name)
                for operation in (APPEND, *[FLUSH] * self.rigs[name].dialect.has_handles, COLD_READ, LISTING):
                    series = self.results.of(name, None, size, operation)
                    why = why_given_up(cause, self.rigs[name].host.timeout, size)
                    series.samples, series.note = [], self.cleaner.line(why, 60)
