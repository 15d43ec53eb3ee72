"""A gate that stays up for many runs, and tells at which sites each one found fault.

It is a pytest plugin, like the gate's workers, and takes the arguments of one `dsh-conform check` on each line.
A run has its own install and its own harness, as ever. What is saved is starting Python and pytest each time.
"""

import inspect
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from unittest.mock import patch

import pytest

from dsh_conformance.checks.support import exploring
from dsh_conformance.cli import build_parser
from dsh_conformance.contract.expect import Violation
from dsh_conformance.options import Extent, Mounting
from dsh_conformance.report.record import Record, Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run import checking
from dsh_conformance.run.gate import Run
from dsh_conformance.run.messages import Context, Request
from dsh_conformance.run.selection import select
from dsh_conformance.run.worker import Items
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.prepare import config_for
from mutation.sites import Site, calls_under_way


class WorkerInProcess:
    def __init__(self, items: Items) -> None:
        self._items = items

    def tell(self, line: str) -> None:
        self._checker = checking.Checker(Context.model_validate_json(line), self._items)

    def ask(self, line: str) -> str:
        request = Request.model_validate_json(line)
        answer = self._checker.check(request.check) if request.check else self._checker.survey(request.survey)
        return answer.model_dump_json()

    def kill(self) -> None:
        if hasattr(self, "_checker"):
            self._checker._close()


@contextmanager
def tracing() -> Iterator[set[Site]]:
    """A site has fired if its violation was charged to the subject. One that a check catches and drops has not."""
    fired: set[Site] = set()
    construct, judge = Violation.__init__, checking.judge

    def construct_traced(violation: Violation, *arguments: object, **named: object) -> None:
        construct(violation, *arguments, **named)
        violation.calls = list(calls_under_way(inspect.currentframe()))

    def judge_traced(clause, lane, attempt, cleaner) -> Result:
        result = judge(clause, lane, attempt, cleaner)
        if result.status == "fail" and not attempt.rig.subject.is_stock:
            fired.update(call for violation, _ in attempt.breaches for call in violation.calls)
        return result

    with patch.object(Violation, "__init__", construct_traced), patch.object(checking, "judge", judge_traced):
        yield fired


def check(arguments: list[str], items: Items) -> Record:
    options = build_parser().parse_args(["check", *arguments])
    mounting, extent = (
        kind(**{field.name: getattr(options, field.name) for field in fields(kind)}) for kind in (Mounting, Extent)
    )
    config, worker = config_for(options.subject, options.config), WorkerInProcess(items)
    selected = select(options.only, [case.name for case in config.case])
    with scratch_folder() as scratch:
        try:
            run = Run(mounting, extent, config, selected, scratch, Cleaner([], scratch))
            return run.execute([worker], lambda *_: None, lambda _: None)
        finally:
            worker.kill()


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    exploring.SHRINK_ATTEMPTS = 0  # The first example that fails will do. Shrinking it takes ten times as long.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as answers, open(0, encoding="utf-8", closefd=False) as lines:
        os.dup2(2, 1)  # A stray print must not be taken for an answer.
        for line in lines:
            with tracing() as fired:
                record = check(json.loads(line), Items(session))
            print(
                json.dumps({"record": record.model_dump(mode="json"), "fired": list(fired)}), file=answers, flush=True
            )
    return True
