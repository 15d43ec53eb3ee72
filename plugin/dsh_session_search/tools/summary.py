"""How sessions are described to the model."""

from datetime import UTC, datetime, timedelta

from .steps import Json

NAMED_UNREADABLE = 20


def iso_time(milliseconds: float) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=milliseconds)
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


def name_unreadable(session_ids: list[str]) -> Json:
    if not session_ids:
        return {}
    return {"unreadable": {"count": len(session_ids), "sessionIds": session_ids[:NAMED_UNREADABLE]}}
