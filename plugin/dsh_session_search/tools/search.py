"""agent_session_search: the index where it can answer, a bounded scan where it cannot."""

from .arguments import MAX_SCAN, SEARCH_LIMIT
from .steps import LANES, Json, Steps, ToolError, ask
from .summary import name_unreadable, summarize

LONGEST_QUERY = 4000
SNIPPET_RADIUS = 80
LARGEST_PAGE = 100
# Bounds the work for a query such as `C++`, for which the index proposes every session with a `C`.
MOST_CANDIDATES = 1000

# The harness logs a call before it runs it, so a search would find itself and each earlier search.
# The runtime-context message opens every session; its source has one name in each log format.
IGNORED = {
    "tools": ["agent_session_search", "agent_session_list", "agent_session_read", "session_search"],
    "sources": ["runtime-context", "@deepseek-ai/dsh-system-prompt"],
}

# Thai, Lao, Tibetan, Myanmar, Khmer, Hangul, kana and Han: a word index cannot see where their words end.
UNSEGMENTED = (
    ("\u0e00", "\u109f"),
    ("\u1100", "\u11ff"),
    ("\u1780", "\u17ff"),
    ("\u2e80", "\u9fff"),
    ("\uac00", "\ud7ff"),
    ("\uf900", "\ufaff"),
    ("\uff66", "\uffdc"),
    ("\U00020000", "\U0003ffff"),
)
WHOLE_WORDS_NOTE = 'Only whole words were matched. Search again with match "substring" to look inside words.'


class Search:
    """One search: the sessions that it has opened, and what they held."""

    def __init__(self, query: str, limit: int) -> None:
        if not query.replace("\ufeff", "").strip():
            raise ToolError("query must not be blank")
        if len(query) > LONGEST_QUERY:
            raise ToolError(f"query has {len(query)} characters, and the most is {LONGEST_QUERY}")
        self.query = query
        self.limit = limit
        self.hits: list[Json] = []
        self.opened: set[str] = set()
        self.unreadable: dict[str, str] = {}
        self.notes: list[str] = []

    def run(self, max_scan: int, substrings: bool) -> Steps[Json]:
        indexed = not substrings and "\0" not in self.query and (yield from self._ask_index())
        if indexed and (self._has_enough() or not needs_scan(self.query)):
            engine = {"engine": "index", "match": "words"}
            if not self.hits:
                self.notes.append(WHOLE_WORDS_NOTE)
        else:
            engine = yield from self._scan(max_scan)
        if self.opened and len(self.unreadable) == len(self.opened):
            raise ToolError(f"no session could be read: {next(iter(self.unreadable.values()))}")
        sessions = self.hits[: self.limit]
        note = {"note": " ".join(self.notes)} if self.notes else {}
        found = {"sessions": sessions, "total": len(sessions), "query": self.query}
        return engine | found | name_unreadable(list(self.unreadable)) | note

    def _has_enough(self) -> bool:
        return len(self.hits) >= self.limit

    def _ask_index(self) -> Steps[bool]:
        """Confirms the index's hits against the literal query. False when there is no index to ask."""
        # A spare row or two covers the caller's own session, which holds the query in its call.
        size: int | None = min(self.limit + 2, LARGEST_PAGE)
        cursor = None
        for _ in range(MOST_CANDIDATES // 10):
            try:
                page = yield from ask("index", query=self.query, limit=size, cursor=cursor)
            except ToolError as error:
                if error.code == "SESSION_QUERY_SEARCH_DISABLED":
                    return False
                if error.code == "SESSION_QUERY_INVALID_LIMIT" and size:
                    size = None  # This backend's pages are smaller, so take its default.
                elif error.code != "SESSION_QUERY_STALE_CURSOR":
                    raise
                cursor = None
                continue
            if page is None:
                return False
            yield from self._open(page["sessions"])
            cursor = page.get("cursor")
            if self._has_enough() or cursor is None:
                return True
            if len(self.opened) >= MOST_CANDIDATES:
                break
            if size and size < LARGEST_PAGE:
                size, cursor = LARGEST_PAGE, None  # A cursor is bound to its page size.
        self.notes.append(f"Only the index's first {len(self.opened)} candidates were checked; narrow the query.")
        return True

    def _scan(self, max_scan: int) -> Steps[Json]:
        listing = yield from ask("list", newest=max_scan)
        yield from self._open(listing["sessions"])
        scanned = sum(session["id"] in self.opened for session in listing["sessions"])
        truncated = scanned < listing["total"]
        if truncated and not self._has_enough():
            self.notes.append(f"Only the newest {scanned} of {listing['total']} sessions were scanned (maxScan).")
        return {"engine": "scan", "match": "substring", "scanned": scanned, "truncated": truncated}

    def _open(self, sessions: list[Json]) -> Steps[None]:
        fresh = [session for session in sessions if session["id"] not in self.opened]
        if not fresh:
            return
        # The bridge counts UTF-16 units, so ask for twice the radius and a little more, to see whether text goes on.
        radius = 2 * SNIPPET_RADIUS + 2
        find = {"query": self.query, "enough": self.limit - len(self.hits), "ignore": IGNORED, "radius": radius}
        outcomes = yield from ask("open", ids=[session["id"] for session in fresh], lanes=LANES, find=find)
        for session, outcome in zip(fresh, outcomes, strict=False):
            self.opened.add(session["id"])
            if "error" in outcome:
                self.unreadable[session["id"]] = outcome["error"]
            elif match := outcome.get("match"):
                self.hits.append(
                    summarize(session, outcome.get("title")) | {"snippet": snippet(match), "seq": match["seq"]}
                )


def needs_scan(query: str) -> bool:
    has_words = any(character.isalnum() for character in query)
    return not has_words or any(first <= character <= last for character in query for first, last in UNSEGMENTED)


def snippet(match: Json) -> str:
    before, text, after = match["before"], match["text"], match["after"]
    if len(before) > SNIPPET_RADIUS:
        before = "…" + before[-SNIPPET_RADIUS:]
    if len(after) > SNIPPET_RADIUS:
        after = after[:SNIPPET_RADIUS] + "…"
    if len(text) > 2 * SNIPPET_RADIUS:
        text, after = text[: 2 * SNIPPET_RADIUS], "…"
    return f"{before}{text}{after}"


def search(arguments: Json, config: Json) -> Steps[Json]:
    wanted = Search(arguments["query"], SEARCH_LIMIT.of(arguments, config))
    return (yield from wanted.run(MAX_SCAN.of(arguments, config), arguments.get("match") == "substring"))
