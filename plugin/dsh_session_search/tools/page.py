"""One page of a search as it fills: the request, the hits, and where the next page starts."""

from .arguments import MAX_SCAN
from .cursor import Cursor
from .filters import Filters
from .reader import Reader
from .steps import Json, Steps, ToolError, ask
from .summary import name_unreadable
from .terms import terms_of

LONGEST_QUERY = 4000


class Page:
    def __init__(self, arguments: Json, config: Json, limit: int, look_ahead: bool = False) -> None:
        """With `look_ahead`, a full page goes on looking for one more hit, so as to know that there is one."""
        self.query = checked(arguments["query"])
        self.match = arguments.get("match", "auto")
        if self.match == "keywords" and not terms_of(self.query):
            self.match = "substring"  # All that can be done for `->`.
        self.session_id = arguments.get("sessionId", "").strip()
        self.filters = Filters.of(arguments)
        self.limit, self._wanted = limit, limit + look_ahead
        self.max_scan = MAX_SCAN.of(arguments, config)
        request = (self.query, self.match, self.session_id, self.filters)
        self.cursor = Cursor.of(arguments, request, rising=bool(self.session_id))
        self.reader = Reader(self.query, heed_own_turn=not self.session_id)
        self.hits: list[Json] = []
        self.has_more = False
        self.may_have_more = False
        self.fields: Json = {}
        self.notes: list[str] = []
        self._listing: list[Json] | None = None

    @property
    def is_done(self) -> bool:
        return self.has_more or len(self.hits) >= self._wanted

    def sessions(self) -> Steps[list[Json]]:
        """All that pass the filters, newest first."""
        if self._listing is None:
            self._listing = self.filters.apply((yield from ask("list")))
        return self._listing

    def take(self, sessions: list[Json], count: bool = False) -> Steps[list[Json]]:
        """Takes the hits from `sessions` in order, while there is room. Returns the sessions that it got through."""
        yield from self.reader.open(sessions, self._wanted - len(self.hits), count=count)
        given = {hit["sessionId"] for hit in self.hits}
        for place, session in enumerate(sessions):
            hits = [] if session["id"] in given else self.reader.hits_in(session)
            self.has_more = bool(hits) and len(self.hits) == self.limit
            if self.has_more or session["id"] not in self.reader.opened:
                return sessions[:place]
            self.hits += hits
            self.cursor.found |= bool(hits) and not self.reader.is_echo(session)
        return sessions

    def result(self) -> Json:
        self.reader.require_one_readable()
        found = {"sessions": self.hits, "total": len(self.hits), "query": self.query}
        more = {"nextCursor": self.cursor.encoded()} if self.has_more or self.may_have_more else {}
        note = {"note": " ".join(self.notes)} if self.notes else {}
        return self.fields | found | more | name_unreadable(self.reader.unreadable) | note


def checked(query: str) -> str:
    if not query.replace("\ufeff", "").strip():
        raise ToolError("query must not be blank")
    if len(query) > LONGEST_QUERY:
        raise ToolError(f"query has {len(query)} characters, and the most is {LONGEST_QUERY}")
    return query
