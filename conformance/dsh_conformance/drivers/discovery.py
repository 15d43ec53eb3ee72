"""Finds a subject's search tool by planting words, and observes how far it sees."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dsh_conformance.contract.expect import Violation
from dsh_conformance.contract.surface import Renewal, Surface
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.search_tool import SearchTool, search_tool
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.harness.harness import HarnessDown
from dsh_fixtures.corpus import Replied, Said, Session, live, stored

WORDS = {"past": "saffron", "elsewhere": "juniper", "open": "tamarind"}


def saying(name: str) -> tuple[Said, Replied]:
    return Said(WORDS[name]), Replied(WORDS[name])


def past_session() -> Session:
    return stored("past", *saying("past"))


def brings_back(tool: SearchTool, name: str, patience: float = 0) -> bool:
    return poll(lambda: any(sign.name == name for sign in tool.signs_in(tool.ask(WORDS[name]).text)), patience)


def uses_query(rig: Rig) -> bool:
    return "sessionQuery" in rig.activation.injects | rig.calls.services


@dataclass
class Discovery:
    """It may take several harnesses: a tool may work with one engine only, or read the store only as it starts."""

    candidates: Sequence[Surface]
    observes_scope: bool
    found: Surface | None = None
    is_certain: bool = False  # It finds a stored session, so no other way of asking needs to be tried.
    own_session_tool: Surface | None = None  # One that would be found if the config declared its scope.
    tried: dict[str, str] = field(default_factory=dict)
    _hopeless: set[str] = field(default_factory=set)  # Starting anew helps a tool that misses, not one that fails.

    def look(self, rig: Rig, renewal: Renewal) -> None:
        for surface in self.candidates:
            if not self.is_certain and (renewal == "nothing" or surface.tool not in self._hopeless):
                try:
                    self._try(search_tool(rig, replace(surface, renewal=renewal)))
                except HarnessDown:  # The checks will show that, and during which call.
                    rig.close()
                    self.found, self.is_certain = self.found or surface, True
                except Violation:  # It does not take being started anew.
                    rig.close()

    def _try(self, tool: SearchTool) -> None:
        rig, surface = tool.rig, tool.surface
        if surface.renewal == "nothing":
            tool.given()
            tool.ask("warm")  # An index that is built once, at the first search, must not pass for one that keeps up.
        folder = str(rig.harness.home.other_workspaces["unrelated"])
        tool.given(stored("elsewhere", *saying("elsewhere"), cwd=folder), past_session())
        self.is_certain = brings_back(tool, "past", tool.time_left)
        surface = replace(surface, shows_ids=tool.world.id_of("past") in (rig.transcript.answer or ""))
        if not self.is_certain:
            self._note_miss(tool)
        elif self.observes_scope:
            surface = replace(surface, scope="all" if brings_back(tool, "elsewhere", tool.time_left) else "workspace")
        tool.plant(live("open", *saying("open")))
        finds_live = brings_back(tool, "open", rig.subject.config.settle_seconds)
        if self.is_certain or (finds_live and not self.found):
            self.found = replace(surface, finds_live=finds_live, uses_query=uses_query(rig))
        elif self.observes_scope and surface.renewal == "nothing":
            self._try_own_session(search_tool(rig, replace(surface, scope="session")))

    def _note_miss(self, tool: SearchTool) -> None:
        name, transcript, answer = tool.surface.tool, tool.rig.transcript, tool.ask(WORDS["past"])
        self.tried.setdefault(name, f"{transcript.call} answered: {answer.text[:300]}")
        if tool.error_in(answer):
            self._hopeless.add(name)

    def _try_own_session(self, tool: SearchTool) -> None:
        tool.given(past_session())
        if brings_back(tool, "past"):
            name, self.own_session_tool = tool.surface.tool, self.own_session_tool or tool.surface
            self._hopeless.add(name)
            self.tried[name] = f'{name} finds its caller\'s own session only: set scope = "session" in [any_tool]'
