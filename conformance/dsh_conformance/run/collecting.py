"""Has pytest collect the checks, and runs each when it is asked for, in place of pytest's own loop."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from dsh_conformance.contract.registry import ANY_CASE, CASES, clause_of
from dsh_conformance.run.checking import Checks, Current
from dsh_conformance.run.fixtures import CURRENT
from dsh_conformance.run.selection import foresee, modules_for

INI = Path(__file__).with_name("pytest.ini")
ENDINGS = pytest.StashKey[list[BaseException]]()


def with_checks(patterns: Sequence[str], loop: Callable[[Checks], None]) -> int:
    modules = map(str, modules_for(foresee(patterns)))
    return pytest.main(["-c", str(INI), "--rootdir", str(INI.parent.parent), *modules], plugins=[Hooks(loop)])


class Hooks:
    def __init__(self, loop: Callable[[Checks], None]) -> None:
        self._loop = loop

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            print(report.longreprtext, file=sys.stderr)
            pytest.exit("a module of checks cannot be imported")

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport:
        """Keeps the exception itself. pytest's own report would spend its time on a traceback that nobody reads."""
        if call.excinfo:
            item.config.stash[ENDINGS].append(call.excinfo.value)
        outcome = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)  # type: ignore[arg-type]

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._loop(Items(session))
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
