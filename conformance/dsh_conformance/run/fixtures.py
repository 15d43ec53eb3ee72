"""The fixtures that checks ask for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pytest

from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Backend, Query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.storage import Storage
from dsh_conformance.drivers.tools import Plugin
from dsh_conformance.drivers.turn import Agent
from dsh_conformance.harness.stock import stock_rows
from dsh_conformance.run.messages import Context, Job
from dsh_conformance.subject.model import Subject
from dsh_conformance.subject.patch import Json

if TYPE_CHECKING:
    from dsh_conformance.checks.support.exploring import Explorer


@dataclass(frozen=True)
class Current:
    context: Context
    job: Job
    rig: Rig


CURRENT = pytest.StashKey[Current]()


@pytest.fixture
def current(request: pytest.FixtureRequest) -> Current:
    return request.config.stash[CURRENT]


@pytest.fixture
def rig(current: Current) -> Rig:
    return current.rig


@pytest.fixture
def subject(rig: Rig) -> Subject:
    return rig.subject


@pytest.fixture
def survey(current: Current) -> Survey:
    """What the first ordinary boot has shown."""
    return current.job.survey


@pytest.fixture
def stock(rig: Rig) -> dict[str, Json]:
    return stock_rows(rig.setup.runtime, rig.setup.scratch)


@pytest.fixture
def plugin(rig: Rig) -> Plugin:
    return Plugin(rig)


@pytest.fixture
def agent(rig: Rig) -> Agent:
    return Agent(rig)


@pytest.fixture
def backend(rig: Rig) -> Backend:
    return Backend(rig)


@pytest.fixture
def storage(rig: Rig) -> Storage:
    return Storage(rig)


@pytest.fixture
def anything(rig: Rig, survey: Survey) -> Plugin | Query:
    """The driver for whatever the subject is."""
    return (
        Storage(rig)
        if "storage" in survey.contracts
        else Backend(rig)
        if "backend" in survey.contracts
        else Plugin(rig)
    )


@pytest.fixture
def explorer(current: Current) -> "Explorer":
    from dsh_conformance.checks.support.exploring import Explorer  # Late: Hypothesis is slow to import.

    return Explorer(current.rig, current.context.seed, current.context.thorough)
