"""Carries out one job at a time, in the harness of the job's lane."""

import contextlib
import secrets
from dataclasses import replace
from typing import Protocol

from dsh_conformance.contract.contracts import STORAGE, Role
from dsh_conformance.contract.expect import Violation
from dsh_conformance.contract.registry import STAYS_UP, clauses
from dsh_conformance.drivers.calls import NotRun
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.surveying import Surveyor
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import HarnessDown, Host
from dsh_conformance.harness.profile import Setup
from dsh_conformance.report.record import Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.fixtures import Current
from dsh_conformance.run.judging import judge, obstacle
from dsh_conformance.run.messages import BETWEEN_CALLS, Context, Job, Report, Site, SurveyJob, SurveyReport
from dsh_conformance.run.results import gravity
from dsh_conformance.subject.patch import QUERY_ROW
from dsh_conformance.subject.prepare import stock_subject


class Checks(Protocol):
    def has(self, clause_id: str) -> bool: ...

    def runs_on_each_role(self, clause_id: str) -> bool: ...

    def run(self, current: Current) -> BaseException | None: ...


class Checker:
    def __init__(self, context: Context, checks: Checks) -> None:
        self._context, self._checks = context, checks
        self._cleaner = Cleaner(passed_on(context.subject.config.pass_env).values(), context.scratch)
        self._rig: Rig | None = None

    def survey(self, job: SurveyJob | None) -> SurveyReport:
        assert job
        self._close()
        surveyor = Surveyor(replace(self._setup(job.site), open_at=job.open_at), self._host(job.site), job.late_tools)
        try:
            survey = surveyor.survey()
            surveyor.rig.end(passed=True)
        except (Exception, HarnessDown) as error:
            surveyor.rig.close()
            return SurveyReport(obstacle=self._cleaner.line(obstacle(error, surveyor.rig)))
        self._rig = surveyor.rig
        return SurveyReport(survey=survey)

    def check(self, job: Job) -> Report:
        """Runs the clause's check on each role. The gravest result stands."""
        rig = self._rig_for(job)
        rig.calls.barred, rig.calls.made = job.barred, set()
        roles = job.roles if self._checks.runs_on_each_role(job.clause) else job.roles[:1]
        reports = [self._check_role(job, rig, role) for role in roles or [None]]
        downed = next((report for report in reports if report.crash), reports[0])
        return Report(
            result=max((report.result for report in reports), key=gravity),
            crash=downed.crash,
            hung=downed.hung,
            made=sorted(rig.calls.made),
            answered=sorted(rig.calls.answered),
            tools=reports[-1].tools,
        )

    def _check_role(self, job: Job, rig: Rig, role: Role | None) -> Report:
        clause = clauses()[job.clause]
        last_call = rig.transcript.call
        ending = self._attempt(job, rig, role)
        crash = hung = None
        if isinstance(ending, HarnessDown) and not rig.calls.in_flight:
            # Work left over from an earlier call brought the harness down, so this check deserves a new one.
            crash, hung = self._crash(job, rig, ending, last_call)
            rig.close()
            ending = ending if ending.hung else self._attempt(job, rig, role)
            if isinstance(ending, HarnessDown) and not rig.calls.in_flight and job.clause != STAYS_UP:
                ending = NotRun(f"not run: the harness went down between calls; see {STAYS_UP}")
        if isinstance(ending, HarnessDown):
            crash, hung = self._crash(job, rig, ending, None)

        result = judge(clause, job.lane, ending, rig, self._cleaner)
        if isinstance(ending, Violation) and clause.inherited and self._stock_fails_alike(job, rig, role, result):
            result = result.model_copy(update={"blame": "harness", "level": "should"})
        elif role:
            result.level = clause.level_under(role.contract)
        tools: list[str] = []
        try:
            rig.end(passed=ending is None)
            if rig.is_up and not rig.activation.problem:
                tools = rig.activation.tools_now()
        except HarnessDown as down:
            crash, hung = self._crash(job, rig, down, None)
            rig.close()
        except (NoVerdict, NotRun):
            rig.close()
        return Report(result=result, crash=crash, hung=hung, tools=tools)

    def _attempt(self, job: Job, rig: Rig, role: Role | None) -> BaseException | None:
        # A server outlives a harness and may outlive the run, so what is written to one needs ids that are new.
        is_lasting = job.site.servers or (role and role.contract == STORAGE.name)
        rig.begin(
            f"{job.clause}/{job.lane.open_at}/{role and role.contract}/{secrets.token_hex() if is_lasting else ''}"
        )
        if BETWEEN_CALLS in job.barred:
            return NotRun(job.barred[BETWEEN_CALLS])
        if not self._checks.has(job.clause):
            return NoVerdict("the gate has no check for this clause; its installation is damaged")
        return self._checks.run(Current(self._context, job, rig, role))

    def _crash(self, job: Job, rig: Rig, down: HarnessDown, earlier_call: str | None) -> tuple[Result, str | None]:
        rig.transcript.call = rig.transcript.call or earlier_call
        hung = (rig.calls.in_flight or BETWEEN_CALLS) if down.hung else None
        return judge(clauses()[STAYS_UP], job.lane, down, rig, self._cleaner), hung

    def _stock_fails_alike(self, job: Job, rig: Rig, role: Role | None, result: Result) -> bool:
        if rig.subject.is_stock:
            return True
        setup = Setup(
            job.site.runtime, stock_subject(), rig.setup.scratch, job.lane.open_at or "startup", rig.setup.profile
        )
        with contextlib.closing(Rig(setup, rig.host)) as control:
            ending = self._attempt(job, control, role)
            return judge(clauses()[job.clause], job.lane, ending, control, self._cleaner).message == result.message

    def _rig_for(self, job: Job) -> Rig:
        lane, survey, host = job.lane, job.survey, self._host(job.site)
        setup = replace(
            self._setup(job.site),
            open_at=lane.open_at,
            profile="stock" if lane.stage == "turn" and survey.profile == "small" else survey.profile,
            without_row=(survey.query_row or QUERY_ROW) if lane.stage == "no-service" else None,
            sidelined_store=survey.store_row if lane.on_stock_store else None,
        )
        rig = self._rig
        if rig and lane.stage == "turn" and rig.setup != setup == replace(rig.setup, open_at=lane.open_at):
            rig.change_mode(lane.open_at)
        if rig is None or (rig.setup, rig.host) != (setup, host):
            self._close()
            rig = self._rig = Rig(setup, host, [] if setup.without_row else survey.promised_tools)
        return rig

    def _setup(self, site: Site) -> Setup:
        context = self._context
        companion = context.companion if context.companion.is_dir() else None
        return Setup(
            site.runtime, context.subject, context.scratch, allow_version=context.allow_version, companion=companion
        )

    def _host(self, site: Site) -> Host:
        return Host(self._context.timeout, self._context.image, site.servers)

    def _close(self) -> None:
        if self._rig:
            self._rig.close()
        self._rig = None
