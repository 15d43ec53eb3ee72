"""Writes through a subject that is sessionPersistence, and reads back through the stock sessionQuery."""

import contextlib
from collections.abc import Iterator

from dsh_conformance.contract.expect import Violation, show
from dsh_conformance.drivers.backend import Query
from dsh_conformance.harness.harness import ProbeFailed
from dsh_fixtures.corpus import Entry, Session


class Storage(Query):
    """The service has no way to delete, so sessions of earlier checks stay in the store, and are ignored."""

    def given(self, *sessions: Session) -> None:
        with self._writing():
            super().given(*sessions)

    def append(self, name: str, *entries: Entry) -> None:
        with self._writing():
            self.world.append(name, *entries)

    def restart(self) -> None:
        """A new process on the same home: nothing survives in memory."""
        self.rig.restart_process()

    def cut_servers(self) -> None:
        self.rig.transcript.note("cut the connection to the server")
        self.rig.spend()
        for relay in self.rig.harness.relays.values():
            relay.cut()

    def find(self, query: str, **request: object) -> list[str]:
        """The sessions of this corpus that hold `query`, by the index where it is on, else by a scan."""
        names = list(self.world.sessions)
        if self.has_index:
            return super().find(query, sessionFilters=[{"kind": "id", "values": names}], **request)
        return [name for name in names if self.get("filterEvents", name, [{"kind": "text", "text": query}])]

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except ProbeFailed as failure:
            raise Violation("the write", "it to succeed", f"the error {show(failure.cause)}") from None
