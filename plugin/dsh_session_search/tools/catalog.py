"""The tools as the model is offered them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from .arguments import LIST_LIMIT, MAX_EVENTS, MAX_SCAN, SEARCH_LIMIT, TEXT_LIMIT
from .listing import list_sessions
from .read import read
from .search import search
from .steps import Json, Steps, ToolError
from .text_search import error_line, text_search

CONFIG_KEYS = ("maxResults", "maxScan", "textTool", "python")


class Tool(NamedTuple):
    run: Callable[[Json, Json], Steps[object]]
    description: str
    parameters: Json
    output_type: str = "object"


def string(description: str, **more: object) -> Json:
    return {"type": "string", "description": description} | more


SELECTION = {
    "cwd": string("Keep sessions whose working directory contains this."),
    "after": string("Keep sessions created at or after this ISO 8601 date or time (UTC unless it has an offset)."),
    "before": string("Keep sessions created before this."),
    "cursor": string("The nextCursor of the same request, to get more."),
}
SEARCH = {
    "query": string("Exact text, keywords or a question, in any language. Case does not count.", required=True),
    "match": string(
        "Default auto. keywords ranks by the query's words even if the exact text occurs. "
        "substring always scans, so also finds parts of words. words asks only the index.",
        enum=["auto", "keywords", "substring", "words"],
    ),
    "sessionId": string("Give every match in this one session."),
} | SELECTION
FINDS = "Find past and current sessions that hold the query's exact text or, if none does, the most related ones."


def catalog(config: Json) -> dict[str, Tool]:
    searching = SEARCH | MAX_SCAN.parameter(config)
    tools = {
        "agent_session_search": Tool(
            search,
            f"{FINDS} To open a hit, pass its seq to agent_session_read as atSeq.",
            searching | SEARCH_LIMIT.parameter(config),
        ),
        "agent_session_list": Tool(
            list_sessions,
            "List past and current sessions.",
            {"sort": string("Default: newest.", enum=["newest", "oldest"])} | SELECTION | LIST_LIMIT.parameter(config),
        ),
        "agent_session_read": Tool(
            read,
            "Read a session's newest events, in order. The result says what it left out and how to get it.",
            {
                "sessionId": string("From a search or a listing.", required=True),
                "beforeSeq": {"type": "number", "description": "Page back: read the events before this seq."},
                "atSeq": {"type": "number", "description": "Open at a hit: read from this seq on."},
            }
            | MAX_EVENTS.parameter(config),
        ),
    }
    if config.get("textTool"):
        description = f"{FINDS} Gives one line and one snippet for each."
        tools["session_search"] = Tool(text_search, description, searching | TEXT_LIMIT.parameter(config), "string")
    return tools


def describe(config: object) -> list[Json]:
    if not isinstance(config, dict):
        raise ToolError(f"config must be a mapping, not {config!r}")
    refuse_unknown("config key", config, CONFIG_KEYS)
    if not isinstance(config.get("textTool"), bool | None):
        raise ToolError(f"config textTool must be true or false, not {config['textTool']!r}")
    return [
        {"name": name, "description": tool.description, "parameters": tool.parameters, "outputType": tool.output_type}
        for name, tool in catalog(config).items()
    ]


def start(name: str, arguments: Json, config: Json) -> Steps[object]:
    tool = catalog(config)[name]
    try:
        refuse_unknown("argument", arguments, tool.parameters)
        return (yield from tool.run(arguments, config))
    except ToolError as error:
        if tool.run is text_search:
            return error_line(error)
        raise


def refuse_unknown(kind: str, given: Iterable[str], known: Iterable[str]) -> None:
    if unknown := [repr(name) for name in given if name not in known]:
        raise ToolError(f"unknown {kind} {', '.join(unknown)}; the known ones are {', '.join(known)}")
