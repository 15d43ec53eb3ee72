"""What a subject can be, and the traits by which clauses say what they need. Standard library only."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dsh_conformance.contract.surface import Reader, Surface
from dsh_conformance.modes import MODES, ContractName, Mode

SEARCH, LIST, READ = "agent_session_search", "agent_session_list", "agent_session_read"
TEXT_SEARCH = "session_search"
NO_MATCH = "session_search: no matches found."

# Traits in which subjects under one contract differ, each with what a report says of a subject that lacks it.
OF_SURFACES = {
    "search": "no search tool was found",
    "limit": "no limit argument was recognised; name it with limit_argument in [any_tool]",
    "read-tool": "the config names no [read_tool]",
    "other-sessions": "the tool searches its caller's session only",
    "whole-store": "the tool opens a bounded number of sessions",
    "substring": 'the tool does not promise parts of words here (matching = "substring")',
    "keywords": 'the tool does not promise words in any order (matching = "keywords")',
    "misses": "a ranked search may answer with sessions that lack the query",
    "sessionQuery": "the tool does not use sessionQuery",
}
OF_SUBJECTS = {
    "openAt": "the backend's row has no openAt",
    "never": "the subject is not held to openAt never",
    "stock-index": "the subject replaces the stock sessionQuery",
    "server": "the config declares no server",
}


@dataclass(frozen=True)
class Contract:
    name: ContractName
    traits: tuple[str, ...]  # Those that every subject under it has, beside its name.
    service: str | None = None  # The stock service that the subject replaces.
    tools: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # The published ones, with their arguments.
    surface: Surface | None = None

    @property
    def possible_traits(self) -> set[str]:
        searching = set(OF_SURFACES) if "tools" in self.traits else set()
        if self.surface:
            searching = {trait for mode in MODES for trait in self.surface.traits(mode)}
        return {self.name, *self.traits, *searching, *OF_SUBJECTS}


SESSION_TOOLS = Contract(
    "session-tools",
    ("tools", "reads-store"),
    tools={SEARCH: ("query", "limit", "maxScan"), LIST: ("cwd", "sort", "limit"), READ: ("sessionId", "maxEvents")},
    surface=Surface(
        SEARCH,
        limit_argument="limit",
        highest_limit=50,
        arguments={"maxScan": 500},
        is_parsed=True,
        reader=Reader(READ, "sessionId"),
        lister=LIST,
    ),
)
TEXT_TOOL = Contract(
    "text-tool",
    ("tools", "reads-store"),
    tools={TEXT_SEARCH: ("query", "limit")},
    surface=Surface(TEXT_SEARCH, limit_argument="limit", highest_limit=100, miss_line=NO_MATCH, bounded_scan=True),
)
ANY_TOOL = Contract("any-tool", ("tools", "reads-store"))
BACKEND = Contract("backend", ("reads-store",), service="sessionQuery")
STORAGE = Contract("storage", (), service="sessionPersistence")
CONTRACTS = {contract.name: contract for contract in (SESSION_TOOLS, TEXT_TOOL, ANY_TOOL, BACKEND, STORAGE)}
SERVICES = {contract.service: contract for contract in CONTRACTS.values() if contract.service}


@dataclass(frozen=True)
class Role:
    """One thing that a subject is. A bundle may have several."""

    contract: ContractName
    surface: Surface | None = None

    @property
    def tools(self) -> list[str]:
        """Those that it must register."""
        reader = self.surface and self.surface.reader
        named = [*([self.surface.tool] if self.surface else []), *([reader.tool] if reader else [])]
        return list(dict.fromkeys([*CONTRACTS[self.contract].tools, *named]))

    def arguments_of(self, tool: str) -> list[str]:
        """Those that it is known to take."""
        surface, reader = self.surface, self.surface and self.surface.reader
        searching = surface.request("", 1) if surface and surface.tool == tool else {}
        reading = reader.request("") if reader and reader.tool == tool else {}
        return [*CONTRACTS[self.contract].tools.get(tool, ()), *searching, *reading]

    def traits(self, mode: Mode | None) -> set[str]:
        searching = self.surface.traits(mode) if self.surface else set()
        return {self.contract, *CONTRACTS[self.contract].traits, *searching}
