"""From the workers' reports to one result for each clause and mode, and one failure for each cause."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from dsh_conformance.contract.registry import STAYS_UP, Clause, clause_of, place_in_contract
from dsh_conformance.contract.ways import steady
from dsh_conformance.modes import MODES, Mode
from dsh_conformance.report.record import Result, Status
from dsh_conformance.run.messages import Report
from dsh_conformance.run.plan import Lane, Task

# An error that ends this many clauses is one fault which blocks them. Fewer are failures that a baseline can hold.
PERVASIVE = 8


def bare_result(clause: Clause, dsh: str, lane: Lane, status: Status, message: str = "") -> Result:
    return Result(clause=clause.id, level=clause.level, status=status, dsh=dsh, open_at=lane.open_at, message=message)


def gravity(result: Result) -> int:
    if result.status == "fail":
        return 4 if result.level == "must" else 2
    return {"error": 3, "pass": 1}.get(result.status, 0)


def gravest(results: Sequence[Result]) -> Result:
    """Of several results for one clause and mode, the gravest stands for all, with the breaches that are as grave."""
    worst = max(results, key=gravity)
    alike = [each for each in results if gravity(each) == gravity(worst)]
    ways = {breach.way: breach for each in reversed(alike) for breach in each.breaches}
    order = dict.fromkeys(breach.way for each in alike for breach in each.breaches)
    obstacles = (each.message if each.status == "error" else each.cut_short for each in results)
    cut_short = next(filter(None, obstacles), None) if worst.status == "fail" else None
    return worst.model_copy(update={"breaches": [ways[way] for way in order], "cut_short": cut_short})


def gathered(reports: Sequence[tuple[Task, Report]], selected: Collection[str]) -> list[tuple[Result, str]]:
    """Each with the clause whose check brings it about: for a crash or a trace, the one that left it."""
    in_lanes = sorted(reports, key=lambda each: (each[0].lane.stage != "main", repr(each[0].lane)))
    found: dict[tuple[tuple[int, str], int], list[tuple[Result, str]]] = defaultdict(list)
    modes = [*MODES, None]
    for task, report in in_lanes:
        for result in (*report.traces, report.result):
            if result.clause in selected or result.status in ("fail", "error"):
                found[place_in_contract(result.clause), modes.index(result.open_at)].append((result, task.clause.id))
    groups = [found[key] for key in sorted(found)]
    merged = one_failure_for_each_cause([gravest([result for result, _ in group]) for group in groups])
    causes = [max(group, key=lambda each: gravity(each[0]))[1] for group in groups]
    return list(zip(merged, causes, strict=True))


def one_failure_for_each_cause(results: list[Result]) -> list[Result]:
    """Of the clauses that one error or crash ends, the most basic fails. The others have not been checked."""
    failed = [each for each in results if each.blame == "subject" and each.clause != STAYS_UP]
    causes = sorted({each.cause for each in failed if each.cause}, key=len)
    by_cause: dict[tuple[str, Mode | None], list[Result]] = defaultdict(list)
    for each in sorted(failed, key=most_basic_first):
        if cause := cause_of(each, causes):
            # A check that has no mode goes with the first that has one.
            modes = (mode for known, mode in by_cause if known == cause)
            by_cause[cause, each.open_at or next(modes, None)].append(each)
    blockers = {
        (each.clause, each.open_at): first.clause
        for first, *others in by_cause.values()
        if 1 + len(others) >= PERVASIVE or first.message.startswith("the harness: ")
        for each in others
    }
    return [blocked(each, by) if (by := blockers.get((each.clause, each.open_at))) else each for each in results]


def most_basic_first(result: Result) -> tuple[bool, ...]:
    return not result.cause, not result.open_at, result.level != "must", not clause_of(result.clause).basic


def cause_of(result: Result, causes: Sequence[str]) -> str | None:
    """One tool may put words of its own around the error that another passes on as it is."""
    actual = result.actual or ""
    error = result.cause or (steady(actual) if actual.startswith("the error ") else "")
    return next((cause for cause in causes if cause in error), None)


def blocked(result: Result, by: str) -> Result:
    fields = result.model_dump(include={"clause", "level", "dsh", "open_at"})
    return Result(**fields, status="error", message=f"not checked: the failure of {by} blocks it", blocked_by=by)
