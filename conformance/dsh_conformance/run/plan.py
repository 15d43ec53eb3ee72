"""Which checks run where. It is a pure function of the survey and the clauses, so a check that goes missing shows."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from dsh_conformance.contract.contracts import CONTRACTS, OF_SUBJECTS, OF_SURFACES, STORAGE, Role
from dsh_conformance.contract.registry import Clause, Stage, clauses, place_in_contract
from dsh_conformance.contract.survey import Survey
from dsh_conformance.modes import MODES, Mode
from dsh_conformance.options import Extent
from dsh_conformance.run.selection import LEAST_SHARE
from dsh_conformance.subject.model import Subject

STAGES: tuple[Stage, ...] = get_args(Stage)
# In the unit of a clause's cost.
BOOT_COSTS: dict[Stage, int] = {"main": 4, "turn": 12, "no-service": 4, "package": 0}
BOUND_TO_STORE = (
    "not checked: this needs a store from which sessions can be deleted, "
    "and the subject sees sessions in its own store only"
)


@dataclass(frozen=True)
class Lane:
    """Checks that share a harness, and so run in order on one worker."""

    stage: Stage
    open_at: Mode | None
    on_stock_store: bool = False  # Of a subject that has a store of its own.
    part: int = 0  # Of a long lane that several workers share, each with a harness of its own.

    def continues(self, earlier: Lane) -> bool:
        """A shipped profile is slow to boot, so the modes of a turn share one harness."""
        return self.stage == "turn" and self != earlier == replace(self, open_at=earlier.open_at)


@dataclass(frozen=True)
class Task:
    """One clause in one lane, checked on each of `roles` unless there is a reason not to."""

    clause: Clause
    lane: Lane
    roles: tuple[Role, ...] = ()
    exemption: str | None = None  # Why the clause says nothing about this subject.
    obstacle: str | None = None  # Why it cannot be checked.
    watched: tuple[str, ...] = ()  # The clauses of its lane that any check may break, and that are looked at after it.
    is_urgent: bool = False  # It failed in the run before, and someone is waiting for it.

    @property
    def cost(self) -> int:
        return 0 if self.exemption or self.obstacle else self.clause.cost * max(len(self.roles), 1)


@dataclass(frozen=True)
class Claims:
    """What the subject's package and config say, and what the user asked for."""

    modes: Sequence[Mode]  # Those to check in. Empty for a backend that has no openAt.
    never: bool = True  # Its users may have the index off, whichever modes are checked.
    has_package: bool = True
    has_servers: bool = False
    is_startup_brief: bool = False  # It differs from first-search only in when the index opens.


def claims_of(subject: Subject, extent: Extent, survey: Survey | None) -> Claims:
    own_mode = [survey.open_at] if survey and survey.open_at else []
    modes = subject.modes(extent.open_at) or own_mode
    never = "never" in (subject.modes() or modes) if subject.has_open_at else False
    is_brief = {"first-search", "startup"} <= set(modes) and not (extent.thorough or extent.open_at)
    return Claims(modes, never, not subject.is_stock, bool(subject.config.servers), is_brief)


def needs_survey(selected: Sequence[Clause]) -> bool:
    return any(clause.stage != "package" for clause in selected)


def plan(
    selected: Sequence[Clause], survey: Survey | None, claims: Claims, workers: int = 1, urgent: Collection[str] = ()
) -> dict[Lane, list[Task]]:
    """The lanes, and each one's tasks, in the order of running."""
    tasks = [Task(each, Lane("package", None)) for each in selected if each.stage == "package" and claims.has_package]
    if survey:
        wanted = [each for each in selected if each.stage != "package" and survey.is_checkable]
        tasks += [task for clause in wanted for task in tasks_of(clause, survey, claims)]
        # Whatever is selected, nothing means anything in a harness in which the subject is not wired.
        first_mode = survey.open_at if survey.open_at in claims.modes else next(iter(claims.modes), None)
        lanes = {task.lane for task in tasks if task.lane.stage == "main"} or {Lane("main", first_mode)}
        wiring = [each for each in clauses().values() if each.wiring and each not in wanted]
        tasks += [task for clause in wiring for task in tasks_of(clause, survey, claims) if task.lane in lanes]

    tasks.sort(key=lambda task: (place_of(task.lane), *turn_of(task.clause), place_in_contract(task.clause.id)))
    planned: dict[Lane, list[Task]] = {}
    for task in tasks:
        planned.setdefault(task.lane, []).append(task)
    for lane, in_lane in planned.items():
        watched = watched_in(lane, tasks)
        planned[lane] = [replace(task, watched=watched, is_urgent=task.clause.id in urgent) for task in in_lane]
    # Parts would share a server, where a check that must come last could spoil the others.
    planned = shared_out(planned, 1 if claims.has_servers else workers)
    for in_lane in planned.values():
        in_lane.sort(key=lambda task: (not task.clause.wiring, not task.is_urgent))
    return dict(sorted(planned.items(), key=lambda lane: precedence(lane[0], planned, survey)))


def watched_in(lane: Lane, tasks: Sequence[Task]) -> tuple[str, ...]:
    """A lane in which the mode plays no part is watched like those that have one."""
    watching = (task for task in tasks if task.clause.watches and task.roles)
    alike = (task for task in watching if lane in (task.lane, replace(task.lane, open_at=None)))
    return tuple(dict.fromkeys(task.clause.id for task in alike))


def cost_of(lane: Lane, tasks: Sequence[Task]) -> int:
    return BOOT_COSTS[lane.stage] + sum(task.cost for task in tasks)


def precedence(lane: Lane, planned: dict[Lane, list[Task]], survey: Survey | None) -> tuple[bool, bool, int]:
    """What is urgent, then the lane that can use the survey's harness, then the longest, so that short ones fill in."""
    together = [each for each in planned if each == lane or each.continues(lane)]
    return (
        not any(task.is_urgent for task in planned[lane]),
        lane != Lane("main", survey.open_at if survey else None),
        -cost_of(lane, [task for each in together for task in planned[each]]),
    )


def shared_out(planned: dict[Lane, list[Task]], workers: int) -> dict[Lane, list[Task]]:
    """Splits each lane that is more than one worker's share. Every part begins with the wiring checks."""
    fair_share = sum(cost_of(lane, tasks) for lane, tasks in planned.items()) / workers or 1
    shared = {}
    for lane, tasks in planned.items():
        work = [task for task in tasks if task.cost and not task.clause.wiring and lane.stage == "main"]
        size = sum(task.cost for task in work)
        loads = [0] * max(min(math.ceil(size / fair_share), size // LEAST_SHARE, len(work)), 1)
        part_of = {}
        for task in sorted(work, key=lambda task: -task.cost):
            part = part_of[task.clause.id] = loads.index(min(loads))
            loads[part] += task.cost
        for part in range(len(loads)):
            own = [task for task in tasks if task.clause.wiring or part_of.get(task.clause.id, 0) == part]
            shared[replace(lane, part=part)] = [replace(task, lane=replace(lane, part=part)) for task in own]
    return shared


def place_of(lane: Lane) -> tuple[int, bool, int]:
    return STAGES.index(lane.stage), not lane.on_stock_store, [None, *MODES].index(lane.open_at)


def turn_of(clause: Clause) -> tuple[bool, bool, bool]:
    """Wiring, then what leaves the harness as it was, then what watches all that, then what disrupts it."""
    return not clause.wiring, clause.disruptive, clause.area == "boot" and not clause.wiring


def tasks_of(clause: Clause, survey: Survey, claims: Claims) -> Iterator[Task]:
    roles = [role for role in survey.roles if set(clause.needs) <= CONTRACTS[role.contract].possible_traits]
    has_traits = {
        "openAt": bool(claims.modes),
        "never": claims.never,
        "stock-index": survey.query_row is None,
        "server": claims.has_servers,
    }
    of_subject = {trait for trait, holds in has_traits.items() if holds}
    for mode in clause.modes_among(claims.modes) if clause.open_at and claims.modes else [None]:
        if mode == "startup" and claims.is_startup_brief and not clause.is_about_opening:
            continue
        by_lane: dict[Lane, list[Role]] = {} if clause.needs or roles else {Lane(clause.stage, mode): []}
        for role in roles:
            is_sidelined = survey.is_wired and survey.store_row is not None and role.contract != STORAGE.name
            by_lane.setdefault(Lane(clause.stage, mode, is_sidelined), []).append(role)
        for lane, members in by_lane.items():
            lacking = [
                [need for need in clause.needs if need not in role.traits(mode) | of_subject] for role in members
            ]
            fit = tuple(role for role, lacks in zip(members, lacking, strict=True) if not lacks)
            exemption = (OF_SURFACES | OF_SUBJECTS)[lacking[0][0]] if members and not fit else None
            obstacle = BOUND_TO_STORE if lane.on_stock_store and survey.needs_own_store and not clause.wiring else None
            yield Task(clause, lane, fit, exemption, obstacle)
