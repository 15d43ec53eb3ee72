"""A scripted model's replies in both wire formats, and what the harness sent it."""

import json
from collections.abc import Iterable, Iterator, Sequence

from dsh_fixtures.values import Json

Call = tuple[str, Json]


def script(prompt: str = "", calls: Sequence[Call] = ()) -> list[Json]:
    """The model makes `calls`, one after the other, in the conversation that holds `prompt` and offers tools.

    A request gets the last reply whose cues it holds. Any other request, such as a subject's own, gets a last word.
    """
    ids = [f"scripted_{number}_call" for number in range(len(calls))]
    cues = [[prompt, '"tools":', *ids[:done]] for done in range(len(calls) + 1)]
    replies = [*(streams(call_id, *call) for call_id, call in zip(ids, calls, strict=True)), streams("scripted_end")]
    return [{"cues": cue, "streams": reply} for cue, reply in zip([[], *cues], [replies[-1], *replies], strict=True)]


def conversation(bodies: Iterable[str], prompt: str) -> list[Json]:
    """The agent's own requests among all that the model got."""
    return [json.loads(body) for body in bodies if prompt in body and '"tools":' in body]


def streams(call_id: str, tool: str | None = None, arguments: Json | None = None) -> dict[str, str]:
    """A call of `tool`, or a last word. Keyed by the URL path at which a harness asks for that format."""
    encoded = json.dumps(arguments or {})
    return {
        "/messages": "".join(
            f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in anthropic(call_id, tool, encoded)
        ),
        "/chat/completions": "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in openai(call_id, tool, encoded))
        + "data: [DONE]\n\n",
    }


def anthropic(call_id: str, tool: str | None, arguments: str) -> Iterable[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    block = {"type": "tool_use", "id": call_id, "name": tool, "input": {}} if tool else {"type": "text", "text": ""}
    delta = {"type": "input_json_delta", "partial_json": arguments} if tool else {"type": "text_delta", "text": "Done."}
    message = {
        "id": call_id,
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(call_id: str, tool: str | None, arguments: str) -> Iterable[Json]:
    call = {"index": 0, "id": call_id, "type": "function", "function": {"name": tool, "arguments": arguments}}
    delta = {"tool_calls": [call]} if tool else {"content": "Done."}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool else "stop"}
    return [
        {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        {"choices": [ending], "usage": {"prompt_tokens": 1, "completion_tokens": 1}},
    ]


def offered_tools(request: Json) -> list[str]:
    return [tool.get("function", tool)["name"] for tool in request.get("tools", [])]


def tool_results(request: Json) -> Iterator[str]:
    for message in request["messages"]:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        results = [message] if message["role"] == "tool" else [item for item in blocks if item["type"] == "tool_result"]
        for content in (result.get("content", "") for result in results):
            yield content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
