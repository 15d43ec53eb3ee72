"""A state machine over the life of stored sessions, against a plain model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.exploring import Explorer
from dsh_conformance.checks.support.stored import (
    EXISTS,
    OWNED,
    eventually,
    expect_prefix,
    expect_refusal,
    expect_whole,
)
from dsh_conformance.drivers.storage import Storage, unwanted
from dsh_conformance.drivers.storage_api import Calls
from dsh_conformance.drivers.storage_faults import StorageFaults
from dsh_fixtures.corpus import stored

Step = Callable[[], None]
MOST_SESSIONS = 3
# In attempts to shrink, whose number is bounded: a new process costs as much as many sequences without one.
RESTART_COST = 15


@dataclass
class Model:
    """One session. Its events are in `Storage.logs`."""

    durable: int = 0  # How many of them have been acknowledged.
    is_open: bool = True
    is_live: bool = False
    may_be_held: bool = False  # By a writer that was killed or cut off.


class Lifetime(RuleBasedStateMachine):
    """Logs are read in steps of their own and after each upheaval: a read might make a faulty store catch up."""

    def __init__(self, storage: Storage, explorer: Explorer) -> None:
        super().__init__()
        self.storage, self.api, self.faults = storage, storage.api, StorageFaults(storage)
        self._explorer = explorer
        self.sessions: dict[str, Model] = {}
        explorer.begin_attempt()
        with explorer.judging():
            self.faults.restore_servers()
            if not storage.rig.is_up:
                storage.kill()
            storage.begin()
            self.create(is_live=False)

    # One rule: among several, Hypothesis turns some off for each example, and a short run could miss a whole kind.
    @rule(kind=st.integers(0, 8), which=st.integers(0, 11))
    def step(self, kind: int, which: int) -> None:
        steps = self.possible_steps()[kind] or [self.read]
        with self._explorer.judging():
            steps[which % len(steps)]()

    def possible_steps(self) -> list[list[Step]]:
        opened = [name for name, model in self.sessions.items() if model.is_open]
        closed = [name for name in self.sessions if name not in opened]
        appends: list[Step] = [partial(self.append, name) for name in opened]
        reopenings: list[Step] = [partial(self.reopen, name) for name in closed]
        has_room, has_server = len(self.sessions) < MOST_SESSIONS, bool(self.storage.rig.harness.relays)
        return [
            [self.read],
            appends or reopenings,
            appends or reopenings,
            [partial(self.create, is_live) for is_live in (False, True) if has_room] or appends,
            [partial(self.flush, name) for name in opened],
            [partial(self.close, name) for name in opened],
            reopenings or appends,
            [
                *(partial(self.intrude, name) for name in self.sessions),
                *(partial(self.cut, name) for name in opened if has_server),
            ],
            [self.restart, self.kill, *(partial(self.kill, name) for name in opened)],
        ]

    def create(self, is_live: bool) -> None:
        name = f"s{len(self.storage.headers) + 1}"
        self.storage.declare(stored(name))
        self.storage.run(self.api.start_agent(name) if is_live else self.api.create(name))
        self.sessions[name] = Model(is_live=is_live)
        self.append(name)

    def append(self, name: str) -> None:
        self.storage.run(self._adding(name))
        if not (self.api.has_handles or self.sessions[name].is_live):
            self._acknowledge(name)

    def flush(self, name: str) -> None:
        self.storage.run(self._flushing(name))
        self._acknowledge(name)

    def close(self, name: str) -> None:
        model = self.sessions[name]
        self.storage.run(self._flushing(name) + self.api.end_agent(name) if model.is_live else self.api.close(name))
        model.is_open = model.is_live = False
        self._acknowledge(name)

    def reopen(self, name: str) -> None:
        model, log = self.sessions[name], self.storage.logs[name]
        # A turn that a kill has left open is for the harness to close, which it does when it resumes.
        is_live = not log or log[-1]["type"] != "turn/end" or len(log) % 2 == 0
        error = self.storage.error_of(self.api.resume_agent(name) if is_live else self.api.open(name))
        if error and not (model.may_be_held and error.type == OWNED):
            raise unwanted(error)
        if not error:
            model.is_open, model.is_live, model.may_be_held = True, is_live, False

    def intrude(self, name: str) -> None:
        """Calls that must be refused, and change nothing."""
        storage, api, model = self.storage, self.api, self.sessions[name]
        if api.has_handles or model.durable:
            expect_refusal(storage, api.create(name, "rival"), *[EXISTS] * api.has_handles)
        if model.is_open and api.has_handles:
            expect_refusal(storage, api.open(name, role="rival"), OWNED)
        if model.is_open and not model.is_live:
            turn = storage.next_turn(name)
            expect_refusal(storage, api.append(name, turn[:2] + turn[3:]))

    def read(self) -> None:
        for name, model in self.sessions.items():
            if model.is_live:  # Its events need not be in the store before a flush.
                self.flush(name)
            expect_whole(self.storage, name)

    def cut(self, name: str) -> None:
        """A write meets an outage. Its writer may be past use, so a restart follows where it failed."""
        self.faults.cut_servers()
        error = self.faults.through_outage(self._adding(name), self._flushing(name))
        eventually(self.storage, self.api.snapshots())
        if not error:
            self._acknowledge(name)
        if error or self.storage.error_of(*map(self._flushing, self._opened())):
            self.kill()

    def restart(self) -> None:
        self._charge()
        self.storage.restart()
        for name in self._opened():
            self._acknowledge(name)
            self.sessions[name].is_open = self.sessions[name].is_live = False
        self.read()

    def kill(self, flushed: str | None = None) -> None:
        self._charge()
        self.storage.run(self._flushing(flushed) if flushed else [], then_kill=True)
        if flushed:
            self._acknowledge(flushed)
        for name, model in list(self.sessions.items()):
            model.may_be_held |= model.is_open
            model.is_open = model.is_live = False
            if model.durable or self.storage.snapshots(name):
                expect_prefix(self.storage, name, model.durable)
                self._acknowledge(name)
            else:
                del self.sessions[name]

    def _opened(self) -> list[str]:
        return [name for name, model in self.sessions.items() if model.is_open]

    def _adding(self, name: str) -> Calls:
        return self.storage.say(name) if self.sessions[name].is_live else self.storage.extend(name)

    def _flushing(self, name: str) -> Calls:
        return self.api.flush_live(name) if self.sessions[name].is_live else self.api.flush(name)

    def _acknowledge(self, name: str) -> None:
        self.sessions[name].durable = len(self.storage.logs[name])

    def _charge(self) -> None:
        for _ in range(RESTART_COST):
            self._explorer.begin_attempt()


@clause("storage.sequence")
def test_generated_sequences(storage: Storage, explorer: Explorer) -> None:
    explorer.sequences(lambda: Lifetime(storage, explorer), count=4, steps=20)
