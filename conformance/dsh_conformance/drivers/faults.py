"""Faults around the harness's real services. They last until they are cleared, or the next corpus."""

from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.dialect import DISABLED, SEARCHES, STORE_LISTINGS, STORE_READS
from dsh_conformance.harness.probe import Pending, Probe
from dsh_conformance.harness.replies import CallReply, ServiceCall

INJECTED = "the disk is on fire"


class Faults:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def fail_listing(self) -> None:
        self._step("make each listing of the store fail").fail("sessionPersistence", STORE_LISTINGS, INJECTED)

    def fail_log_reads(self) -> None:
        self._step("make each read of a log fail").fail("sessionPersistence", STORE_READS, INJECTED)

    def fail_index(self, code: str | None, message: str = INJECTED) -> None:
        step = f"make the index fail with {code or 'a plain Error'}: {message}"
        self._step(step).fail("sessionQuery", SEARCHES, message, code)

    def fail_files(self) -> None:
        """For a subject that reads the files itself. Permissions would not stop one that runs as root."""
        probe, store = self._step("put a file where the store's folder was"), self._rig.harness.home.store
        self._rig.spend()
        probe.remove(store)
        probe.write_file(store, b"")

    def hold_index(self) -> None:
        self._step("make the index wait").hold("sessionQuery", SEARCHES)

    def hold_listing(self) -> None:
        self._step("make each listing of the store wait").hold("sessionPersistence", STORE_LISTINGS)

    def hold_log_reads(self, after: int = 0) -> None:
        step = f"make each read of a log wait, after the first {after}"
        self._step(step).hold("sessionPersistence", STORE_READS, after)

    def turn_index_off(self) -> None:
        """On the running service, which then refuses with its own error. Reconfiguring it would reload the plugin."""
        probe = self._step("turn the index off, with no restart")
        probe.override_field("sessionQuery", ["config", "openAt"], "never")
        refusal = probe.result_of(probe.start_query("searchSessions", [{"query": "probe"}], "a search")).error
        if refusal is None or refusal.code != DISABLED:
            raise NoVerdict("the gate cannot turn this harness's index off while it runs")

    def remove_search_methods(self) -> None:
        probe = self._step("remove the search methods from sessionQuery")
        for method in SEARCHES:
            probe.override_field("sessionQuery", [method], None)

    def held(self) -> list[ServiceCall]:
        return self._rig.probe.held()

    def await_held(self, call: Pending[CallReply]) -> bool:
        """Waits until `call` is stuck in a held method. False if it got its answer without one."""
        harness = self._rig.harness
        poll(lambda: self.held() or harness.is_answered(call.ticket), self._rig.host.timeout)
        return bool(self.held()) and not harness.is_answered(call.ticket)

    def abort(self, call: Pending[CallReply]) -> None:
        self._step("abort the call").abort(call)

    def release(self) -> None:
        """Lets the calls that wait go on. Later ones wait again."""
        self._rig.probe.release_held()

    def clear(self) -> None:
        self._step("clear the faults").clear_faults()

    def _step(self, step: str) -> Probe:
        self._rig.transcript.note_fault(step)
        return self._rig.probe
