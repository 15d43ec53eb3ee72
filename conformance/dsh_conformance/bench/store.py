"""A store that grows by older sessions, and that every measured harness reads."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.world import World
from dsh_conformance.harness.harness import Host
from dsh_conformance.harness.profile import Setup
from dsh_conformance.subject.model import stock_subject
from dsh_fixtures.corpus import Session

BATCH = 100


class Store:
    def __init__(self, writer: Rig, session_aged: Callable[[int], Session]) -> None:
        self._world = World(writer)
        self._session_aged = session_aged
        self.folder = writer.harness.home.store
        self.size = 0

    def id_of(self, age: int) -> str:
        return self._world.id_of(self._session_aged(age).name)

    def folder_of(self, age: int) -> str | None:
        return self._session_aged(age).cwd

    def grow_to(self, size: int) -> Iterator[int]:
        """Yields the size after each batch."""
        while self.size < size:
            ages = range(self.size, min(self.size + BATCH, size))
            self._world.seed([self._session_aged(age) for age in ages])
            self._world.sessions.clear()  # The harness has them now; ten thousand would weigh on the gate.
            self.size = ages.stop
            yield self.size


@contextlib.contextmanager
def new_store(like: Setup, session_aged: Callable[[int], Session]) -> Iterator[Store]:
    setup = replace(like, subject=stock_subject(), open_at="never", profile="small", allow_version=False)
    with contextlib.closing(Rig(setup, Host(timeout=300))) as writer:
        yield Store(writer, session_aged)
