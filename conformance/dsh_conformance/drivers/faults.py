"""Faults around the harness's real services. They last until they are cleared, or the next corpus."""

from collections.abc import Sequence

from dsh_conformance.drivers.activation import poll
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.channel import Json
from dsh_conformance.harness.dialect import SEARCHES, STORE_LISTINGS, STORE_READS
from dsh_conformance.harness.harness import Ticket

DISABLED = "SESSION_QUERY_SEARCH_DISABLED"
INJECTED = "the disk is on fire"


class Faults:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def fail_listing(self) -> None:
        self._add("make each listing of the store fail", "sessionPersistence", STORE_LISTINGS, message=INJECTED)

    def fail_log_reads(self) -> None:
        self._add("make each read of a log fail", "sessionPersistence", STORE_READS, message=INJECTED)

    def fail_index(self, code: str | None, message: str = INJECTED) -> None:
        step = f"make the index fail with {code or 'a plain Error'}: {message}"
        self._add(step, "sessionQuery", SEARCHES, code=code, message=message)

    def hold_index(self) -> None:
        self._add("make the index wait", "sessionQuery", SEARCHES, hold=True)

    def hold_listing(self) -> None:
        self._add("make each listing of the store wait", "sessionPersistence", STORE_LISTINGS, hold=True)

    def hold_log_reads(self, after: int = 0) -> None:
        step = f"make each read of a log wait, after the first {after}"
        self._add(step, "sessionPersistence", STORE_READS, hold=True, after=after)

    def turn_index_off(self) -> None:
        """On the running service, which then refuses with its own error. Reconfiguring it would reload the plugin."""
        self._rig.transcript.note("turn the index off, with no restart")
        harness = self._rig.harness
        harness.ask("overrideField", service="sessionQuery", path=["config", "openAt"], value="never")
        refusal = harness.ask("query", method="searchSessions", args=[{"query": "probe"}]).get("error", {})
        if refusal.get("code") != DISABLED:
            raise NoVerdict("the gate cannot turn this harness's index off while it runs")

    def remove_search_methods(self) -> None:
        self._rig.transcript.note("remove the search methods from sessionQuery")
        for method in SEARCHES:
            self._rig.harness.ask("overrideField", service="sessionQuery", path=[method], value=None)

    def held(self) -> list[Json]:
        return list(self._rig.harness.ask("held"))

    def await_held(self, call: Ticket) -> bool:
        """Waits until `call` is stuck in a held method. False if it got its answer without one."""
        harness = self._rig.harness
        poll(lambda: self.held() or harness.is_answered(call), self._rig.host.timeout)
        return bool(self.held()) and not harness.is_answered(call)

    def abort(self, call: Ticket) -> None:
        self._rig.transcript.note("abort the call")
        self._rig.harness.ask("abort", ticket=call.number)

    def release(self) -> None:
        """Lets the calls that wait go on. Later ones wait again."""
        self._rig.harness.ask("releaseHeld")

    def clear(self) -> None:
        self._rig.transcript.note("clear the faults")
        self._rig.harness.ask("clearFaults")

    def _add(self, step: str, service: str, methods: Sequence[str], after: int = 0, **fault: object) -> None:
        self._rig.transcript.note(step)
        self._rig.harness.ask("addFault", service=service, methods=methods, after=after, **fault)
