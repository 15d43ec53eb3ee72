"""agent_session_list."""

from .arguments import LIST_LIMIT
from .steps import LANES, Json, Steps, ask
from .summary import name_unreadable, summarize


def list_sessions(arguments: Json, config: Json) -> Steps[Json]:
    newest_first = (yield from ask("list"))["sessions"]
    folder = arguments.get("cwd", "").casefold()
    matching = [session for session in newest_first if folder in session.get("cwd", "").casefold()]
    if arguments.get("sort") == "oldest":
        matching.reverse()
    chosen = matching[: LIST_LIMIT.of(arguments, config)]
    outcomes = yield from ask("open", ids=[session["id"] for session in chosen], lanes=LANES)
    opened = list(zip(chosen, outcomes, strict=True))
    sessions = [summarize(session, outcome.get("title")) for session, outcome in opened]
    unreadable = [session["id"] for session, outcome in opened if "error" in outcome]
    return {"sessions": sessions, "total": len(matching)} | name_unreadable(unreadable)
