"""What the drivers of all kinds of subject share."""

import time

from dsh_conformance.drivers.faults import Faults
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.waiting import Deadline
from dsh_conformance.drivers.world import World
from dsh_fixtures.corpus import Entry, Session


class Driver:
    has_caller = False

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.world = World(rig, self.settle, self.has_caller)
        self.faults = Faults(rig)
        self.deadline = Deadline(rig.calls, rig.grace)

    @property
    def has_index(self) -> bool:
        return self.rig.setup.open_at != "never"

    def given(self, *sessions: Session) -> None:
        """Replaces all sessions by these, oldest first."""
        self.world.clear()
        self.world.seed(sessions)
        self.settle()

    def add(self, *sessions: Session) -> None:
        self.world.add(*sessions)

    def append(self, name: str, *entries: Entry) -> None:
        self.world.append(name, *entries)

    def settle(self) -> None:
        """Lets a subject that indexes in the background see a change."""
        time.sleep(self.rig.subject.config.settle_seconds)
