"""Deals a plan's lanes out to the workers, and gathers what they report."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue

from dsh_conformance.contract.registry import STAYS_UP
from dsh_conformance.contract.survey import Survey
from dsh_conformance.report.record import Result, Status
from dsh_conformance.run.messages import BETWEEN_CALLS, Job, Report, Request, Site
from dsh_conformance.run.plan import Lane, Task
from dsh_conformance.run.pool import Worker
from dsh_conformance.run.results import bare_result

# Told the number of checks just planned, the number just finished, and what is running.
Progress = Callable[[int, int, str], None]


class Downs:
    """Keeps a subject that hangs or crashes from costing one time-out, or one boot, for each check."""

    def __init__(self) -> None:
        self._clauses: dict[str, set[str]] = defaultdict(set)
        self._answered: set[str] = set()
        self._lock = threading.Lock()

    def note(self, report: Report) -> None:
        with self._lock:
            self._answered.update(report.answered)
            if report.downed:
                self._clauses[report.downed].add(report.result.clause)

    def barred(self) -> dict[str, str]:
        """The calls to make no more: after the first time if it has never answered, else after three clauses."""
        with self._lock:
            tolerated = {name: 2 if name in self._answered else int(name == BETWEEN_CALLS) for name in self._clauses}
            names = [name for name, downed in self._clauses.items() if len(downed) > tolerated[name]]
        return {name: f"not checked: {name} brings the harness down; see {STAYS_UP}" for name in names}


class Dispatch:
    def __init__(self, site: Site, survey: Survey, progress: Progress, on_result: Callable[[Result], None]) -> None:
        self._site, self._survey, self._progress, self._on_result = site, survey, progress, on_result
        self._downs = Downs()
        self.reports: list[tuple[Task, Report]] = []  # Also after an interruption: those so far.

    def run(self, planned: Mapping[Lane, Sequence[Task]], workers: Sequence[Worker]) -> None:
        """The first worker has made the survey, and gets the first lane, which can mostly use its harness."""
        self._progress(sum(map(len, planned.values())), 0, "")
        batches: list[list[Lane]] = []
        for lane in planned:
            if batches and lane.continues(batches[-1][-1]):
                batches[-1].append(lane)
            else:
                batches.append([lane])
        waiting: SimpleQueue[list[Lane]] = SimpleQueue()
        for batch in batches[len(workers) :]:
            waiting.put(batch)

        def work(worker: Worker, batch: list[Lane]) -> None:
            while True:
                for lane in batch:
                    self._run_lane(planned[lane], worker)
                try:
                    batch = waiting.get_nowait()
                except Empty:
                    return

        with ThreadPoolExecutor(len(workers)) as threads:
            try:
                list(threads.map(work, workers, batches))
            except BaseException:
                # Each thread waits for its worker, and returns once that is gone.
                for worker in workers:
                    worker.kill()
                raise

    def late_tools(self) -> list[str]:
        """Those that came after the survey, in a harness like the one that was surveyed."""
        if not (self._survey.is_wired or self._survey.tools):  # The survey never came to look for tools.
            return []
        surveyed = ("main", self._survey.open_at)
        reports = [report for task, report in self.reports if (task.lane.stage, task.lane.open_at) == surveyed]
        return sorted({tool for each in reports for tool in each.tools} - set(self._survey.tools))

    def _run_lane(self, tasks: Sequence[Task], worker: Worker) -> None:
        for done, task in enumerate(tasks, start=1):
            report = self._carry_out(task, worker)
            self._downs.note(report)
            self.reports.append((task, report))
            self._on_result(report.result)
            self._progress(0, 1, task.clause.id)
            if task.clause.wiring and report.result.status in ("fail", "error"):
                return self._progress(0, len(tasks) - done, "")
        return None

    def _carry_out(self, task: Task, worker: Worker) -> Report:
        if reason := task.exemption or task.obstacle:
            status: Status = "not-applicable" if task.exemption else "error"
            return Report(result=bare_result(task.clause, self._site.runtime.label, task.lane, status, reason))
        job = Job(
            site=self._site,
            survey=self._survey,
            lane=task.lane,
            clause=task.clause.id,
            roles=task.roles,
            watched=list(task.watched),
            barred=self._downs.barred(),
            is_urgent=task.is_urgent,
        )
        return Report.model_validate_json(worker.ask(Request(check=job).model_dump_json()))
