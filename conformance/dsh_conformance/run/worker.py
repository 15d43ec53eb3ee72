"""The pytest plugin that makes a worker: in place of pytest's own loop, it runs the checks that the gate asks for."""

import contextlib
import os
import secrets
import sys
from collections import defaultdict
from dataclasses import replace

import pytest

from dsh_conformance.contract.expect import Violation
from dsh_conformance.contract.registry import ACTIVATES, STAYS_UP, clauses
from dsh_conformance.drivers.rig import NotRun, Rig
from dsh_conformance.environment import passed_on
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import HarnessDown, Host
from dsh_conformance.harness.profile import Setup
from dsh_conformance.report.record import Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run.fixtures import CURRENT, Current
from dsh_conformance.run.judging import judge
from dsh_conformance.run.messages import BETWEEN_CALLS, Context, Job, Lane, Report
from dsh_conformance.subject.prepare import stock_subject

pytest_plugins = ["dsh_conformance.run.fixtures"]
ENDINGS = pytest.StashKey[list[BaseException]]()


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed:
        print(report.longreprtext, file=sys.stderr)
        pytest.exit("a module of checks cannot be imported")


def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport:
    """Keeps the exception itself. pytest's own report would spend its time on a traceback that nobody reads."""
    if call.excinfo:
        item.config.stash[ENDINGS].append(call.excinfo.value)
    return pytest.TestReport(item.nodeid, item.location, {}, "failed" if call.excinfo else "passed", None, call.when)  # type: ignore[arg-type]


def pytest_runtestloop(session: pytest.Session) -> bool:
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as reports, open(0, encoding="utf-8", closefd=False) as jobs:
        os.dup2(2, 1)  # A stray print must not be taken for a report.
        if first_line := jobs.readline():
            runner = CheckRunner(session, Context.model_validate_json(first_line))
            for line in jobs:
                print(runner.run(Job.model_validate_json(line)).model_dump_json(), file=reports, flush=True)
    return True


class CheckRunner:
    def __init__(self, session: pytest.Session, context: Context) -> None:
        self._config = session.config
        self._context = context
        self._cleaner = Cleaner(passed_on(context.subject.config.pass_env).values(), context.scratch)
        self._items: dict[str, list[pytest.Item]] = defaultdict(list)
        for item in session.items:
            for mark in item.iter_markers("clause"):
                self._items[mark.args[0]].append(item)
        self._lane: Lane | None = None
        self._rig: Rig | None = None

    def run(self, job: Job) -> Report:
        rig = self._rig_for(job)
        last_call = rig.transcript.call
        ending = self._attempt(job, rig)
        crash = hung = None
        if isinstance(ending, HarnessDown) and not rig.in_flight:
            # Work left over from an earlier call brought the harness down, so this check deserves a new one.
            crash, hung = self._crash(job, rig, ending, last_call)
            rig.close()
            ending = ending if ending.hung else self._attempt(job, rig)
            if isinstance(ending, HarnessDown) and not rig.in_flight and job.clause != STAYS_UP:
                ending = NotRun(f"not run: the harness went down between calls; see {STAYS_UP}")
        if isinstance(ending, HarnessDown):
            crash, hung = self._crash(job, rig, ending, None)

        result = judge(clauses()[job.clause], job.lane, ending, rig, self._cleaner)
        if (
            isinstance(ending, Violation)
            and clauses()[job.clause].inherited
            and self._stock_fails_alike(job, rig, result)
        ):
            result = result.model_copy(update={"blame": "harness", "level": "should"})
        survey = None
        try:
            if job.clause == ACTIVATES and result.status in ("pass", "not-applicable"):
                survey = rig.activation.survey
            rig.end(passed=ending is None)
            if survey is None and job.lane.stage == "main" and rig.is_up and not rig.activation.problem:
                rig.activation.refresh_tools()  # One that came very late may bring another contract.
                survey = rig.activation.survey
        except HarnessDown as down:
            crash, hung = self._crash(job, rig, down, None)
            rig.close()
        except (NoVerdict, NotRun):
            rig.close()
        return Report(result=result, survey=survey, crash=crash, hung=hung, answered=sorted(rig.answered))

    def _crash(self, job: Job, rig: Rig, down: HarnessDown, earlier_call: str | None) -> tuple[Result, str | None]:
        rig.transcript.call = rig.transcript.call or earlier_call
        hung = (rig.in_flight or BETWEEN_CALLS) if down.hung else None
        return judge(clauses()[STAYS_UP], job.lane, down, rig, self._cleaner), hung

    def _rig_for(self, job: Job) -> Rig:
        if self._rig and self._lane and job.lane.continues(self._lane):
            self._lane = job.lane
            self._rig.change_mode(job.lane.open_at)
        if self._rig is None or job.lane != self._lane:
            if self._rig:
                self._rig.close()
            context, lane = self._context, job.lane
            setup = Setup(
                lane.runtime,
                context.subject,
                context.scratch,
                open_at=lane.open_at,
                stock_profile=lane.stage == "turn" or job.survey.stock_profile,
                without_query=lane.stage == "no-service",
                # A tool under the loosest contract may read the files itself, so it gets them as users have them.
                plain_logs=lane.stage == "main" and not context.subject.config.any_tool,
                allow_version=context.allow_version,
                companion=context.companion if context.companion.is_dir() else None,
            )
            self._lane, self._rig = lane, Rig(setup, Host(context.timeout, context.image, job.servers))
        self._rig.hanging = job.hanging
        return self._rig

    def _attempt(self, job: Job, rig: Rig) -> BaseException | None:
        """Runs the clause's checks. Returns what the first that did not pass raised."""
        # A server outlives a harness and may outlive the run, so what is written to one needs ids that are new.
        salt = secrets.token_hex() if job.servers or "storage" in job.survey.contracts else ""
        rig.begin(f"{job.clause}/{job.lane.open_at}/{salt}")
        if BETWEEN_CALLS in job.hanging:
            return NotRun(f"not run: the harness hangs between calls; see {STAYS_UP}")
        if not self._items[job.clause]:
            return NoVerdict("the gate has no check for this clause; its installation is damaged")
        self._config.stash[CURRENT] = Current(self._context, job, rig)
        endings = self._config.stash[ENDINGS] = []
        for item in self._items[job.clause]:
            if not endings:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return endings[0] if endings else None

    def _stock_fails_alike(self, job: Job, rig: Rig, result: Result) -> bool:
        if rig.subject.is_stock:
            return True
        setup = replace(rig.setup, subject=stock_subject(), open_at=job.lane.open_at or "startup", allow_version=False)
        with contextlib.closing(Rig(setup, rig.host)) as control:
            on_stock = judge(clauses()[job.clause], job.lane, self._attempt(job, control), control, self._cleaner)
        return on_stock.message == result.message
