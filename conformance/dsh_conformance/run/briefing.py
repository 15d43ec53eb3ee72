"""Tells the workers what a run is about, so that each can begin the boot that it is likely to need."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_conformance.contract.contracts import SERVICES, SESSION_TOOLS, Role
from dsh_conformance.contract.registry import Clause
from dsh_conformance.contract.survey import Survey
from dsh_conformance.harness.runtime import Runtime
from dsh_conformance.modes import mode_to_survey
from dsh_conformance.options import Extent, Mounting
from dsh_conformance.run.messages import Briefing, Context, Request
from dsh_conformance.run.plan import Lane, claims_of, needs_survey, plan
from dsh_conformance.run.pool import Worker
from dsh_conformance.subject.model import Subject
from dsh_session_search.bundle import NAME, write_bundle


@dataclass(frozen=True)
class Briefer:
    mounting: Mounting
    extent: Extent
    selected: Sequence[Clause]
    scratch: Path

    def brief(self, workers: Sequence[Worker], subject: Subject, runtime: Runtime, edited: Sequence[str] = ()) -> None:
        context, lanes = self._context(subject), iter(self._likely_lanes(subject, len(workers)))
        for worker in workers:
            briefing = Briefing(context=context, runtime=runtime, likely_lane=next(lanes, None), edited=list(edited))
            worker.tell(Request(briefing=briefing).model_dump_json())

    def _context(self, subject: Subject) -> Context:
        companion = self.scratch / NAME if subject.means_to_replace("sessionQuery") else None
        if companion and not companion.exists():
            write_bundle(companion)
        return Context(
            subject=subject,
            scratch=self.scratch,
            companion=companion,
            timeout=self.mounting.timeout,
            image=self.mounting.container,
            allow_version=self.mounting.allow_version,
            seed=self.extent.seed,
            thorough=self.extent.thorough,
        )

    def _likely_lanes(self, subject: Subject, workers: int) -> list[Lane]:
        """The survey's, and then those of a subject that is what its patch says. A wrong guess costs only time."""
        if self.mounting.container or subject.config.servers or not needs_survey(self.selected):
            return []
        services = [Role(each.name) for service, each in SERVICES.items() if subject.means_to_replace(service)]
        likely = Survey(
            open_at=mode_to_survey(subject.modes(self.extent.open_at)),
            roles=services or [Role(SESSION_TOOLS.name, SESSION_TOOLS.surface)],
        )
        lanes = plan(self.selected, likely, claims_of(subject, self.extent, likely), workers) if workers > 1 else {}
        return [Lane("main", likely.open_at), *(lane for lane in list(lanes)[1:] if lane.stage != "package")]
