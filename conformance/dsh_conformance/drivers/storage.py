"""Calls a subject that is sessionPersistence, and knows what each of its logs should hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from dsh_conformance.contract.expect import NotApplicable, Violation, show
from dsh_conformance.contract.signs import WHOLE_ID
from dsh_conformance.drivers.backend import Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.storage_api import Calls, StorageApi
from dsh_conformance.drivers.transcript import Transcript
from dsh_conformance.drivers.world import FIRST_CREATED_AT, World
from dsh_conformance.harness.harness import Harness
from dsh_conformance.harness.probe import Pending
from dsh_conformance.harness.storage_probe import Call, Settled, StorageProbe, StoreError
from dsh_fixtures.corpus import Session, stored
from dsh_fixtures.logs import Log, header_of
from dsh_fixtures.values import Json


def described(error: StoreError) -> str:
    """Without ids, so that one cause reads the same in every check."""
    return f"the error {show(re.sub(WHOLE_ID, '<id>', f'{error.name}: {error.message}'))}"


def unwanted(error: StoreError) -> Violation:
    return Violation("the answer", "a result", described(error))


@dataclass(frozen=True)
class Flight:
    """Calls that have been sent."""

    calls: Calls
    name: str
    harness: Harness
    pending: Pending[list[Settled]]


@dataclass(frozen=True)
class Stored:
    """A session as a reader gets it."""

    header: Any
    inherited: Any
    events: Any


def field_of(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


class Storage(Query):
    """The service has no way to delete, so sessions of earlier checks stay in the store, and are ignored."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self.headers: dict[str, Json] = {}
        self.inherited: dict[str, int] = {}
        self.logs: dict[str, list[Json]] = {}  # All that the store has been given of each session.
        self.api = StorageApi(rig.dialect.has_handles, self.headers, self.inherited)
        self.elsewhere: Harness | None = None  # The process to call, if not the rig's.
        self.was_killed = False

    def settle(self) -> None:
        """A store has no time to catch up in: what it has acknowledged is there."""

    def begin(self, *names: str) -> None:
        """Lets go of all earlier sessions, and declares empty ones."""
        rig = self.rig
        rig.spend_on_failure()
        self.release()
        rig.corpora += 1
        rig.calls.transcript, self.world = Transcript(), World(rig)
        for known in (self.headers, self.inherited, self.logs):
            known.clear()
        self.declare(*map(stored, names))

    def release(self) -> None:
        """Closes every handle, live session and agent that a call has kept."""
        StorageProbe(self.rig.harness).release_kept()

    def declare(self, *sessions: Session) -> None:
        """Gives each its header and log, and writes nothing."""
        log_format = self.rig.dialect.log_format
        for session in sessions:
            timed = replace(session, created_at=session.created_at or FIRST_CREATED_AT + 60_000 * len(self.headers))
            log = Log(timed, log_format)
            self.headers[session.name] = header_of(timed, log_format, self.world.id_of)
            self.inherited[session.name], self.logs[session.name] = log.inherited, log.events

    def given(self, *sessions: Session) -> None:
        self.begin()
        self.rig.transcript.corpus = sessions
        self.declare(*sessions)
        self.run(*(self.write(session.name) for session in sessions))

    def need_handles(self) -> None:
        if not self.api.has_handles:
            raise NotApplicable("the sessionPersistence of this harness has no handles")

    def next_turn(self, name: str, *texts: str) -> list[Json]:
        """Events that would continue the log."""
        log = self.logs[name]
        number = 1 + sum(event["type"] == "turn/start" for event in log)
        said = stored(name, says=texts or f"turn {number} of {name}", created_at=FIRST_CREATED_AT + 10 * len(log))
        events = Log(said, self.rig.dialect.log_format).events
        for seq, event in enumerate(events, len(log)):
            event["seq"] = seq
            event["data"] |= {"turn": number} if "turn" in event["data"] else {"id": f"m{seq}"}
        return events

    def write(self, name: str) -> Calls:
        """Stores the whole log as a new session."""
        api = self.api
        return [*api.create(name), *api.append(name, self.logs[name]), *api.flush(name), *api.close(name)]

    def extend(self, name: str, *texts: str) -> Calls:
        """Appends a turn, which from now on belongs to the log."""
        events = self.next_turn(name, *texts)
        self.logs[name] = self.logs[name] + events
        return self.api.append(name, events)

    def say(self, name: str, *texts: str) -> Calls:
        """Adds a turn to a live session."""
        events = self.next_turn(name, *texts)
        self.logs[name] = self.logs[name] + events
        return self.api.publish(name, events)

    def run(self, *steps: Calls, then_kill: bool = False) -> list[Any]:
        """Makes calls that must all succeed. With `then_kill`, nothing runs in dsh between the last and SIGKILL."""
        outcomes = self.land(self.launch(*steps, freeze=then_kill))
        if outcomes and outcomes[-1].error:
            if then_kill:
                self.rig.harness.stop()
                self.rig.spend()
            raise unwanted(outcomes[-1].error)
        if then_kill:
            self.kill()
        return [outcome.value for outcome in outcomes]

    def error_of(self, *steps: Calls) -> StoreError | None:
        """Makes calls up to the first that fails."""
        outcomes = self.land(self.launch(*steps))
        return outcomes[-1].error if outcomes else None

    def at_once(self, *steps: Calls) -> list[Settled]:
        self.rig.transcript.note("start these calls at once:")
        return self.land(self.launch(*steps, together=True))

    def run_at_once(self, *steps: Calls) -> None:
        if error := next((outcome.error for outcome in self.at_once(*steps) if outcome.error), None):
            raise unwanted(error)

    def launch(self, *steps: Calls, together: bool = False, freeze: bool = False) -> Flight:
        calls, harness = list(chain(*steps)), self.elsewhere or self.rig.harness
        told = [call for call in calls if call.label]
        name = "/".join(dict.fromkeys(call.method for call in told))
        label = ", ".join(str(call.label) for call in told[-4:])
        pending = self.rig.calls.start(
            name, lambda: StorageProbe(harness).start(calls, label, together, freeze), is_step=False
        )
        self.rig.transcript.call = label
        return Flight(calls, name, harness, pending)

    def land(self, flight: Flight) -> list[Settled]:
        outcomes = self.rig.calls.finish(flight.name, flight.harness.probe, flight.pending, is_step=False)
        for call, outcome in zip(flight.calls, outcomes, strict=False):
            self._note(call, outcome)
        return outcomes

    def kill(self) -> None:
        self.was_killed = True
        self.rig.restart_process(kill=True)

    def restart(self) -> None:
        self.rig.restart_process()

    def read(self, name: str) -> Stored:
        values = self.run(self.api.read_anew(name))
        opened, events = values[0], values[self.api.has_handles]
        header = field_of(opened, "header" if self.api.has_handles else "meta")
        return Stored(header, field_of(opened, "inheritedEventCount"), field_of(events, "events"))

    def snapshots(self, name: str | None = None) -> Sequence[Json]:
        """What the store lists of one of the declared sessions, or of them all."""
        ids = [self.api.id_of(each) for each in ([name] if name else self.headers)]
        (listed,) = self.run(self.api.snapshots())
        return [each for each in listed or [] if field_of(field_of(each, "header"), "id") in ids]

    def _note(self, call: Call, outcome: Settled) -> None:
        transcript = self.rig.transcript
        if call.label:
            transcript.note_call(call.label + (" in the second process" if self.elsewhere else ""))
        if outcome.error:
            transcript.answer, transcript.stack = described(outcome.error), outcome.error.stack
            transcript.was_provoked = transcript.has_fault
        if not outcome.error and (name := self.api.seen_by(call)):
            self.logs[name] = outcome.value
