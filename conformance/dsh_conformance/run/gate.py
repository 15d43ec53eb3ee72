"""One run of the gate: install the subject, then on each harness survey, plan and execute, into one record."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from dsh_conformance import __version__
from dsh_conformance.contract.contracts import STORAGE
from dsh_conformance.contract.registry import CASES, STAYS_UP, Clause, clause_of
from dsh_conformance.contract.survey import Survey
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import servers
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.runtime import Runtime
from dsh_conformance.harness.shipped import shipped_rows
from dsh_conformance.modes import mode_to_survey
from dsh_conformance.options import CONFIG_NAME, Extent, Mounting, command_line
from dsh_conformance.report.record import INTERRUPTED, Checked, Record, Result, Searched, unique
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.briefing import Briefer
from dsh_conformance.run.dispatch import Dispatch, Progress
from dsh_conformance.run.messages import Request, Site, SurveyJob, SurveyReport
from dsh_conformance.run.plan import Claims, claims_of, needs_survey, plan
from dsh_conformance.run.pool import Worker
from dsh_conformance.run.results import gathered
from dsh_conformance.subject.config import Config
from dsh_conformance.subject.model import STOCK, Subject
from dsh_conformance.subject.prepare import prepare
from dsh_session_search.bundle import NAME
lazy from dsh_conformance.harness.container import require_image

UNSTEADY = (
    "the subject was inactive or lacked a tool when the gate first looked, and not when it looked again, "
    "so no search was checked. Register all tools as the plugin starts."
)


def no_contract(survey: Survey) -> str:
    tried = survey.tried or [
        f"None of its tools speaks of searching: {', '.join(survey.tools)}" if survey.tools else "It registers no tool."
    ]
    return "\n".join(
        [
            f"the subject is active on the {survey.profile} profile, but no contract applies: no tool of it brought "
            "back a planted word, and it provides neither sessionQuery nor sessionPersistence.",
            *tried,
            f"Name the search tool and the arguments that it needs under [any_tool] in {CONFIG_NAME}.",
        ]
    )


@dataclass(frozen=True)
class Installed:
    """A subject that was installed before the run."""

    subject: Subject
    edited: Sequence[str]  # Its files that have changed since the workers were told of it.


@dataclass(frozen=True)
class Follower:
    """Someone who does not wait for the record."""

    urgent: Collection[str] = ()  # The clauses to check first.
    on_result: Callable[[Result], None] = lambda _: None
    is_abandoned: Callable[[], bool] = lambda: False  # The record is no longer wanted.
    installed: Installed | None = None


class Run:
    def __init__(
        self,
        mounting: Mounting,
        extent: Extent,
        config: Config,
        selected: Sequence[Clause],
        scratch: Path,
        cleaner: Cleaner,
        follower: Follower | None = None,
    ) -> None:
        self._follower = follower or Follower()
        installed = self._follower.installed
        self._installed = installed if installed and installed.subject.config == config else None
        self._mounting, self._extent, self._config = mounting, extent, config
        self._selected, self._scratch, self._cleaner = selected, scratch, cleaner
        self._record = Record(
            gate=__version__,
            subject=Checked(name=cleaner.line(mounting.subject or NAME)),
            only=[cleaner.line(pattern) for pattern in extent.only],
            allow_version=mounting.allow_version,
            strict=extent.strict,
            thorough=extent.thorough,
            seed=extent.seed,
        )

    def unfinished(self) -> Record:
        return self._record.model_copy(update={"errors": ["the run did not finish"]})

    def execute(self, workers: Sequence[Worker], progress: Progress, announce: Callable[[str], None]) -> Record:
        """What kept the gate from checking is in the record. Only wrong usage is raised."""
        try:
            runtimes = self._find_runtimes(announce)
            subject = self._install(workers, progress)
            briefer = Briefer(self._mounting, self._extent, self._selected, self._scratch)
            for runtime, spelled in runtimes.items():
                briefer.brief(workers, subject, runtime, self._installed.edited if self._installed else ())
                with servers.running(self._config.servers, self._scratch) as addresses:
                    # Lanes that shared a server would see each other's sessions come and go.
                    site, hands = Site(runtime=runtime, servers=addresses), workers[:1] if addresses else workers
                    self._check_on(site, spelled, subject, hands, progress)
            if not self._record.errors and all(result.status == "not-applicable" for result in self._record.results):
                reasons = unique(result.message for result in self._record.results)[:3]
                told = "; ".join(reasons) or "they are for other contracts or modes"
                raise NoVerdict(f"none of the selected clauses applies to this subject: {told}")
        except NoVerdict as error:
            self._fail_to_check(str(error))
        except OSError as error:
            self._fail_to_check(f"the gate could not go on: {error}")
        except KeyboardInterrupt:
            self._fail_to_check(INTERRUPTED)
        return self._record.decided()

    def _fail_to_check(self, cause: str) -> None:
        self._record.errors = unique([*self._record.errors, self._cleaner.lines(cause)])

    def _find_runtimes(self, announce: Callable[[str], None]) -> dict[Runtime, str | None]:
        """Each with how the user named it."""
        found: dict[Runtime, str | None] = {}
        wanted: Sequence[str | None] = self._extent.dsh or (None,)
        for spelled in wanted:
            runtime = find_runtime(spelled, self._scratch, announce)
            if runtime not in found:
                if any(other.label == runtime.label for other in found):
                    runtime = runtime.model_copy(update={"label": f"{runtime.label}#{len(found) + 1}"})
                found[runtime] = spelled
        self._record.dsh = [runtime.label for runtime in found]
        return found

    def _install(self, workers: Sequence[Worker], progress: Progress) -> Subject:
        mounting = self._mounting
        if mounting.container:
            progress(0, 0, "getting the image")
            require_image(mounting.container)
        progress(0, 0, "installing the subject")
        if self._installed:
            subject = self._installed.subject
        else:
            if mounting.subject not in (None, STOCK) and not mounting.no_pack:  # Packing leaves them the time.
                for worker in workers:
                    worker.get_ready()
            subject = prepare(
                mounting.subject, self._config, self._scratch, pack=not mounting.no_pack, trusted=not mounting.container
            )
        version = None if subject.is_stock else self._cleaner.line(subject.manifest.version)
        self._record.subject = Checked(name=subject.manifest.name, version=version, digest=subject.digest)
        self._record.open_at = subject.modes(self._extent.open_at)
        return subject

    def _check_on(
        self, site: Site, spelled: str | None, subject: Subject, workers: Sequence[Worker], progress: Progress
    ) -> None:
        def check(awaited: list[str]) -> list[str]:
            """Returns the tools that came after the survey. With any, its results are dropped."""
            progress(0, 0, "finding out what the subject is")
            survey = self._survey(site, subject, awaited, workers[0]) if needs_survey(self._selected) else None
            lanes = plan(self._selected, survey, self._claims(subject, survey), len(workers), self._follower.urgent)
            dispatch, late_tools = Dispatch(site, survey or Survey(), progress, self._follower.on_result), []
            try:
                dispatch.run(lanes, workers)
                late_tools = [] if awaited else dispatch.late_tools()
            finally:  # An interrupted run keeps its results so far.
                if not late_tools:
                    self._take_in(dispatch, survey, spelled)
            return late_tools

        if late_tools := check([]):  # They may bring another contract, so all is planned and run once more.
            check(late_tools)

    def _survey(self, site: Site, subject: Subject, late_tools: list[str], worker: Worker) -> Survey | None:
        modes = subject.modes(self._extent.open_at)
        job = SurveyJob(site=site, open_at=mode_to_survey(modes), late_tools=late_tools)
        with ThreadPoolExecutor(1) as meanwhile:  # Only one core is busy now.
            if not subject.is_stock and any(clause.stage == "turn" for clause in self._selected):
                meanwhile.submit(shipped_rows, site.runtime, self._scratch)  # A failure comes again in the turn's lane.
            report = SurveyReport.model_validate_json(worker.ask(Request(survey=job).model_dump_json()))
        if report.obstacle:
            self._fail_to_check(report.obstacle)
        return report.survey

    def _claims(self, subject: Subject, survey: Survey | None) -> Claims:
        claims = claims_of(subject, self._extent, survey)
        if claims.modes and not subject.modes(self._extent.open_at):
            self._record.open_at, self._record.subject.sets_open_at = list(claims.modes), True
        self._record.brief_startup = claims.is_startup_brief
        return claims

    def _take_in(self, dispatch: Dispatch, survey: Survey | None, dsh: str | None) -> None:
        results = gathered(dispatch.reports, {clause.id for clause in self._selected})
        self._record.results += [self._explained(result, provoked_by, dsh) for result, provoked_by in results]
        if survey is None:
            return
        checked, line = self._record.subject, self._cleaner.line
        checked.profile = survey.profile
        checked.contracts = sorted({*checked.contracts, *survey.contracts})
        for surface in survey.surfaces:
            searched = Searched(
                tool=line(surface.tool),
                scope=surface.scope,
                matching=surface.matching,
                limit_argument=surface.limit_argument and line(surface.limit_argument),
            )
            checked.search_tools += [searched] if searched not in checked.search_tools else []
        tools = {*survey.tools, *(tool for _, report in dispatch.reports for tool in report.tools)}
        called = {name for _, report in dispatch.reports for name in report.made}
        checked.checked_tools = sorted({*checked.checked_tools, *map(line, tools & called)})
        checked.unchecked_tools = sorted({*checked.unchecked_tools, *map(line, tools)} - set(checked.checked_tools))
        is_explained = any(clause_of(each.clause).wiring for each, _ in results if each.status in ("fail", "error"))
        if not (survey.is_checkable or is_explained):
            self._fail_to_check(no_contract(survey) if survey.is_wired else UNSTEADY)
        elif survey.contracts == [STORAGE.name] and any(clause.area == CASES for clause in self._selected):
            self._fail_to_check("a [[case]] needs a search tool or a sessionQuery backend, and the subject is a store")

    def _explained(self, result: Result, repeated_by: str, dsh: str | None) -> Result:
        if result.status != "fail":
            return result
        clause = clause_of(result.clause)
        is_own_mode = self._record.subject.sets_open_at
        alone = replace(
            self._extent,
            only=unique([repeated_by, result.clause] if result.clause != STAYS_UP else [repeated_by]),
            dsh=[dsh] if dsh else [],
            open_at=[result.open_at] if result.open_at and not is_own_mode else [],
            strict=result.level == "should",
        )
        replay = self._cleaner.line(command_line(self._mounting, alone), 4000)
        return result.model_copy(update={"promise": clause.promise, "replay": replay})
