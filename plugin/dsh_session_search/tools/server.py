"""Serves tool calls as JSON lines on stdin and stdout; bridge/child.js is the other end.

In:  {call, describe, config} | {call, tool, args, config} | {call, reply} | {call, error} | {call, cancel}
Out: {call, ask, args} | {call, result} | {call, failure}
"""

import json
import sys

from .catalog import describe, start
from .steps import Json, Steps, ToolError


def advance(calls: dict[int, Steps[object]], message: Json) -> Json:
    """Runs one call up to its next request. A call stays in `calls` only while it waits for a reply."""
    try:
        if "describe" in message:
            return {"result": describe(message["config"])}
        if "tool" in message:
            steps = start(message["tool"], message["args"], message["config"])
        else:
            steps = calls.pop(message["call"])
        operation, arguments = (
            steps.throw(ToolError(**message["error"])) if "error" in message else steps.send(message.get("reply"))
        )
    except StopIteration as finished:
        return {"result": finished.value}
    except ToolError as error:
        return {"failure": str(error)}
    except Exception as error:  # A bug in one call must not end the others.
        return {"failure": f"internal error: {error!r}"}
    calls[message["call"]] = steps
    return {"ask": operation, "args": arguments}


def serve() -> None:
    calls: dict[int, Steps[object]] = {}
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "cancel" in message:
            calls.pop(message["call"], None)
        else:
            # ASCII only: Node's readline would split a line at a raw U+2028.
            print(json.dumps({"call": message["call"]} | advance(calls, message)), flush=True)
