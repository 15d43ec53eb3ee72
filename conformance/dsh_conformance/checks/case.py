"""The cases of the subject's own config."""

import contextlib
import difflib

from dsh_conformance.checks import clause
from dsh_conformance.checks.support.trial import Trial
from dsh_conformance.contract.contracts import BACKEND
from dsh_conformance.contract.expect import NotApplicable, Violation
from dsh_conformance.contract.registry import ANY_CASE
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool, search_tool
from dsh_conformance.drivers.waiting import poll, tried
from dsh_conformance.errors import NoVerdict
from dsh_conformance.subject.cases import Case


@clause(ANY_CASE.id)
def test_the_subject_answers_as_its_case_says(case: Case, rig: Rig, survey: Survey) -> None:
    if (
        case.open_at
        and rig.setup.open_at
        and not any((mode == "never") == (rig.setup.open_at == "never") for mode in case.open_at)
    ):
        raise NotApplicable(f"the case is for openAt {', '.join(case.open_at)}")
    trial = Trial(driver_for(case, rig, survey))
    trial.given(*case.corpus)
    for step in case.steps:
        with contextlib.suppress(Violation):
            trial.ask(case)
        trial.take(step)

    time_left = trial.driver.time_left if isinstance(trial.driver, SearchTool) else 0
    if not (time_left and poll(lambda: tried(lambda: trial.judge(case)), time_left)):
        trial.judge(case)


def driver_for(case: Case, rig: Rig, survey: Survey) -> SearchTool | Backend:
    if case.tool and case.tool not in survey.tools:
        nearest = difflib.get_close_matches(case.tool, survey.tools, n=1, cutoff=0)
        raise Violation(
            f"the tool {case.tool}",
            "it to be registered",
            f"no such tool{''.join(f'; the nearest is {name}' for name in nearest)}",
        )
    if case.method or not survey.surfaces:
        if case.tool or BACKEND.name not in survey.contracts:
            raise NoVerdict(
                f"the case needs a subject with {'a search tool' if case.tool else 'a sessionQuery of its own'}"
            )
        is_search = case.search is not None or (case.method or "").startswith("search")
        if is_search and rig.setup.open_at == "never" and not case.error:
            raise NotApplicable("the index is off")
        return Backend(rig)
    surface = next((each for each in survey.surfaces if each.tool == case.tool), survey.surfaces[0])
    if case.search is not None and case.tool not in (None, surface.tool):
        raise NoVerdict(f"{case.tool} is not a search tool that the gate knows; put the query in arguments")
    tool = search_tool(rig, surface)
    if case.has_expectations:  # Where ids tell the hits, sessions stay as the case gives them.
        tool.marks_sessions &= not surface.shows_ids
    return tool
