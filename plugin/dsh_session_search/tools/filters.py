"""Which sessions a search or a listing is about."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from .steps import Json, ToolError
from .summary import EPOCH


class Filters(NamedTuple):
    cwd: str = ""
    after: float = float("-inf")
    before: float = float("inf")

    @classmethod
    def of(cls, arguments: Json) -> Self:
        times = {name: milliseconds(name, arguments[name]) for name in ("after", "before") if arguments.get(name)}
        filters = cls(arguments.get("cwd", "").casefold(), **times)
        if filters.after >= filters.before:
            raise ToolError("after must be earlier than before. For one day, give the next day as before")
        return filters

    def apply(self, sessions: list[Json]) -> list[Json]:
        return [
            session
            for session in sessions
            if self.after <= session["createdAt"] < self.before and self.cwd in session.get("cwd", "").casefold()
        ]


def milliseconds(name: str, text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ToolError(f"{name} must be ISO 8601, like 2026-05-28 or 2026-05-28T09:00+08:00, not {text!r}") from None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) / timedelta(milliseconds=1)
