"""Opens sessions for one search, and keeps what they held."""

from .ranking import counting, ranked
from .steps import LANES, Json, Steps, ToolError, ask
from .summary import SNIPPET_RADIUS, hit
from .terms import terms_of

# The harness logs a call before it runs it, so a search would find itself and each earlier search.
# The runtime-context message opens every session; its source has one name in each log format.
IGNORED = {
    "tools": ["agent_session_search", "agent_session_list", "agent_session_read", "session_search"],
    "sources": ["runtime-context", "@deepseek-ai/dsh-system-prompt"],
}


class Reader:
    def __init__(self, query: str, heed_own_turn: bool) -> None:
        self._query = query
        self._heed_own_turn = heed_own_turn
        self.opened: dict[str, Json] = {}

    @property
    def unreadable(self) -> list[str]:
        return [name for name, session in self.opened.items() if "error" in session]

    def open(
        self, sessions: list[Json], enough: int | None = None, *, count: bool = False, each: int = 1, from_seq: int = 0
    ) -> Steps[None]:
        """Opens `sessions` in order until `enough` of them match, for up to `each` matches in each.

        With `count`, also counts the query's terms until one matches. With an `each` of 0, none does.
        """
        terms = [term._asdict() for term in terms_of(self._query)] if count else []
        needed = "tally" if terms else "id"
        fresh = [session for session in sessions if needed not in self.opened.get(session["id"], {})]
        if not fresh:
            return
        find = {
            "literal": {"query": self._query, "most": each, "fromSeq": from_seq} if each else None,
            "count": counting(terms) if terms else None,
            "enough": enough or len(fresh),
            "ignore": IGNORED,
            "heedOwnTurn": self._heed_own_turn,
            # The bridge counts UTF-16 units: twice the radius and a little more show whether text goes on.
            "radius": 2 * SNIPPET_RADIUS + 2,
        }
        outcomes = yield from ask("open", ids=[session["id"] for session in fresh], lanes=LANES, find=find)
        self.opened |= {session["id"]: session | outcome for session, outcome in zip(fresh, outcomes, strict=False)}

    def hits_in(self, session: Json) -> list[Json]:
        opened = self.opened.get(session["id"], {})
        return [hit(opened, match) for match in opened.get("matches", ())]

    def is_echo(self, session: Json) -> bool:
        """Whether the match is in the caller's running turn, where the user has just asked for those words."""
        return bool(self.opened[session["id"]].get("echo"))

    def by_rank(self) -> list[Json]:
        tallies = {name: session["tally"] for name, session in self.opened.items() if session.get("tally")}
        return [hit(self.opened[name], passage) for name, passage in ranked(tallies)]

    def require_one_readable(self) -> None:
        if self.opened and len(self.unreadable) == len(self.opened):
            raise ToolError(f"no session could be read: {self.opened[self.unreadable[0]]['error']}")
