"""The probe's operations on the services that store sessions. Their other end is inside/storage.js."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from dsh_conformance.harness.probe import Line, Pending
from dsh_conformance.harness.replies import Reply
from dsh_fixtures.values import Json

ABORTED = {"$aborted": True}
NO_JSON = {kind: {"$noJson": kind} for kind in ("bigint", "undefined", "infinity", "function", "map", "cycle")}


def kept(path: str) -> Json:
    """As an argument, it stands for the object that an earlier call has kept."""
    return {"$kept": path}


@dataclass(frozen=True)
class Call:
    target: str  # A service or a kept object, and a path of fields from there.
    method: str
    args: Sequence[object] = ()
    label: str | None = None  # For a report. None: not worth a line.
    keep: str | None = None  # The name under which to keep the result.
    closer: str | None = None  # The result's method that releases it.
    scribble: Literal["arguments", "result"] | None = None  # What the caller overwrites as soon as it can.
    is_awaited: bool = True


class StoreError(Reply):
    type: str | None = None  # The harness's typed error of which it is an instance.
    name: str
    message: str
    stack: str = ""


class Settled(Reply):
    value: Any = None
    error: StoreError | None = None
    seconds: float = 0


class StorageProbe:
    def __init__(self, line: Line) -> None:
        self._line = line

    def start(self, calls: Sequence[Call], label: str, together: bool, freeze: bool) -> Pending[list[Settled]]:
        """With `freeze`, dsh stands still from its reply on, so that a kill finds it as the last call left it."""
        request = {"calls": [vars(call) for call in calls], "together": together, "freeze": freeze}
        ticket = self._line.send("perform", request, label)
        return Pending(ticket, lambda outcomes: [Settled.model_validate(each) for each in outcomes])

    def release_kept(self) -> None:
        self._ask("releaseKept", {}, "the closing of all handles")

    def take_in_replies(self, label: str) -> None:
        """They are taken in during a request. A crash meanwhile is told as one during `label`."""
        self._ask("perform", {"calls": []}, label)

    def die_at_file_limit(self) -> None:
        self._ask("dieAtFileLimit", {})

    def append_stretched(self, session_id: str, events: Sequence[Json], text: str, length: int) -> None:
        """Adds events to a live session, with one shared string of that length wherever they have `text`."""
        self._ask("appendStretched", {"id": session_id, "events": events, "text": text, "length": length})

    def _ask(self, operation: str, arguments: Json, label: str = "the gate's request") -> None:
        self._line.wait(self._line.send(operation, arguments, label, self._line.own_timeout))
