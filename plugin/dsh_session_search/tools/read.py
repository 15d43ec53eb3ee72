"""agent_session_read: a window of one session's events that reaches the model whole."""

import json

from .arguments import MAX_EVENTS
from .steps import Json, Steps, ToolError, ask
from .summary import iso_time, summarize

LONGEST_TEXT = 4000
# The stock profile cuts a result in the middle above 50,000 bytes (0.1) or characters (0.2).
INLINE_BYTES = 48_000


def read(arguments: Json, config: Json) -> Steps[Json]:
    session_id, at_seq, before_seq = arguments["sessionId"].strip(), arguments.get("atSeq"), arguments.get("beforeSeq")
    if at_seq is not None and before_seq is not None:
        raise ToolError("give atSeq or beforeSeq, not both")
    count = MAX_EVENTS.of(arguments, config)
    # The bridge counts UTF-16 units; this many always hold one code point more than is kept.
    clip = 2 * LONGEST_TEXT + 2
    log = yield from ask("events", id=session_id, count=count, clip=clip, fromSeq=at_seq, beforeSeq=before_seq)
    session = log["session"]
    if session["live"]:
        # Only a listing says whether a live session is also stored.
        session = next(iter((yield from ask("list", id=session_id))), session)
    result = summarize(session, log.get("title")) | {"totalEvents": log["total"]}

    window = [event | {"time": iso_time(event["time"]), "text": cut(event["text"])} for event in log["events"]]
    room = INLINE_BYTES - size_of(result)
    if at_seq is None:
        events = fitting(window[::-1], room)[::-1]
        earlier = log["start"] + len(window) - len(events)
    else:
        events, earlier = fitting(window, room), log["start"]
    return result | left_out(events, earlier, log["total"] - earlier - len(events)) | {"events": events}


def cut(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "…"


def size_of(value: Json) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace"))


def fitting(events: list[Json], room: int) -> list[Json]:
    for count, event in enumerate(events):
        room -= size_of(event)
        if room < 0:
            return events[: max(count, 1)]
    return events


def left_out(events: list[Json], earlier: int, later: int) -> Json:
    if not earlier and not later:
        return {}
    hints = []
    if earlier and events:
        hints.append(f"Pass beforeSeq {events[0]['seq']} for earlier events.")
    if later and events:
        hints.append(f"Pass atSeq {events[-1]['seq'] + 1} for later events.")
    return {"omitted": {"earlier": earlier, "later": later}, "note": " ".join(hints) or "No events are in that range."}
