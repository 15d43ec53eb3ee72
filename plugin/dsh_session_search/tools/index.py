"""Fills a page from the harness's word index. Each candidate is confirmed in its log."""

from .filters import Filters
from .page import Page
from .steps import Json, Steps, ToolError, ask

LARGEST_PAGE = 100
# Covers the caller's own session, which the index proposes because it holds the query in its call.
SPARE = 2
# Bounds a call for a query such as `C++`, for which the index proposes every session with a `C`.
MOST_CANDIDATES = 1000
# SQLite binds at most 32,766 values.
MOST_IDS = 10_000


class NoIndex(Exception):
    """The index is off, or this backend has none."""


def fill(page: Page) -> Steps[None]:
    """The index's best candidates first. The others follow newest first, since their ranks move between calls."""
    cursor = page.cursor
    page.may_have_more = True
    if cursor.is_first:
        among = None if page.filters == Filters() else (yield from page.sessions())
        candidates, more = yield from best(page.query, page.limit + SPARE, among)
        done = yield from page.take(page.filters.apply(candidates))
        cursor.cover(page.hits)
        page.may_have_more = more or len(done) < len(candidates)
    while page.may_have_more and not page.is_done:
        if len(page.reader.opened) >= MOST_CANDIDATES:
            page.notes.append(f"Only {len(page.reader.opened)} candidates were checked. Pass nextCursor as cursor.")
            break
        sessions = yield from page.sessions()
        ahead = cursor.ahead(sessions)
        # Aim higher as candidates turn out to be no hits.
        count = page.limit + SPARE + len(page.reader.opened)
        span, candidates = yield from newest(page.query, count, ahead)
        done = yield from page.take(candidates)
        if len(done) < len(candidates):
            span = span[: span.index(candidates[len(done)])]
        cursor.advance(sessions, span)
        page.may_have_more = len(span) < len(ahead)


def best(query: str, count: int, among: list[Json] | None) -> Steps[tuple[list[Json], bool]]:
    """The index's best candidates, and whether there may be others."""
    ids = None if among is None else [{"kind": "id", "values": [session["id"] for session in among[:MOST_IDS]]}]
    for size in (min(count, LARGEST_PAGE), None):  # A backend whose pages are smaller gets to choose.
        try:
            found = yield from ask("index", query=query, limit=size, sessionFilters=ids)
            break
        except ToolError as error:
            if error.code == "SESSION_QUERY_SEARCH_DISABLED":
                raise NoIndex from None
            if error.code != "SESSION_QUERY_INVALID_LIMIT" or size is None:
                way_out = 'Search again with match "substring", which scans without the index.'
                raise ToolError(f"the index failed: {str(error).rstrip('.')}. {way_out}") from None
    if found is None:
        raise NoIndex
    return found["sessions"], found["more"] or len(among or ()) > MOST_IDS


def newest(query: str, count: int, sessions: list[Json]) -> Steps[tuple[list[Json], list[Json]]]:
    """A first part of `sessions`, and all the candidates in it, in order. It aims at `count` of them."""
    span = sessions[:MOST_IDS]
    while True:
        found, more = yield from best(query, LARGEST_PAGE, span)
        proposed = {session["id"] for session in found}
        places = [place for place, session in enumerate(span) if session["id"] in proposed]
        if not more or len(span) <= 1:
            return span, [span[place] for place in places]
        # The first `count` of all candidates stand no later than the first `count` of these.
        span = span[: min(max(places[:count], default=0) + 1, len(span) * 3 // 4)]
