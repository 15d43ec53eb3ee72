"""What the gate and its workers tell each other."""

from pathlib import Path

from pydantic import BaseModel

from dsh_conformance.contract.contracts import Role
from dsh_conformance.contract.survey import Survey
from dsh_conformance.harness.relay import Address
from dsh_conformance.harness.runtime import Runtime
from dsh_conformance.modes import Mode
from dsh_conformance.report.record import Result
from dsh_conformance.run.plan import Lane
from dsh_conformance.subject.model import Subject

# Stands for a time when no call to the subject was in flight.
BETWEEN_CALLS = "work between calls"


class Message(BaseModel, defer_build=True):
    pass


class Context(Message):
    """What holds for the whole run."""

    subject: Subject
    scratch: Path
    companion: Path | None
    timeout: float
    image: str | None
    allow_version: bool
    seed: int
    thorough: bool


class Site(Message):
    """One harness version, and the servers that run for it."""

    runtime: Runtime
    servers: dict[str, Address]


class Briefing(Message):
    """A worker gets it before its jobs on each harness version."""

    context: Context
    runtime: Runtime
    likely_lane: Lane | None  # The worker begins its boot at once.
    edited: list[str] = []  # The subject's files that have changed since the last briefing.


class SurveyJob(Message):
    site: Site
    open_at: Mode | None
    late_tools: list[str] = []  # Those that an earlier survey was too quick to see.


class SurveyReport(Message):
    survey: Survey | None = None
    obstacle: str | None = None  # Why the gate could not make one.


class Job(Message):
    site: Site
    survey: Survey
    lane: Lane
    clause: str
    roles: tuple[Role, ...]
    watched: list[str]  # The clauses about traces, which every check may break.
    barred: dict[str, str]  # The calls not to make, each with the reason.
    is_urgent: bool


class Request(Message):
    """An empty one has a worker get ready."""

    briefing: Briefing | None = None
    survey: SurveyJob | None = None
    check: Job | None = None


class Report(Message):
    result: Result
    traces: list[Result] = []  # Failures of other clauses that came about during this check: a crash, a stray file.
    downed: str | None = None  # The call during which the harness crashed or hung.
    made: list[str] = []
    answered: list[str] = []
    tools: list[str] = []  # Those that the subject has by now.
