"""The tools as the model is offered them."""

from collections.abc import Callable

from .arguments import LIST_LIMIT, MAX_EVENTS, MAX_SCAN, SEARCH_LIMIT, TEXT_LIMIT
from .listing import list_sessions
from .read import read
from .search import search
from .steps import Json, Steps
from .text_search import text_search

TOOLS: dict[str, Callable[[Json, Json], Steps[object]]] = {
    "agent_session_search": search,
    "agent_session_list": list_sessions,
    "agent_session_read": read,
    "session_search": text_search,
}

QUERY = {
    "query": {"type": "string", "required": True, "description": "Literal text. Case and spacing do not count."},
    "match": {
        "type": "string",
        "enum": ["auto", "substring"],
        "description": "auto matches whole words if the index is on. substring always scans, and finds parts of words.",
    },
}


def describe(config: Json) -> list[Json]:
    tools = [
        define(
            "agent_session_search",
            "Find past and current sessions by their text. Pass a hit's seq to agent_session_read as atSeq to open it.",
            QUERY | SEARCH_LIMIT.parameter(config) | MAX_SCAN.parameter(config),
        ),
        define(
            "agent_session_list",
            "List past and current sessions.",
            {
                "cwd": {"type": "string", "description": "Keep sessions whose working directory contains this."},
                "sort": {"type": "string", "enum": ["newest", "oldest"], "description": "Default: newest."},
            }
            | LIST_LIMIT.parameter(config),
        ),
        define(
            "agent_session_read",
            "Read a session's newest events, in order. The result says what it left out and how to get it.",
            {
                "sessionId": {"type": "string", "required": True, "description": "From a search or a listing."},
                "beforeSeq": {"type": "number", "description": "Page back: read the events before this seq."},
                "atSeq": {"type": "number", "description": "Open at a hit: read from this seq on."},
            }
            | MAX_EVENTS.parameter(config),
        ),
    ]
    if config.get("textTool") is True:
        description = "Find past and current sessions by their text. Gives one line and one snippet for each."
        tools.append(define("session_search", description, QUERY | TEXT_LIMIT.parameter(config), "string"))
    return tools


def define(name: str, description: str, parameters: Json, output_type: str = "object") -> Json:
    return {"name": name, "description": description, "parameters": parameters, "outputType": output_type}
