"""agent_session_list."""

from .arguments import LIST_LIMIT
from .steps import LANES, Json, Steps, ask
from .summary import name_unreadable, summarize

# The batch read of titles lists the store again, but saves on each log about what listing this many sessions costs.
LISTED_PER_OPEN = 5


def list_sessions(arguments: Json, config: Json) -> Steps[Json]:
    newest_first = (yield from ask("list"))["sessions"]
    folder = arguments.get("cwd", "").casefold()
    matching = [session for session in newest_first if folder in session.get("cwd", "").casefold()]
    if arguments.get("sort") == "oldest":
        matching.reverse()
    chosen = matching[: LIST_LIMIT.of(arguments, config)]
    ids = [session["id"] for session in chosen]
    is_small_store = len(newest_first) < LISTED_PER_OPEN * len(ids)
    outcomes = yield from (ask("titles", ids=ids) if is_small_store else ask("open", ids=ids, lanes=LANES))
    opened = list(zip(chosen, outcomes, strict=True))
    sessions = [summarize(session, outcome.get("title")) for session, outcome in opened]
    unreadable = [session["id"] for session, outcome in opened if "error" in outcome]
    return {"sessions": sessions, "total": len(matching)} | name_unreadable(unreadable)
