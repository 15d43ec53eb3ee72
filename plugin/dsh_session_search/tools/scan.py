"""Fills a page from the logs alone."""

from .page import Page
from .steps import Json, Steps, ToolError, ask


def literally(page: Page) -> Steps[None]:
    """Newest first. While the query is nowhere, the same pass counts its terms."""
    cursor = page.cursor
    sessions = yield from page.sessions()
    ahead = cursor.ahead(sessions)
    done = yield from page.take(ahead[: page.max_scan], count=not cursor.found)
    cursor.cover(page.hits)
    cursor.advance(sessions, done)
    cursor.scans, page.may_have_more = True, bool(cursor.ahead(sessions))
    relate(page)
    report(page, "substring", ahead)


def by_keywords(page: Page) -> Steps[None]:
    """Ranks `maxScan` sessions at a time. The next ones follow once all of these have been given out."""
    cursor = page.cursor
    sessions = yield from page.sessions()
    ahead = cursor.since_edge(sessions)
    window = ahead[: page.max_scan]
    yield from page.reader.open(window, count=True, each=0)
    ranking = [hit for hit in page.reader.by_rank() if not cursor.covers(hit["sessionId"])]
    page.hits, page.has_more = ranking[: page.limit], len(ranking) > page.limit
    cursor.cover(page.hits)
    if not page.has_more:
        cursor.advance(sessions, window)
    page.may_have_more = len(window) < len(ahead)
    report(page, "keywords", ahead)


def within_session(page: Page) -> Steps[None]:
    """One hit for each event that matches, in order."""
    named = yield from ask("list", id=page.session_id)
    if not named:
        raise ToolError(f"there is no session {page.session_id!r}")
    sessions = page.filters.apply(named)
    if page.match == "keywords":
        yield from page.reader.open(sessions, count=True, each=0)
        page.hits = page.reader.by_rank()
        return report(page, "keywords", sessions)
    yield from page.reader.open(sessions, count=page.cursor.is_first, each=page.limit + 1, from_seq=page.cursor.edge)
    hits = [hit for session in sessions for hit in page.reader.hits_in(session)]
    page.hits, page.has_more = hits[: page.limit], len(hits) > page.limit
    if hits:
        page.cursor.edge, page.cursor.found = hits[-1]["seq"], True
    relate(page)
    return report(page, "substring", sessions)


def relate(page: Page) -> None:
    if page.cursor.found or page.is_done:
        return
    page.fields["related"] = related = page.reader.by_rank()[: page.limit]
    page.notes.append("The exact text is only in this turn." if page.hits else "The exact text was not found.")
    page.notes.append(
        "The related sessions share its words, best first." if related else "No other text shares its words."
    )


def report(page: Page, match: str, ahead: list[Json]) -> None:
    scanned = sum(session["id"] in page.reader.opened for session in ahead[: page.max_scan])
    truncated = scanned < len(ahead)
    page.fields |= {"engine": "scan", "match": match, "scanned": scanned, "truncated": truncated}
    if truncated and (match == "keywords" or not page.is_done):
        onward = " Pass nextCursor as cursor to go on." if page.may_have_more else ""
        page.notes.append(f"Only the newest {scanned} of {len(ahead)} sessions were scanned.{onward}")
