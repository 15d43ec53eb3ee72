"""session_search: the same search, as lines of text."""

from .arguments import TEXT_LIMIT
from .page import Page
from .search import answer
from .steps import Json, Steps, ToolError


def one_line(text: str) -> str:
    return " ".join(text.split())


def entry(bullet: str, hit: Json, with_seq: bool) -> str:
    seq = f" seq {hit['seq']}" if with_seq else ""
    return (
        f"{bullet} {one_line(hit['title'])} [{hit['sessionId']}] {hit['createdAt']}{seq}\n  {one_line(hit['snippet'])}"
    )


def text_search(arguments: Json, config: Json) -> Steps[str]:
    page = Page(arguments, config, TEXT_LIMIT.of(arguments, config), look_ahead=True)
    found = yield from answer(page)
    lines = [entry("•", hit, bool(page.session_id)) for hit in page.hits] or ["session_search: no matches found."]
    if related := found.get("related"):
        # Another bullet, so that a program which counts hits does not count these.
        lines += ["Related:", *(entry("◦", hit, bool(page.session_id)) for hit in related)]
    if unreadable := found.get("unreadable"):
        lines.append(f"Note: {unreadable['count']} could not be read: {', '.join(unreadable['sessionIds'])}")
    if note := found.get("note"):
        lines.append(f"Note: {note}")
    if cursor := found.get("nextCursor"):
        lines.append(f"nextCursor: {cursor}")
    if page.has_more:
        lines.append("(more results available — refine your query)")
    return "\n".join(lines)


def error_line(error: ToolError) -> str:
    return f"session_search: error: {one_line(str(error))}"
