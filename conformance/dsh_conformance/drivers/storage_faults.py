"""Makes a store's writes fail or stop halfway, whether they go to files or to a server."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from dsh_conformance.contract.expect import NotApplicable
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.storage_api import Calls
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.harness.harness import HarnessDown
from dsh_conformance.harness.process import limit_file_size
from dsh_conformance.harness.storage_probe import StorageProbe, StoreError

PAGE = 4096
# A client may hold a call back until its server returns, so an outage ends by itself.
OUTAGE_SECONDS = 0.3
TURNS_TO_NOTICE = 5


@dataclass(frozen=True)
class Midway:
    """Where a write stops."""

    file_size: int = 0
    sent_bytes: int = 0


class StorageFaults:
    def __init__(self, storage: Storage) -> None:
        self._storage, self._rig = storage, storage.rig
        self._relays = list(storage.rig.harness.relays.values())

    def rehearse(self, *steps: Calls) -> Midway:
        """Makes the calls, and gives a place inside the next such write, if that is twice as large."""
        before, sent = self._file_sizes(), [relay.sent for relay in self._relays]
        self._storage.run(*steps)
        grown = [(size - before.get(path, 0), size) for path, size in self._file_sizes().items()]
        growth, size = max(grown, default=(0, 0))
        most_sent = max((relay.sent - was for relay, was in zip(self._relays, sent, strict=True)), default=0)
        # A kill cuts a write between two pages, never inside one.
        return Midway((size + growth // 2) // PAGE * PAGE, most_sent)

    def kill_during(self, midway: Midway, *steps: Calls) -> bool:
        """Ends dsh as its write reaches that place, and starts it again. False if the calls got through."""
        rig, process = self._rig, self._rig.harness.process
        for relay in self._relays:
            relay.cut_after_bytes(midway.sent_bytes, process.kill)
        if not self._relays and limit_file_size(process.pid, midway.file_size):
            StorageProbe(rig.harness).die_at_file_limit()
        flight = self._storage.launch(*steps, freeze=True)
        try:
            was_cut = any(outcome.error for outcome in self._storage.land(flight))
        except HarnessDown as down:
            if down.hung:
                raise
            was_cut = True
            rig.transcript.note(f"{flight.pending.ticket.label}; dsh dies in mid-write")
        rig.harness.stop()
        self.restore_servers()
        self._storage.kill()
        return was_cut

    @contextlib.contextmanager
    def full_disk(self, midway: Midway) -> Iterator[None]:
        pid = self._rig.harness.process.pid
        if not limit_file_size(pid, midway.file_size):
            raise NotApplicable("the gate cannot make writes to files fail on this system")
        self._rig.transcript.note_fault("make writes to files fail" + (" halfway" if midway.file_size else ""))
        try:
            yield
        finally:
            if self._rig.is_up:
                limit_file_size(pid, None)
        self._rig.transcript.note("let writes succeed again")

    @contextlib.contextmanager
    def failing_writes(self) -> Iterator[None]:
        """An outage where there is a server, and else a full disk."""
        with contextlib.nullcontext() if self._relays else self.full_disk(Midway()):
            self.cut_servers()
            yield
            self.restore_servers()

    def cut_servers(self) -> None:
        for relay in self._relays:
            self._rig.transcript.note_fault("cut the connection to the server")
            relay.cut()
            # Whether the client has noticed by the next call is not to be a race. In a container it takes some turns.
            for _ in range(TURNS_TO_NOTICE):
                StorageProbe(self._rig.harness).take_in_replies("the loss of the server")

    def lose_reply(self, number: int) -> None:
        self._rig.transcript.note_fault(f"cut the connection in place of the server's reply number {number}")
        for relay in self._relays:
            relay.cut_after_replies(number - 1)

    @property
    def is_cut(self) -> bool:
        return any(relay.is_cut for relay in self._relays)

    @property
    def cuts(self) -> int:
        return sum(relay.cuts for relay in self._relays)

    def restore_servers(self) -> None:
        if self.is_cut:
            self._rig.transcript.note("let the server come back")
        for relay in self._relays:
            relay.restore()

    def through_outage(self, *steps: Calls, restore: bool = True, seconds: float = OUTAGE_SECONDS) -> StoreError | None:
        """Makes calls while the server may be away. It comes back if they wait for it, or else on `restore`."""
        flight, harness = self._storage.launch(*steps), self._rig.harness

        def is_answered() -> bool:
            StorageProbe(harness).take_in_replies(flight.pending.ticket.label)
            return harness.is_answered(flight.pending.ticket)

        # Not before the cut, which a slow machine may take longer to reach.
        poll(lambda: is_answered() or self.is_cut or not self._relays, self._rig.host.timeout)
        if not poll(is_answered, seconds):
            self.restore_servers()
        outcomes = self._storage.land(flight)
        if restore:
            self.restore_servers()
        return outcomes[-1].error

    def _file_sizes(self) -> dict[str, int]:
        home = self._rig.harness.home
        files = self._rig.probe.list_files(home.root, [str(home.packages), str(home.addons)])
        return {path: size for path, (size, _) in files.items()}
