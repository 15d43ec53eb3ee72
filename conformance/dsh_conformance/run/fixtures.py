"""The fixtures that checks ask for. A check that asks for `role`, `tool` or `anything` runs once for each role."""

from typing import TYPE_CHECKING

import pytest

from dsh_conformance.contract.contracts import STORAGE, Role
from dsh_conformance.contract.registry import CASES
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Backend, Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool, search_tool
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.harness.shipped import shipped_rows
from dsh_conformance.run.checking import Current
from dsh_conformance.subject.cases import Case
from dsh_conformance.subject.model import Subject
from dsh_fixtures.values import Json

if TYPE_CHECKING:
    from dsh_conformance.checks.support.exploring import Explorer


CURRENT = pytest.StashKey[Current]()


@pytest.fixture
def current(request: pytest.FixtureRequest) -> Current:
    return request.config.stash[CURRENT]


@pytest.fixture
def rig(current: Current) -> Rig:
    return current.rig


@pytest.fixture
def role(current: Current) -> Role:
    assert current.role
    return current.role


@pytest.fixture
def subject(rig: Rig) -> Subject:
    return rig.subject


@pytest.fixture
def survey(current: Current) -> Survey:
    return current.job.survey


@pytest.fixture
def case(current: Current) -> Case:
    return next(each for each in current.rig.subject.config.case if f"{CASES}.{each.name}" == current.job.clause)


@pytest.fixture
def stock(rig: Rig) -> dict[str, Json]:
    return shipped_rows(rig.setup.runtime, rig.setup.scratch)


@pytest.fixture
def tool(rig: Rig, role: Role) -> SearchTool:
    assert role.surface
    return search_tool(rig, role.surface)


@pytest.fixture
def plugin(rig: Rig) -> Plugin:
    return Plugin(rig)


@pytest.fixture
def backend(rig: Rig) -> Backend:
    return Backend(rig)


@pytest.fixture
def storage(rig: Rig) -> Storage:
    return Storage(rig)


@pytest.fixture
def anything(rig: Rig, role: Role) -> SearchTool | Query:
    """The driver for whatever the role is."""
    if role.surface:
        return search_tool(rig, role.surface)
    return Storage(rig) if role.contract == STORAGE.name else Backend(rig)


@pytest.fixture
def explorer(current: Current) -> Explorer:
    from dsh_conformance.checks.support.exploring import Explorer  # Late, and not lazy: pytest reads every name here.

    return Explorer(current.rig, current.context.seed, current.context.thorough)
