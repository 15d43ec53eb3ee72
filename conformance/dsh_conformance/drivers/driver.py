"""What the drivers of all kinds of subject share."""

from dsh_conformance.drivers.faults import Faults
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.world import World
from dsh_fixtures.corpus import Session


class Driver:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.world = World(rig)
        self.faults = Faults(rig)

    @property
    def has_index(self) -> bool:
        return self.rig.setup.open_at != "never"

    def given(self, *sessions: Session) -> None:
        """Replaces all sessions by these, oldest first."""
        self.world.clear()
        self.world.seed(sessions)
        self.rig.settle()
