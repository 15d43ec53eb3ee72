"""Deals one harness version's lanes out to the workers, and gathers a result for each planned check."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from dsh_conformance.contract.registry import ALL_TOOLS, STAYS_UP, Clause, clauses
from dsh_conformance.contract.survey import Survey
from dsh_conformance.harness.relay import Address
from dsh_conformance.report.record import Result
from dsh_conformance.run.judging import bare_result
from dsh_conformance.run.messages import BETWEEN_CALLS, Job, Lane, Report
from dsh_conformance.run.plan import Plan
from dsh_conformance.run.pool import Worker

# Told the number of checks just planned, the number just finished, and what is running.
Progress = Callable[[int, int, str], None]


class Hangs:
    """Keeps a subject that hangs from costing one time-out for each check."""

    def __init__(self) -> None:
        self._clauses: dict[str, set[str]] = defaultdict(set)
        self._answered: set[str] = set()
        self._lock = threading.Lock()

    def note(self, report: Report) -> None:
        with self._lock:
            self._answered.update(report.answered)
            if report.hung:
                self._clauses[report.hung].add(report.result.clause)

    def calls(self) -> list[str]:
        """Those to make no more: after one hang if it has never answered, else after hangs in three clauses."""
        with self._lock:
            tolerated = {name: 2 if name in self._answered else int(name == BETWEEN_CALLS) for name in self._clauses}
            return [name for name, hung in self._clauses.items() if len(hung) > tolerated[name]]


class Dispatch:
    def __init__(self, plan: Plan, lanes: Sequence[Lane], servers: dict[str, Address], progress: Progress) -> None:
        self._plan, self._lanes, self._servers, self._progress = plan, lanes, servers, progress
        self._hangs = Hangs()
        self._surveyed = threading.Event()
        self._results: dict[tuple[str, Lane], Result] = {}
        self._crashes: dict[Lane, tuple[Result, str]] = {}
        self.surveys: dict[Lane, Survey] = {}

    def run(self, workers: Sequence[Worker]) -> None:
        idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in workers:
            idle.put(worker)

        def run_in_turn(lanes: list[Lane]) -> None:
            worker = idle.get()
            try:
                for lane in lanes:
                    self._run_lane(lane, worker)
            finally:
                idle.put(worker)
                if self._lanes[0] in lanes:
                    self._surveyed.set()

        batches: list[list[Lane]] = []
        for lane in self._lanes:
            if batches and lane.continues(batches[-1][-1]):
                batches[-1].append(lane)
            else:
                batches.append([lane])

        threads = ThreadPoolExecutor(len(workers))
        try:
            list(threads.map(run_in_turn, batches))
        except BaseException:
            # Each thread waits for its worker, and returns once that is gone.
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in workers:
                worker.kill()
            raise
        finally:
            self._surveyed.set()
            threads.shutdown()

    def _run_lane(self, lane: Lane, worker: Worker) -> None:
        survey = Survey()
        if lane.stage in ("turn", "no-service"):
            self._surveyed.wait()
            survey = self.surveys.get(self._lanes[0], survey)
        planned: set[str] = set()
        # Planned anew when a report brings news: the first one says which contracts apply.
        while due := [clause for clause in self._plan.checks(lane, survey) if (clause.id, lane) not in self._results]:
            self._progress(len({clause.id for clause in due} - planned), 0, "")
            planned |= {clause.id for clause in due}
            for clause in due:
                report = self._check(clause, lane, survey, worker)
                if clause.wiring and report.result.status in ("fail", "error"):
                    self._progress(0, sum((each, lane) not in self._results for each in planned), "")
                    return
                has_news = report.survey and not set(report.survey.contracts) <= set(survey.contracts)
                if report.survey and (has_news or lane not in self.surveys):
                    survey = self.surveys[lane] = report.survey
                    break
                if lane == self._lanes[0] and not any(
                    each.wiring for each in due if (each.id, lane) not in self._results
                ):
                    self._surveyed.set()

    def _check(self, clause: Clause, lane: Lane, survey: Survey, worker: Worker) -> Report:
        if reason := self._plan.exemption(clause, survey):
            report = Report(result=bare_result(clause, lane, "not-applicable", reason))
        else:
            job = Job(lane=lane, clause=clause.id, survey=survey, servers=self._servers, hanging=self._hangs.calls())
            report = Report.model_validate_json(worker.ask(job.model_dump_json()))
        self._hangs.note(report)
        self._results[clause.id, lane] = report.result
        if report.crash:
            self._crashes.setdefault(lane, (report.crash, clause.id))
        self._progress(0, 1, clause.id)
        return report

    def provoked_by(self, result: Result) -> str:
        """The clause whose check brings the result about: for a crash, the one during which it happened."""
        return next((clause_id for crash, clause_id in self._crashes.values() if crash is result), result.clause)

    def results(self) -> list[Result]:
        """Also after an interruption: those so far."""
        found = {(result.clause, result.open_at): result for result in dict(self._results).values()}
        crashes = [self._crashes[lane][0] for lane in reversed(self._lanes) if lane in self._crashes]
        found |= {(STAYS_UP, crash.open_at): crash for crash in crashes}
        every_tool = sorted({tool for survey in self.surveys.values() for tool in survey.tools})
        for lane, survey in self.surveys.items():
            if missing := [tool for tool in every_tool if tool not in survey.tools]:
                message = f"{', '.join(missing)} is registered in another mode, and not in this one"
                failure = bare_result(clauses()[ALL_TOOLS], lane, "fail", message)
                found[ALL_TOOLS, lane.open_at] = failure.model_copy(update={"blame": "subject"})
        selected = {clause.id for clause in self._plan.selected}
        shown = [result for result in found.values() if result.clause in selected or result.status in ("fail", "error")]
        order = {clause_id: number for number, clause_id in enumerate(clauses())}
        modes = [*self._plan.modes, None]
        return sorted(shown, key=lambda result: (order[result.clause], modes.index(result.open_at)))
