"""How to ask one search tool, and how to read its answer."""

from dataclasses import dataclass, field
from typing import Literal

from dsh_conformance.modes import Matching, Mode, Scope
from dsh_fixtures.values import Json

# What it takes for a tool to see sessions that another process has stored.
Renewal = Literal["nothing", "reload", "restart"]
USUAL_LIMIT = 10


@dataclass(frozen=True)
class Reader:
    tool: str
    id_argument: str
    arguments: Json = field(default_factory=dict)

    def request(self, session_id: str) -> Json:
        return self.arguments | {self.id_argument: session_id}


@dataclass(frozen=True)
class Surface:
    tool: str
    query_argument: str = "query"
    query_is_list: bool = False
    limit_argument: str | None = None
    lowest_limit: int = 1
    highest_limit: int | None = None
    arguments: Json = field(default_factory=dict)
    scope: Scope = "all"
    matching: Matching = "words"
    # Its value has the published shape, and its hits hold the literal query. Otherwise its text is read for signs.
    is_parsed: bool = False
    miss_line: str | None = None  # What follows this line in its text is no hit.
    bounded_scan: bool = False  # With the index off it opens the newest sessions only, and no argument says otherwise.
    reader: Reader | None = None
    lister: str | None = None
    uses_query: bool = True
    finds_live: bool = True
    shows_ids: bool = True
    renewal: Renewal = "nothing"

    @property
    def usual_limit(self) -> int:
        return max(self.lowest_limit, min(USUAL_LIMIT, self.highest_limit or USUAL_LIMIT))

    def request(self, query: str, limit: int | None = None) -> Json:
        """With no `limit`, the one among the fixed arguments holds, else the tool's default."""
        limited = {self.limit_argument: limit} if self.limit_argument and limit is not None else {}
        return self.arguments | {self.query_argument: query.split() if self.query_is_list else query} | limited

    def traits(self, mode: Mode | None) -> set[str]:
        scans = mode == "never"
        has = {
            "search": True,
            "limit": self.limit_argument is not None,
            "read-tool": self.reader is not None,
            "other-sessions": self.scope != "session",
            "whole-store": self.scope != "session" and not (scans and self.bounded_scan),
            "substring": self.matching == "substring" or (scans and self.is_parsed),
            "keywords": self.matching == "keywords",
            "misses": self.matching != "ranked",
            "sessionQuery": self.uses_query,
        }
        return {trait for trait, holds in has.items() if holds}
