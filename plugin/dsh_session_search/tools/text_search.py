"""session_search: the same search, as lines of text."""

from .arguments import MAX_SCAN, TEXT_LIMIT
from .search import Search
from .steps import Json, Steps, ToolError


def one_line(text: str) -> str:
    return " ".join(text.split())


def text_search(arguments: Json, config: Json) -> Steps[str]:
    limit = TEXT_LIMIT.of(arguments, config)
    try:
        # One hit past the limit shows whether there are more.
        wanted = Search(arguments["query"], limit + 1)
        found = yield from wanted.run(MAX_SCAN.default(config), arguments.get("match") == "substring")
    except ToolError as error:
        return f"session_search: error: {one_line(str(error))}"

    lines = [] if found["sessions"] else ["session_search: no matches found."]
    for hit in found["sessions"][:limit]:
        lines += [
            f"• {one_line(hit['title'])} [{hit['sessionId']}] {hit['createdAt']}",
            f"  {one_line(hit['snippet'])}",
        ]
    if unreadable := found.get("unreadable"):
        lines.append(f"Note: {unreadable['count']} could not be read: {', '.join(unreadable['sessionIds'])}")
    if note := found.get("note"):
        lines.append(f"Note: {note}")
    if len(found["sessions"]) > limit:
        lines.append("(more results available — refine your query)")
    return "\n".join(lines)
