"""agent_session_search: the index where it can answer, and a bounded scan where it cannot."""

from . import index, scan
from .arguments import SEARCH_LIMIT
from .page import Page
from .steps import Json, Steps
from .terms import is_unsegmented

BY_INDEX = {"engine": "index", "match": "words"}


def search(arguments: Json, config: Json) -> Steps[Json]:
    return (yield from answer(Page(arguments, config, SEARCH_LIMIT.of(arguments, config))))


def answer(page: Page) -> Steps[Json]:
    if page.session_id:
        yield from scan.within_session(page)
    elif page.match == "keywords":
        yield from scan.by_keywords(page)
    elif page.match == "substring" or page.cursor.scans or "\0" in page.query:
        yield from scan.literally(page)
    else:
        try:
            yield from index.fill(page)
        except index.NoIndex:
            yield from scan.literally(page)
        else:
            yield from complete(page)
    return page.result()


def complete(page: Page) -> Steps[None]:
    """Follows the index with a scan where it found nothing, or cannot see the query's words."""
    page.fields |= BY_INDEX
    # A hit in the caller's own turn does not count as found.
    is_miss = not page.cursor.found and (bool(page.hits) or not page.may_have_more)
    is_blind = is_unsegmented(page.query) or not any(map(str.isalnum, page.query))
    if page.match == "words":
        if is_miss:
            page.notes.append('Only whole words were matched. Without match "words", a scan looks inside them.')
    elif is_miss or is_blind:
        page.cursor.restart_as_scan()
        if page.is_done:
            page.cursor.cover(page.hits)
            page.may_have_more = True
        else:
            yield from scan.literally(page)
            if not page.cursor.found and not is_blind:
                page.fields |= BY_INDEX
