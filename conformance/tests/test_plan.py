"""Which checks a subject gets. Nothing is booted."""

from dataclasses import replace

import pytest

from dsh_conformance.contract.contracts import CONTRACTS, OF_SUBJECTS, OF_SURFACES, SESSION_TOOLS, Role
from dsh_conformance.contract.registry import clauses
from dsh_conformance.contract.surface import Reader, Surface
from dsh_conformance.contract.survey import Survey
from dsh_conformance.modes import MODES
from dsh_conformance.run.plan import Claims, Lane, cost_of, plan
from dsh_conformance.run.selection import select

RECALL = Surface("recall", limit_argument="limit")
THREE_TOOLS = Role("session-tools", SESSION_TOOLS.surface)
BACKEND, STORAGE = Role("backend"), Role("storage")


def own_tool(**changes):
    return Role("any-tool", replace(RECALL, **changes))


def tasks(*roles, only=(), modes=MODES, **found):
    rows = {"query_row": "query" if BACKEND in roles else None, "store_row": "store" if STORAGE in roles else None}
    survey = Survey(roles=list(roles), open_at=next(iter(modes), None), **rows | found)
    return [task for lane in plan(select(only), survey, Claims(modes, has_servers=True)).values() for task in lane]


def checked(*roles, **options):
    return {task.clause.id for task in tasks(*roles, **options) if not (task.exemption or task.obstacle)}


def test_each_need_is_a_trait_that_some_subject_has():
    known = {*OF_SURFACES, *OF_SUBJECTS, *(trait for each in CONTRACTS.values() for trait in each.possible_traits)}
    assert {need for clause in clauses().values() for need in clause.needs} <= known


def test_each_clause_is_checked_on_some_subject():
    roles = [THREE_TOOLS, Role("text-tool", CONTRACTS["text-tool"].surface), own_tool(matching="keywords")]
    assert checked(*roles) | checked(BACKEND) | checked(STORAGE) == set(clauses())


def test_a_tool_of_any_name_is_held_to_the_clauses_of_searching():
    promises = {"search.reach", "search.case-insensitive", "search.regex-is-text", "limits.search-limit"}
    assert checked(own_tool()) >= promises | {"search.generated", "search.sequence", "turn.model-sees-session"}
    assert not checked(own_tool()) & {"list.order", "engine.label-true", "text-tool.no-match"}


@pytest.mark.parametrize(
    ("having", "lacking", "clause", "told"),
    [
        (own_tool(), own_tool(limit_argument=None), "limits.search-limit", "no limit argument"),
        (own_tool(matching="substring"), own_tool(), "search.substring", "parts of words"),
        (own_tool(matching="keywords"), own_tool(), "search.keywords", "any order"),
        (own_tool(), own_tool(matching="ranked"), "any-tool.absent", "ranked"),
        (own_tool(), own_tool(scope="session"), "search.reach", "its caller's session"),
        (own_tool(), own_tool(uses_query=False), "boot.fails-closed", "does not use sessionQuery"),
        (own_tool(reader=Reader("open", "id")), own_tool(), "read.opens", "[read_tool]"),
    ],
)
def test_a_clause_that_needs_a_trait_says_why_it_does_not_apply(having, lacking, clause, told):
    assert clause in checked(having)
    reasons = [task.exemption for task in tasks(lacking) if task.clause.id == clause]
    assert reasons
    assert all(told in reason for reason in reasons)


@pytest.mark.parametrize("roles", [(BACKEND, THREE_TOOLS), (BACKEND, STORAGE), (STORAGE, own_tool())])
def test_a_bundle_is_checked_as_all_that_it_is(roles):
    alone = {clause for role in roles for clause in checked(role)}
    about_the_stock_index = {key for key, clause in clauses().items() if "stock-index" in clause.needs}
    assert alone - about_the_stock_index <= checked(*roles) <= alone


def test_only_the_storage_clauses_run_on_a_bundles_own_store():
    on_own_store = [task for task in tasks(STORAGE, BACKEND) if task.roles and not task.lane.on_stock_store]
    assert {role for task in on_own_store for role in task.roles} == {STORAGE}


def test_a_role_that_cannot_leave_its_own_store_is_not_checked_and_not_dropped():
    blocked = {task.clause.id for task in tasks(STORAGE, BACKEND, needs_own_store=True) if task.obstacle}
    assert "backend.words" in blocked
    assert not [clause for clause in blocked if clause.startswith("storage.")]


def test_wiring_comes_first_in_each_lane_whatever_is_selected():
    planned = tasks(THREE_TOOLS, only=["list.order"])
    for mode in MODES:
        in_lane = [task.clause.id for task in planned if task.lane == Lane("main", mode)]
        assert in_lane == ["boot.activates", "boot.registers", "boot.all-tools", "list.order"]


def test_a_subject_that_is_not_wired_gets_the_wiring_checks_alone():
    booted = [task.clause for task in tasks(THREE_TOOLS, is_wired=False) if task.lane.stage != "package"]
    assert booted
    assert all(clause.wiring for clause in booted)


def test_what_disrupts_a_harness_runs_last():
    in_lane = [task.clause.disruptive for task in tasks(THREE_TOOLS) if task.lane == Lane("main", "never")]
    assert in_lane == sorted(in_lane)
    assert True in in_lane


def test_modes_that_are_not_claimed_get_no_lane():
    assert {task.lane.open_at for task in tasks(THREE_TOOLS, modes=["startup"])} == {"startup", None}
    assert {task.lane.open_at for task in tasks(BACKEND, modes=[])} == {None}


def lanes(*roles, workers=1, urgent=(), **claims):
    survey = Survey(roles=list(roles), open_at="first-search")
    return plan(select([]), survey, Claims(**{"modes": MODES} | claims), workers, urgent)


def test_a_brief_startup_keeps_the_opening_and_one_search():
    brief = {task.clause.id for task in lanes(own_tool(), is_startup_brief=True)[Lane("main", "startup")]}
    assert brief >= {"boot.activates", "boot.no-stray-files", "any-tool.finds"}
    assert "search.reach" not in brief


@pytest.mark.parametrize("workers", [2, 3, 4, 64])
@pytest.mark.parametrize("modes", [["never"], MODES])
def test_sharing_lanes_out_loses_and_repeats_no_check(modes, workers):
    def work(planned):
        tasks = (task for lane in planned.values() for task in lane if not task.clause.wiring)
        return sorted((task.clause.id, task.lane.stage, str(task.lane.open_at), task.watched) for task in tasks)

    shared = lanes(THREE_TOOLS, workers=workers, modes=modes)
    main = [tasks for lane, tasks in shared.items() if lane.stage == "main"]
    assert work(shared) == work(lanes(THREE_TOOLS, modes=modes))
    costs = [cost_of(*lane) for lane in shared.items()]
    assert max(costs) < 1.25 * sum(costs) / min(workers, 4)
    assert {tasks[0].clause.id for tasks in main} == {"boot.activates"}


def test_the_surveyed_mode_comes_first_and_short_lanes_last():
    order = [(lane.stage, lane.open_at) for lane in lanes(own_tool(), workers=2, is_startup_brief=True)]
    turns = [("turn", "never"), ("turn", "first-search")]
    assert order[:5] == [("main", "first-search"), ("main", "never"), *turns, ("main", "startup")]


def test_the_slowest_checks_go_to_different_workers():
    planned = lanes(BACKEND, workers=2, is_startup_brief=True)
    places = {task.clause.id: lane for lane, in_lane in planned.items() for task in in_lane}
    assert places["backend.huge-session"] != places["backend.far-end"]


def test_urgent_clauses_come_first_after_the_wiring():
    for clause in ("turn.completes", "read.summary", "package.manifest"):
        first_lane = next(iter(lanes(THREE_TOOLS, urgent={clause}).values()))
        assert next(task.clause.id for task in first_lane if not task.clause.wiring) == clause
        assert [task.clause.id for task in first_lane if task.is_urgent] == [clause]


def test_a_backend_is_searched_and_restarted_under_a_brief_startup():
    brief = {task.clause.id for task in lanes(BACKEND, is_startup_brief=True)[Lane("main", "startup")]}
    assert brief >= {"backend.words", "backend.restart", "backend.bad-index-at-startup"}
