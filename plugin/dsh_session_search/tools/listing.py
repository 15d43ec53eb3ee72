"""agent_session_list."""

from .arguments import LIST_LIMIT
from .cursor import Cursor
from .filters import Filters
from .steps import LANES, Json, Steps, ask
from .summary import name_unreadable, summarize

# The batch read of titles lists the store again, but saves on each log about what listing this many sessions costs.
LISTED_PER_OPEN = 5


def list_sessions(arguments: Json, config: Json) -> Steps[Json]:
    filters, oldest_first = Filters.of(arguments), arguments.get("sort") == "oldest"
    cursor = Cursor.of(arguments, ("list", filters, oldest_first), oldest_first)
    newest_first = yield from ask("list")
    matching = filters.apply(newest_first[::-1] if oldest_first else newest_first)
    ahead = cursor.ahead(matching)
    chosen = ahead[: LIST_LIMIT.of(arguments, config)]
    ids = [session["id"] for session in chosen]
    is_small_store = len(newest_first) < LISTED_PER_OPEN * len(ids)
    outcomes = yield from (ask("titles", ids=ids) if is_small_store else ask("open", ids=ids, lanes=LANES))
    opened = list(zip(chosen, outcomes, strict=True))
    sessions = [summarize(session, outcome.get("title")) for session, outcome in opened]
    unreadable = [session["id"] for session, outcome in opened if "error" in outcome]
    cursor.advance(matching, chosen)
    more = {"nextCursor": cursor.encoded()} if len(chosen) < len(ahead) else {}
    return {"sessions": sessions, "total": len(matching)} | more | name_unreadable(unreadable)
