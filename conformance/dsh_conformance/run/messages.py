"""What the gate and its workers tell each other."""

from pathlib import Path

from pydantic import BaseModel

from dsh_conformance.contract.registry import Stage
from dsh_conformance.contract.survey import Survey
from dsh_conformance.harness.relay import Address
from dsh_conformance.harness.runtimes import Runtime
from dsh_conformance.modes import Mode
from dsh_conformance.report.record import Result
from dsh_conformance.subject.model import Subject

# Stands for a hang at a time when no call to the subject was in flight.
BETWEEN_CALLS = "the harness"


class Context(BaseModel):
    """What holds for the whole run. A worker gets it first."""

    subject: Subject
    scratch: Path
    companion: Path
    timeout: float
    image: str | None
    allow_version: bool
    seed: int
    thorough: bool


class Lane(BaseModel, frozen=True):
    """Checks that share a harness, and so run in order on one worker."""

    runtime: Runtime
    stage: Stage
    open_at: Mode | None

    def continues(self, earlier: "Lane") -> bool:
        """The stock profile is slow to boot, so its lanes share one harness."""
        return self != earlier and self.runtime == earlier.runtime and self.stage == earlier.stage == "turn"


class Job(BaseModel):
    lane: Lane
    clause: str
    survey: Survey
    servers: dict[str, Address]
    hanging: list[str]


class Report(BaseModel):
    result: Result
    survey: Survey | None = None
    crash: Result | None = None  # For boot.stays-up.
    hung: str | None = None
    answered: list[str] = []
