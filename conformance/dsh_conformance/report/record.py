"""The record of one run. Every view is made from it."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict

from dsh_conformance.contract.registry import Level
from dsh_conformance.modes import Matching, Mode, Profile, Scope

Status = Literal["pass", "fail", "error", "known", "not-applicable"]
Verdict = Literal["pass", "fail", "error"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "error": 3}
INTERRUPTED = "the run was interrupted"


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Breach(Part):
    """One way in which a clause is broken."""

    way: str
    """Its name in a baseline. It is the same in every run, with every seed and on every machine."""
    message: str
    call: str | None = None


class Result(Part):
    """One clause, on one harness, in one mode."""

    clause: str
    level: Level
    """The clause's level. A fault of the harness is always `should`: no subject can be held to it."""
    status: Status
    dsh: str
    open_at: Mode | None
    """Null where the mode plays no part."""
    message: str = ""
    """What went wrong, or why the clause does not apply."""
    blame: Literal["subject", "harness"] | None = None
    """`harness`: the stock backend fails in the same way. That never changes the verdict."""
    promise: str | None = None
    fix: str | None = None
    """The usual one, where it fits what was seen."""
    corpus: list[str] | None = None
    """The sessions that the check declared, oldest first."""
    steps: list[str] | None = None
    """What the check did next, up to the failure."""
    call: str | None = None
    answer: str | None = None
    expected: str | None = None
    actual: str | None = None
    breaches: list[Breach] = []
    """Each way in which the check saw the clause broken. The fields above are about the first."""
    cause: str | None = None
    """The error that the subject gave, where the check had done nothing to provoke one."""
    stack: list[str] = []
    """That error's frames in the subject's code."""
    log: list[str] = []
    """What was logged, or written to stderr, during the call."""
    blocked_by: str | None = None
    """The clause whose failure kept this one from being checked."""
    cut_short: str | None = None
    """Why the gate could not finish a check that had failed. The run cannot pass, whatever excuses the failure."""
    replay: str | None = None
    """A shell command that repeats the check."""
    case: list[str] = []
    """For a generated failure: the lines of a `[[case]]` that repeats it."""
    reason: str | None = None
    """Why a known failure is in the baseline."""

    @property
    def place(self) -> str:
        return f"{self.dsh} {self.open_at}" if self.open_at else self.dsh

    def counts(self, strict: bool) -> bool:
        """Whether it would fail the run, were it not in a baseline."""
        return self.status in ("fail", "known") and self.blame != "harness" and (strict or self.level == "must")


class Searched(Part):
    """A search tool, and what it was held to."""

    tool: str
    scope: Scope
    matching: Matching
    limit_argument: str | None = None


class Checked(Part):
    """What was checked."""

    name: str
    version: str | None = None
    digest: str | None = None
    """SHA-256 of the tarball; for a folder that was not packed, of its files and their names."""
    contracts: list[str] = []
    profile: Profile = "small"
    """The least profile that the subject was checked on."""
    search_tools: list[Searched] = []
    checked_tools: list[str] = []
    """Its tools that a clause called."""
    unchecked_tools: list[str] = []
    """Its tools that no clause called."""
    sets_open_at: bool = False
    """Its own patch chose the mode in which it was checked."""


class Record(Part):
    """One run of dsh-conform check. The gate adds no clock reading to it."""

    schema_version: Literal[1] = 1
    verdict: Verdict = "error"
    gate: str
    """The version of dsh-conform."""
    subject: Checked
    dsh: list[str] = []
    open_at: list[Mode] = []
    """The modes that the subject was held to. Empty for a backend that has no `openAt`."""
    brief_startup: bool = False
    """Under `startup`, only what the opening of the index can change was checked."""
    only: list[str] = []
    """The `--only` patterns. With any, the verdict covers a part of the contract."""
    allow_version: bool = False
    """The subject was exempt from its peer range, so dsh may skip it for its users."""
    strict: bool = False
    thorough: bool = False
    seed: int = 0
    errors: list[str] = []
    """Why the gate could not check."""
    stale: list[str] = []
    """Baseline entries that no longer hold."""
    loose_entries: int = 0
    """Baseline entries that name no ways, and so excuse any failure of their clause."""
    results: list[Result] = []

    @property
    def was_interrupted(self) -> bool:
        return INTERRUPTED in self.errors

    @property
    def has_gaps(self) -> bool:
        """Whether something kept the gate from checking."""
        return bool(self.errors) or any(result.status == "error" or result.cut_short for result in self.results)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def decided(self) -> Record:
        """With the verdict that its results earn."""
        statuses = {result.status for result in self.results}
        if self.stale or any(result.status == "fail" and result.counts(self.strict) for result in self.results):
            verdict = "fail"
        elif self.has_gaps or statuses <= {"not-applicable"}:
            verdict = "error"
        else:
            verdict = "pass"
        return self.model_copy(update={"verdict": verdict})


def unique(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))
