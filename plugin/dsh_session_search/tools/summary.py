"""How sessions are described to the model."""

from datetime import UTC, datetime, timedelta

from .steps import Json

NAMED_UNREADABLE = 20
SNIPPET_RADIUS = 80
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def iso_time(milliseconds: float) -> str:
    moment = EPOCH + timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def summarize(session: Json, title: str | None) -> Json:
    return {
        "sessionId": session["id"],
        "title": title or "(untitled)",
        "cwd": session.get("cwd", ""),
        "createdAt": iso_time(session["createdAt"]),
        "live": session["live"],
        "persisted": session["persisted"],
    }


def hit(session: Json, match: Json) -> Json:
    return summarize(session, session.get("title")) | {"snippet": snippet(match), "seq": match["seq"]}


def snippet(match: Json) -> str:
    before, text, after = match["before"], match["text"], match["after"]
    if len(before) > SNIPPET_RADIUS:
        before = "…" + before[-SNIPPET_RADIUS:]
    if len(after) > SNIPPET_RADIUS:
        after = after[:SNIPPET_RADIUS] + "…"
    if len(text) > 2 * SNIPPET_RADIUS:
        text, after = text[: 2 * SNIPPET_RADIUS], "…"
    return f"{before}{text}{after}"


def name_unreadable(session_ids: list[str]) -> Json:
    if not session_ids:
        return {}
    return {"unreadable": {"count": len(session_ids), "sessionIds": session_ids[:NAMED_UNREADABLE]}}
