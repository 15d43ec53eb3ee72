"""The pytest plugin that makes a worker: in place of pytest's own loop, it does what the gate asks for."""

import os
import sys
from collections import defaultdict

import pytest

from dsh_conformance.contract.registry import ANY_CASE, CASES, clause_of
from dsh_conformance.run.checking import Checker
from dsh_conformance.run.fixtures import CURRENT, Current
from dsh_conformance.run.messages import Context, Message, Request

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
            checker = Checker(Context.model_validate_json(first_line), Items(session))
            for request in map(Request.model_validate_json, jobs):
                answer: Message = checker.check(request.check) if request.check else checker.survey(request.survey)
                print(answer.model_dump_json(), file=reports, flush=True)
    return True


class Items:
    """The collected checks, by clause."""

    def __init__(self, session: pytest.Session) -> None:
        self._items: dict[str, list[pytest.Item]] = defaultdict(list)
        for item in session.items:
            for mark in item.iter_markers("clause"):
                self._items[mark.args[0]].append(item)

    def _of(self, clause_id: str) -> list[pytest.Item]:
        return self._items[ANY_CASE.id if clause_of(clause_id).area == CASES else clause_id]

    def has(self, clause_id: str) -> bool:
        return bool(self._of(clause_id))

    def runs_on_each_role(self, clause_id: str) -> bool:
        return any("role" in getattr(item, "fixturenames", ()) for item in self._of(clause_id))

    def run(self, current: Current) -> BaseException | None:
        """Returns what the first of the clause's checks that did not pass raised."""
        for item in self._of(current.job.clause):
            item.config.stash[CURRENT], item.config.stash[ENDINGS] = current, []
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            if endings := item.config.stash[ENDINGS]:
                return endings[0]
        return None
