"""Fixtures for an author's own cases. Opt in from conftest.py: `pytest_plugins = ["dsh_conformance.testing"]`."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from dsh_conformance.contract.expect import expect
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Backend
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool, search_tool
from dsh_conformance.drivers.session_tools import Plugin
from dsh_conformance.drivers.surveying import surveyed
from dsh_conformance.drivers.tools import Answer
from dsh_conformance.harness import servers
from dsh_conformance.harness.harness import HarnessDown, Host
from dsh_conformance.harness.locating import find_runtime
from dsh_conformance.harness.profile import Setup
from dsh_conformance.modes import MODES, Mode
from dsh_conformance.options import DEFAULT_TIMEOUT
from dsh_conformance.scratch import scratch_folder
from dsh_conformance.subject.prepare import config_for, prepare
from dsh_fixtures.corpus import Compacted, Failed, Planned, Replied, Said, Titled, UsedTool, fork, live, resumed, stored

__all__ = [
    "Answer",
    "Backend",
    "Compacted",
    "Failed",
    "HarnessDown",
    "Planned",
    "Plugin",
    "Replied",
    "Said",
    "SearchTool",
    "Settings",
    "Titled",
    "UsedTool",
    "expect",
    "fork",
    "live",
    "resumed",
    "stored",
]


@dataclass(frozen=True)
class Settings:
    """What to mount. The fields mean what the arguments of `dsh-conform check` do."""

    subject: str | Path | None
    dsh: str | None = None
    config: Path | None = None
    pack: bool = True
    allow_version: bool = False
    timeout: float = DEFAULT_TIMEOUT


@pytest.fixture(scope="session")
def dsh_settings(pytestconfig: pytest.Config) -> Settings:
    """The package in pytest's root folder. Override this fixture to mount another."""
    return Settings(pytestconfig.rootpath)


@pytest.fixture(scope="session", params=MODES)
def dsh_open_at(request: pytest.FixtureRequest) -> Mode:
    """Each test runs once in each mode. Override this fixture for fewer."""
    mode: Mode = request.param
    return mode


@pytest.fixture(scope="session")
def _dsh_installed(dsh_settings: Settings) -> Iterator[tuple[Setup, Host, Survey]]:
    named = None if dsh_settings.subject is None else str(dsh_settings.subject)
    config = config_for(named, dsh_settings.config)
    with scratch_folder() as scratch, servers.running(config.servers, scratch) as addresses:
        subject = prepare(named, config, scratch, pack=dsh_settings.pack)
        setup = Setup(
            find_runtime(dsh_settings.dsh, scratch), subject, scratch, allow_version=dsh_settings.allow_version
        )
        host = Host(dsh_settings.timeout, servers=addresses)
        survey = surveyed(setup, host)
        sidelined = survey.store_row if len(survey.roles) > 1 else None
        yield replace(setup, profile=survey.profile, sidelined_store=sidelined), host, survey


@pytest.fixture(scope="session")
def _dsh_booted(_dsh_installed: tuple[Setup, Host, Survey], dsh_open_at: Mode) -> Iterator[Rig]:
    setup, host, survey = _dsh_installed
    with contextlib.closing(Rig(replace(setup, open_at=dsh_open_at), host, survey.tools)) as rig:
        yield rig


@pytest.fixture
def _dsh_rig(_dsh_booted: Rig, request: pytest.FixtureRequest) -> Iterator[Rig]:
    _dsh_booted.begin(request.node.nodeid)
    yield _dsh_booted
    _dsh_booted.end(passed=False)  # The outcome is not known here, so take the careful way.


@pytest.fixture
def dsh_plugin(_dsh_installed: tuple[Setup, Host, Survey], _dsh_rig: Rig) -> Plugin | SearchTool:
    """A tool plugin in the real harness, with an empty store. `search` and `read` go through its own tools."""
    surface = next(iter(_dsh_installed[2].surfaces), None)
    plugin: Plugin | SearchTool
    if surface is None or surface.is_parsed:
        plugin = Plugin(_dsh_rig)
        plugin.wants_whole_shapes = True
    else:
        plugin = search_tool(_dsh_rig, surface)
        plugin.marks_sessions = not surface.shows_ids  # Where ids tell the hits, sessions stay as the test gave them.
    plugin.given()
    return plugin


@pytest.fixture
def dsh_backend(_dsh_rig: Rig) -> Backend:
    """A sessionQuery backend in the real harness, with an empty store."""
    backend = Backend(_dsh_rig)
    backend.given()
    return backend
