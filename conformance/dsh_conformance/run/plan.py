"""Which checks run where. The plan comes from the registry, so a check that goes missing shows as one not run."""

from collections.abc import Sequence
from dataclasses import dataclass

from dsh_conformance.contract.registry import Clause, Stage, clauses
from dsh_conformance.contract.survey import Survey
from dsh_conformance.harness.runtimes import Runtime
from dsh_conformance.modes import Mode
from dsh_conformance.run.messages import Lane


@dataclass(frozen=True)
class Plan:
    selected: Sequence[Clause]
    modes: Sequence[Mode]  # Empty for a backend that has no openAt.
    has_package: bool
    claims_never: bool

    def modes_of(self, clause: Clause) -> Sequence[Mode | None]:
        return clause.modes_among(self.modes) if clause.open_at and self.modes else [None]

    def lanes(self, runtime: Runtime) -> list[Lane]:
        """The longest first. The first one surveys the subject for those that cannot do so themselves."""
        wanted = {(clause.stage, mode) for clause in self.selected for mode in self.modes_of(clause)}
        stages: list[Stage] = ["main", "turn", "no-service"]
        if self.has_package:
            stages.append("package")
        places = [(stage, mode) for stage in stages for mode in (*self.modes, None) if (stage, mode) in wanted]
        places.sort(key=lambda place: (stages.index(place[0]), place == ("main", "never")))  # The index costs more.
        if places and places[0][0] in ("turn", "no-service"):
            places.insert(0, ("main", next(iter(self.modes), None)))
        return [Lane(runtime=runtime, stage=stage, open_at=mode) for stage, mode in places]

    def checks(self, lane: Lane, survey: Survey) -> list[Clause]:
        """In the order of running: wiring, then what leaves the harness as it was, then what watches all that."""
        candidates = [clause for clause in clauses().values() if clause.wiring or clause in self.selected]
        due = [
            clause
            for clause in candidates
            if clause.stage == lane.stage and lane.open_at in self.modes_of(clause) and applies(clause, survey, lane)
        ]
        return sorted(due, key=lambda clause: (not clause.wiring, clause.disruptive, clause.area == "boot"))

    def exemption(self, clause: Clause, survey: Survey) -> str | None:
        """Why a planned clause says nothing about this subject."""
        if clause.needs_open_at and not self.modes:
            return "the backend's row has no openAt"
        if clause.needs_scan and not self.claims_never:
            return "the subject's config does not claim openAt never"
        if clause.contracts and not set(clause.contracts) & set(survey.contracts):
            return "the subject replaces a stock service, and its tools can only be checked on the stock ones"
        return None


def applies(clause: Clause, survey: Survey, lane: Lane) -> bool:
    if clause.contracts:
        return bool(set(clause.contracts) & {*survey.contracts, *survey.unchecked})
    return clause.wiring or lane.stage == "package" or bool(survey.contracts)
