"""Boots a subject to find out what it is."""

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import replace

from dsh_conformance.contract import guessing
from dsh_conformance.contract.contracts import (
    ANY_TOOL,
    BACKEND,
    NO_MATCH,
    SERVICES,
    SESSION_TOOLS,
    TEXT_SEARCH,
    TEXT_TOOL,
    Contract,
    Role,
)
from dsh_conformance.contract.expect import Violation
from dsh_conformance.contract.surface import Renewal, Surface
from dsh_conformance.contract.survey import Survey
from dsh_conformance.drivers.backend import Query
from dsh_conformance.drivers.booting import with_tools
from dsh_conformance.drivers.discovery import WORDS, Discovery, brings_back, past_session, uses_query
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool, search_tool
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import HarnessDown, Host, ProbeFailed
from dsh_conformance.harness.profile import Setup
from dsh_conformance.modes import MODES, Mode, mode_to_survey
from dsh_conformance.subject.config import AnyTool
from dsh_conformance.subject.patch import config_of
from dsh_conformance.subject.tool import Tool

RENEWALS: tuple[Renewal, ...] = ("reload", "restart")


class Surveyor:
    """It surveys in the rig's mode. Where it finds no search tool there, it tries the other engine too."""

    def __init__(self, rig: Rig, late_tools: Collection[str] = ()) -> None:
        self.rig = rig  # It is left running, for checks to use.
        self._config = self.rig.subject.config
        self._late_tools = late_tools
        self._discovery = Discovery([], observes_scope=False)

    def survey(self) -> Survey:
        self.rig.begin("survey")
        first = self.rig.setup
        if (
            not self.rig.activation.problem
            and not self._tools
            and not self._services()
            and (other := self._other_engine())
        ):
            self._move_to(replace(first, open_at=other))
            if self.rig.activation.problem or not self._tools:
                self._move_to(first)
        activation, services = self.rig.activation, self._services()
        rows = {each.service: activation.state.providers.get(each.service or "") for each in services}
        survey = Survey(
            profile=self.rig.setup.profile,
            open_at=self.rig.setup.open_at or self._own_open_at(),
            is_wired=not activation.problem and all(activation.answers_as(each.service or "") for each in services),
            roles=[Role(each.name) for each in services],
            query_row=rows.get("sessionQuery"),
            store_row=rows.get("sessionPersistence"),
        )
        if survey.is_wired:
            self._add_tools(survey)
        self.rig.adopt_survey(survey.promised_tools, self.rig.setup.open_at or survey.open_at)
        return survey

    def _add_tools(self, survey: Survey) -> None:
        survey.late_by = with_tools(self.rig.activation, self._late_tools).late_by
        survey.tools = list(self._tools)
        own_store = self.rig.setup
        may_search = survey.query_row or self._config.any_tool or guessing.candidates(list(self._tools.values()))
        # The checks of anything but storage need a store from which sessions can be deleted.
        if is_sidelined := bool(survey.store_row and (survey.query_row or survey.tools)):
            self._move_to(replace(own_store, sidelined_store=survey.store_row))
        if not (problem := self.rig.activation.problem):
            survey.roles = [*self._tool_roles(), *survey.roles]
        elif is_sidelined and may_search:
            raise NoVerdict(f"the subject's searches are checked on the stock store, beside which it fails: {problem}")
        if not self._discovery.found:
            survey.tried, survey.own_session_tool = (
                list(self._discovery.tried.values()),
                self._discovery.own_session_tool,
            )
        survey.is_wired = set(survey.promised_tools) <= set(survey.tools)
        others = [role for role in survey.roles if role.surface or role.contract == BACKEND.name]
        if is_sidelined and (blind := [role for role in others if not self._sees_store(role)]):
            self._move_to(own_store)
            survey.needs_own_store = any(map(self._sees_store, blind))

    @property
    def _tools(self) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.rig.activation.tools}

    def _move_to(self, setup: Setup) -> None:
        if setup != self.rig.setup:
            self.rig.close()
            self.rig = Rig(setup, self.rig.host)
            self.rig.begin("survey")

    def _other_engine(self) -> Mode | None:
        mode = self.rig.setup.open_at
        return mode and ("first-search" if mode == "never" else "never")

    def _own_open_at(self) -> Mode | None:
        if not self.rig.subject.sets_open_at:
            return None
        return next((mode for mode in MODES if mode == self.rig.activation.state.open_at), "never")

    def _services(self) -> list[Contract]:
        activation = self.rig.activation
        found = [
            contract
            for service, contract in SERVICES.items()
            if activation.stands_for(service) or contract.name in self._config.contracts
        ]
        looks_like_backend = not self._tools and any("openAt" in config_of(row) for row in self.rig.subject.rows)
        return found or ([BACKEND] if looks_like_backend and not activation.problem else [])

    def _tool_roles(self) -> list[Role]:
        declared, pinned = self._config.any_tool or AnyTool(), self._config.contracts
        names = set(self._tools) - {declared.name}
        published = {
            SESSION_TOOLS.name: SESSION_TOOLS.name in pinned or bool(names & set(SESSION_TOOLS.tools)),
            TEXT_TOOL.name: TEXT_TOOL.name in pinned or (TEXT_SEARCH in names and self._answers_like_text_tool()),
        }
        roles = [self._published(each) for each in (SESSION_TOOLS, TEXT_TOOL) if published[each.name]]
        taken = {name for role in roles for name in role.tools}
        surface = self._own_surface(declared, taken)
        is_promised = ANY_TOOL.name in pinned
        return [*roles, Role(ANY_TOOL.name, surface)] if surface or is_promised else roles

    def _published(self, contract: Contract) -> Role:
        assert contract.surface
        if not uses_query(self.rig):
            self._texts_of(contract.surface, WORDS["past"])
        return Role(contract.name, replace(contract.surface, uses_query=uses_query(self.rig) or not self.rig.is_up))

    def _answers_like_text_tool(self) -> bool:
        assert TEXT_TOOL.surface
        if not {"query", "limit"} <= set(self._tools[TEXT_SEARCH].arguments):
            return False
        lines = "\n".join(self._texts_of(TEXT_TOOL.surface, WORDS["past"], "absent")).splitlines()
        return any(
            line == NO_MATCH or "session_search: error: " in line or (line.startswith("• ") and " [session-" in line)
            for line in lines
        )

    def _texts_of(self, surface: Surface, *queries: str) -> list[str]:
        try:
            tool = SearchTool(self.rig, surface)
            tool.given(past_session())
            return [tool.ask(query).text for query in queries]
        except HarnessDown:  # The checks will show that, and during which call.
            self.rig.close()
            return []

    def _own_surface(self, declared: AnyTool, taken: Collection[str]) -> Surface | None:
        tools, reading = self._tools, self._config.read_tool
        reader = guessing.reader_of(tools.get(reading.name, Tool(name=reading.name)), reading) if reading else None
        if declared.name:
            candidates = [tools.get(declared.name, Tool(name=declared.name))]
        else:
            free = [tool for name, tool in tools.items() if name not in taken and not (reader and name == reader.tool)]
            candidates = guessing.candidates(free)
        surfaces = [guessing.surface_of(tool, declared, reader) for tool in candidates]
        self._discovery = Discovery(
            [each for each in surfaces if each.tool in tools], observes_scope=not declared.scope
        )
        self._discover(self._discovery, is_thorough=not taken or bool(declared.name))
        # The config says that there is a search tool, so the only one that could be it is judged even if it is dead.
        is_meant = self._config.any_tool is not None and len(surfaces) == 1
        return self._discovery.found or (surfaces[0] if is_meant else None)

    def _discover(self, discovery: Discovery, is_thorough: bool) -> None:
        first, other = self.rig.setup, self._other_engine()
        attempts: list[tuple[Setup, Sequence[Renewal]]] = [(first, ["nothing"])]
        if is_thorough:
            attempts += [(replace(first, open_at=other), ["nothing"])] if other else []
            attempts += [(first, RENEWALS)]
        for setup, renewals in attempts:
            if discovery.candidates and not discovery.is_certain:
                self._move_to(setup)
                for renewal in renewals:
                    discovery.look(self.rig, renewal)

    def _sees_store(self, role: Role) -> bool:
        with contextlib.suppress(Violation, ProbeFailed, HarnessDown):
            if role.surface:
                tool = search_tool(self.rig, role.surface)
                tool.given(past_session())
                return brings_back(tool, "past", tool.time_left)
            query = Query(self.rig)
            query.given(past_session())
            listed = [record["header"]["id"] for record in query.get("listSessions")]
            return "past" in (query.find(WORDS["past"]) if query.has_index else listed)
        self.rig.close()
        return False


def surveyed(setup: Setup, host: Host) -> Survey:
    """In the mode that the subject claims, for a caller that has no use for the harness."""
    assert setup.subject
    surveyor = Surveyor(Rig(replace(setup, open_at=mode_to_survey(setup.subject.modes())), host))
    try:
        return surveyor.survey()
    finally:
        surveyor.rig.close()
