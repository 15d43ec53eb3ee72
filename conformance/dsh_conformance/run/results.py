"""From the workers' reports to one result for each clause and mode."""

from collections.abc import Collection, Sequence

from dsh_conformance.contract.registry import Clause, clauses
from dsh_conformance.modes import MODES
from dsh_conformance.report.record import Result, Status
from dsh_conformance.run.messages import Report
from dsh_conformance.run.plan import Lane, Task


def bare_result(clause: Clause, dsh: str, lane: Lane, status: Status, message: str = "") -> Result:
    return Result(clause=clause.id, level=clause.level, status=status, dsh=dsh, open_at=lane.open_at, message=message)


def gravity(result: Result) -> int:
    """Of several results for one clause and mode, the gravest stands for all."""
    if result.status == "fail":
        return 4 if result.level == "must" else 2
    return {"error": 3, "pass": 1}.get(result.status, 0)


def gathered(reports: Sequence[tuple[Task, Report]], selected: Collection[str]) -> list[tuple[Result, str]]:
    """Each with the clause whose check brings it about: for a crash, the one during which it happened."""
    in_lanes = sorted(reports, key=lambda each: (each[0].lane.stage != "main", repr(each[0].lane)))
    found = [(report.crash, task.clause.id) for task, report in in_lanes if report.crash]
    found += [(report.result, task.clause.id) for task, report in in_lanes]
    gravest: dict[tuple[int, int], tuple[Result, str]] = {}
    order, modes = list(clauses()), [*MODES, None]
    for result, provoked_by in sorted(found, key=lambda each: -gravity(each[0])):
        if result.clause in selected or result.status in ("fail", "error"):
            gravest.setdefault((order.index(result.clause), modes.index(result.open_at)), (result, provoked_by))
    return [gravest[key] for key in sorted(gravest)]
