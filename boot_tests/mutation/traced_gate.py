"""A gate that stays up for many runs, and tells at which sites each one found fault.

It takes the arguments of one `dsh-conform check` on each line.
A run has its own install and its own harness, as ever. What is saved is starting Python and pytest each time.
"""

import gc
import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from dsh_conformance.checks.support import exploring
from dsh_conformance.cli import build_parser
from dsh_conformance.contract.expect import Violation
from dsh_conformance.options import Extent, Mounting, part_of
from dsh_conformance.report.record import Record, Result
from dsh_conformance.report.text import Cleaner
from dsh_conformance.run import checking
from dsh_conformance.run.collecting import with_checks
from dsh_conformance.run.gate import Run
from dsh_conformance.run.selection import select
from dsh_conformance.run.worker import Desk, private_streams
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.prepare import config_for
from mutation.sites import Site, calls_under_way


class WorkerInProcess:
    def __init__(self, checks: checking.Checks) -> None:
        self._desk, self._checks = Desk(), checks

    def tell(self, line: str) -> None:
        self._desk.answer(line, self._checks)

    def get_ready(self) -> None:
        """It has its checks already."""

    def ask(self, line: str) -> str:
        return self._desk.answer(line, self._checks).model_dump_json()

    def kill(self) -> None:
        self._desk.close()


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


def check(arguments: list[str], checks: checking.Checks) -> Record:
    options = build_parser().parse_args(["check", *arguments])
    mounting, extent = part_of(options, Mounting), part_of(options, Extent)
    config, worker = config_for(options.subject, options.config), WorkerInProcess(checks)
    selected = select(options.only, [case.name for case in config.case])
    with scratch_folder() as scratch:
        try:
            run = Run(mounting, extent, config, selected, scratch, Cleaner([], scratch))
            return run.execute([worker], lambda *_: None, lambda _: None)
        finally:
            worker.kill()


def serve(checks: checking.Checks) -> None:
    exploring.SHRINK_ATTEMPTS = 0  # The first example that fails will do. Shrinking it takes ten times as long.
    with private_streams() as (lines, answers):
        for line in lines:
            with tracing() as fired:
                record = check(json.loads(line), checks)
            print(
                json.dumps({"record": record.model_dump(mode="json"), "fired": list(fired)}), file=answers, flush=True
            )


if __name__ == "__main__":
    gc.set_threshold(100_000)
    with_checks([], serve)
