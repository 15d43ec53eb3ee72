"""What a check has done since it declared its corpus: the evidence for a failure."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from pydantic.alias_generators import to_snake

from dsh_conformance.contract.expect import show
from dsh_conformance.harness.dialect import DISABLED
from dsh_conformance.harness.replies import CallReply
from dsh_fixtures.corpus import Entry, Foreign, Instructed, Marker, Session
from dsh_fixtures.values import Json

SHOWN_SESSIONS = 10
SHOWN_ENTRIES = 8


@dataclass
class Transcript:
    corpus: Sequence[Session] = ()
    steps: list[str] = field(default_factory=list)
    call: str | None = None
    answer: str | None = None
    error: str | None = None  # That which the last call gave.
    stack: str | None = None
    log: Sequence[str] = ()  # What was logged during the last call.
    was_provoked: bool = False  # The error follows from a fault of the gate's making, or from an index that is off.
    has_fault: bool = False
    case: Json | None = None  # What a generated check is doing, as the keys of a case.

    def note(self, step: str) -> None:
        if [step] != self.steps[-1:]:  # A call that is made until a change shows is one step.
            self.steps.append(step)

    def note_fault(self, step: str) -> None:
        self.note(step)
        self.has_fault = True

    def note_call(self, call: str) -> None:
        self.note(call)
        self.call, self.answer, self.error, self.stack, self.log = call, None, None, None, ()

    def note_reply(self, reply: CallReply) -> None:
        self.log = reply.log
        self.error, self.stack = (reply.error.message, str(reply.error.stack)) if reply.error else (None, None)
        self.was_provoked = self.has_fault or (reply.calls[-1].failure == DISABLED if reply.calls else False)

    def corpus_lines(self) -> list[str]:
        """Oldest first."""
        return abridged([describe_session(session) for session in self.corpus], SHOWN_SESSIONS)


def describe_session(session: Session) -> str:
    places = [place for place, holds in (("live", session.live), ("stored", session.stored)) if holds]
    details = [" and ".join(places)]
    if session.cwd != Session.cwd:
        details.append(f"cwd {show(session.cwd)}")
    if session.parent:
        details.append(f"child of {session.parent}")
    return f"{session.name} ({', '.join(details)}): {describe_entries(session.entries)}"


def describe_entries(entries: Sequence[Entry]) -> str:
    told = [entry for entry in entries if not isinstance(entry, Instructed | Marker | Foreign)]
    return "; ".join(abridged([*map(describe_entry, told)], SHOWN_ENTRIES)) or "no messages"


def describe_entry(entry: Entry) -> str:
    parts = (f"({name})" if value is True else show(value) for name, value in asdict(entry).items() if value)
    return " ".join([to_snake(type(entry).__name__), *parts])


def abridged(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    half = most // 2 - 1
    return [*lines[:half], f"… {len(lines) - 2 * half} more …", *lines[-half:]]
