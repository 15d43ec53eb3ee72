"""Carries out one job at a time, in the harness of the job's lane."""

import contextlib
import secrets
from dataclasses import dataclass, replace
from typing import Protocol

from dsh_conformance.contract.contracts import STORAGE, Role
from dsh_conformance.contract.expect import Violation, reporting_to
from dsh_conformance.contract.registry import STAYS_UP, clause_of
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.calls import NotRun
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.surveying import Surveyor
from dsh_conformance.drivers.traces import TRACES
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import Harness, HarnessDown, Host
from dsh_conformance.harness.profile import Setup
from dsh_conformance.report.record import Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.judging import Attempt, judge, obstacle
from dsh_conformance.run.messages import BETWEEN_CALLS, Briefing, Context, Job, Report, Site, SurveyJob, SurveyReport
from dsh_conformance.run.plan import Lane
from dsh_conformance.run.results import bare_result, gravest
from dsh_conformance.subject.model import stock_subject
from dsh_conformance.subject.patch import QUERY_ROW


@dataclass(frozen=True)
class Current:
    """What the fixtures of a check are made from."""

    context: Context
    job: Job
    rig: Rig
    role: Role | None


class Checks(Protocol):
    def has(self, clause_id: str) -> bool: ...

    def runs_on_each_role(self, clause_id: str) -> bool: ...

    def run(self, current: Current) -> BaseException | None: ...


class Checker:
    _checks: Checks

    def __init__(self, context: Context) -> None:
        self.context = context
        self._cleaner = Cleaner(passed_on(context.subject.config.pass_env).values(), context.scratch)
        self._rig: Rig | None = None
        self._held: Harness | None = None

    def boot_ahead(self, briefing: Briefing) -> None:
        if briefing.likely_lane is None:
            self.close()
            return
        site, least = Site(runtime=briefing.runtime, servers={}), Survey(profile=self.context.subject.config.profile)
        setup, host = self._setup(site, briefing.likely_lane, least), self._host(site)
        self._held = self._close_all_but_held(setup, host)
        try:
            if self._held and self._held.is_waiting:
                self._held.take_edits(briefing.edited)
            else:
                self.close()
                self._held = Harness(setup, host).hold()
        except Exception:  # It comes again when the harness is needed, and is judged there.
            self.close()

    def survey(self, job: SurveyJob) -> SurveyReport:
        setup = self._setup(job.site, Lane("main", job.open_at), Survey())
        surveyor = Surveyor(self._new_rig(setup, self._host(job.site)), job.late_tools)
        try:
            survey = surveyor.survey()
            surveyor.rig.end(passed=True)
        except (Exception, HarnessDown) as error:
            surveyor.rig.close()
            return SurveyReport(obstacle=self._cleaner.line(obstacle(error, surveyor.rig)))
        self._rig = surveyor.rig
        return SurveyReport(survey=survey)

    def check(self, job: Job, checks: Checks) -> Report:
        """Runs the clause's check on each role. The gravest result stands."""
        self._checks, rig = checks, self._rig_for(job)
        rig.calls.barred, rig.calls.made = job.barred, set()
        rig.grace.is_waived = job.is_urgent  # The run before has said whether it was merely late.
        report = Report(result=bare_result(clause_of(job.clause), job.site.runtime.label, job.lane, "error"))
        roles = job.roles if self._checks.runs_on_each_role(job.clause) else job.roles[:1]
        report.result = gravest([self._check_role(job, rig, role, report) for role in roles or [None]])
        report.made, report.answered = sorted(rig.calls.made), sorted(rig.calls.answered)
        return report

    def _check_role(self, job: Job, rig: Rig, role: Role | None, report: Report) -> Result:
        """What it notices on the side goes into `report`."""
        clause, attempt = clause_of(job.clause), self._fair_attempt(job, rig, role, report)
        result = judge(clause, job.lane, attempt, self._cleaner)
        result.level = clause.level_under(role.contract) if role else clause.level
        is_inherited_failure = result.status == "fail" and clause.inherited and rig.is_up
        if is_inherited_failure and self._stock_fails_alike(job, rig, role, result):
            result.blame, result.level = "harness", "should"
        self._tidy_up(job, rig, attempt, report)
        return result

    def _fair_attempt(self, job: Job, rig: Rig, role: Role | None, report: Report) -> Attempt:
        last_call = rig.transcript.call
        attempt = self._attempt(job, rig, role)
        if isinstance(attempt.ending, HarnessDown) and not rig.calls.in_flight:
            # Work left over from an earlier call brought the harness down, so this check deserves a new one.
            rig.transcript.call = rig.transcript.call or last_call
            self._note_crash(job, rig, attempt.ending, report)
            rig.close()
            attempt = attempt if attempt.ending.hung else self._attempt(job, rig, role)
            if isinstance(attempt.ending, HarnessDown) and not rig.calls.in_flight and job.clause != STAYS_UP:
                attempt = Attempt(rig).end(NotRun(f"not checked: the harness went down between calls; see {STAYS_UP}"))
        if isinstance(attempt.ending, HarnessDown):
            self._note_crash(job, rig, attempt.ending, report)
        return attempt

    def _tidy_up(self, job: Job, rig: Rig, attempt: Attempt, report: Report) -> None:
        try:
            if rig.is_up and not rig.activation.problem:
                report.traces += self._traces(job, rig)
            rig.end(passed=attempt.is_clean)
            report.tools = rig.activation.tools_now() if rig.is_up and not rig.activation.problem else []
        except HarnessDown as down:
            self._note_crash(job, rig, down, report)
            rig.close()
        except NoVerdict, NotRun:
            rig.close()

    def _attempt(self, job: Job, rig: Rig, role: Role | None) -> Attempt:
        # A server outlives a harness and may outlive the run, so what is written to one needs ids that are new.
        is_lasting = job.site.servers or (role and role.contract == STORAGE.name)
        rig.begin(
            f"{job.clause}/{job.lane.open_at}/{role and role.contract}/{secrets.token_hex() if is_lasting else ''}"
        )
        attempt = Attempt(rig)
        if BETWEEN_CALLS in job.barred:
            return attempt.end(NotRun(job.barred[BETWEEN_CALLS]))
        if not self._checks.has(job.clause):
            return attempt.end(NoVerdict("the gate has no check for this clause; its installation is damaged"))
        with reporting_to(attempt.note):
            return attempt.end(self._checks.run(Current(self.context, job, rig, role)))

    def _note_crash(self, job: Job, rig: Rig, down: HarnessDown, report: Report) -> None:
        report.downed = rig.calls.in_flight or BETWEEN_CALLS
        report.traces.append(judge(clause_of(STAYS_UP), job.lane, Attempt(rig).end(down), self._cleaner))

    def _traces(self, job: Job, rig: Rig) -> list[Result]:
        """A new process would lose them, and only the check that left them can repeat them."""
        found = []
        for clause_id in job.watched:
            attempt = Attempt(rig)
            with reporting_to(attempt.note), contextlib.suppress(Violation):
                TRACES[clause_id](rig)
            found += [judge(clause_of(clause_id), job.lane, attempt, self._cleaner)] if attempt.breaches else []
        return found

    def _stock_fails_alike(self, job: Job, rig: Rig, role: Role | None, result: Result) -> bool:
        if rig.subject.is_stock:
            return True
        setup = Setup(
            job.site.runtime, stock_subject(), rig.setup.scratch, job.lane.open_at or "startup", rig.setup.profile
        )
        with contextlib.closing(Rig(setup, rig.host)) as control:
            on_stock = judge(clause_of(job.clause), job.lane, self._attempt(job, control, role), self._cleaner)
        return {breach.way for breach in result.breaches} <= {breach.way for breach in on_stock.breaches}

    def _rig_for(self, job: Job) -> Rig:
        lane, setup, host = job.lane, self._setup(job.site, job.lane, job.survey), self._host(job.site)
        rig = self._rig
        if rig and lane.stage == "turn" and rig.setup != setup == replace(rig.setup, open_at=lane.open_at):
            rig.change_mode(lane.open_at)
        if rig is None or (rig.setup, rig.host) != (setup, host):
            rig = self._rig = self._new_rig(setup, host, [] if setup.without_row else job.survey.promised_tools)
        return rig

    def _new_rig(self, setup: Setup, host: Host, tools: list[str] | None = None) -> Rig:
        rig = Rig(setup, host, tools)
        rig.held = self._close_all_but_held(rig.setup, host)
        return rig

    def _close_all_but_held(self, setup: Setup, host: Host) -> Harness | None:
        """Hands over the harness that was booted ahead, if it fits and still runs."""
        held, fitting = self._held, None
        if held and (held.setup, held.host) == (setup, host) and held.process.exit_code() is None:
            fitting, self._held = held, None
        self.close()
        return fitting

    def _setup(self, site: Site, lane: Lane, survey: Survey) -> Setup:
        context = self.context
        return Setup(
            site.runtime,
            context.subject,
            context.scratch,
            open_at=lane.open_at,
            profile="stock" if lane.stage == "turn" and survey.profile == "small" else survey.profile,
            without_row=(survey.query_row or QUERY_ROW) if lane.stage == "no-service" else None,
            sidelined_store=survey.store_row if lane.on_stock_store else None,
            allow_version=context.allow_version,
            companion=context.companion,
        )

    def _host(self, site: Site) -> Host:
        return Host(self.context.timeout, self.context.image, site.servers)

    def close(self) -> None:
        for running in (self._rig, self._held):
            if running:
                running.close()
        self._rig = self._held = None
