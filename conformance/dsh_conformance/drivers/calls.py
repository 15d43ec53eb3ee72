"""The calls into a subject: which is in flight, which have answered, and which are not to be made again."""

from collections.abc import Callable, Mapping

from dsh_conformance.drivers.transcript import Transcript
from dsh_conformance.harness.probe import Pending, Probe
from dsh_conformance.harness.replies import CallReply, ServiceCall


class NotRun(Exception):
    """The check needs a call that is known to bring the harness down."""


class CallLedger:
    """A call goes by the name of its tool or method."""

    def __init__(self) -> None:
        self.transcript = Transcript()
        self.in_flight: str | None = None
        self.made: set[str] = set()
        self.answered: set[str] = set()
        self.services: set[str] = set()  # Those that the subject has used during a call.
        self.barred: Mapping[str, str] = {}  # With the reason.
        self.writes: list[tuple[ServiceCall, str | None]] = []  # Each change to a session, and the call that made it.

    def start[T](self, name: str, send: Callable[[], Pending[T]], is_step: bool = True) -> Pending[T]:
        if name in self.barred:
            raise NotRun(self.barred[name])
        self.in_flight = name
        self.made.add(name)
        pending = send()
        if is_step:
            self.transcript.note_call(pending.ticket.label)
        return pending

    def finish[T](self, name: str, probe: Probe, pending: Pending[T], is_step: bool = True) -> T:
        self.in_flight = name
        if is_step:
            self.transcript.call = pending.ticket.label
        reply = probe.result_of(pending)
        if isinstance(reply, CallReply):
            self.transcript.note_reply(reply)
        self.in_flight = None
        self.answered.add(name)
        return reply

    def note_use(self, calls: list[ServiceCall], caller: str | None = None) -> None:
        """A tool may keep notes in its caller's log, as the harness's own do."""
        self.services |= {call.service for call in calls}
        self.writes += [
            (call, self.transcript.call) for call in calls if call.is_write and (call.id != caller or call.is_message)
        ]
