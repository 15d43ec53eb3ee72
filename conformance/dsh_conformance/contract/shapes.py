"""The shapes of answers. Types are strict; extra fields are always legal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, field_validator, model_validator
from pydantic.alias_generators import to_camel

from dsh_conformance.contract.expect import Violation, show
from dsh_conformance.files import describe_invalid
from dsh_fixtures.corpus import CALLER


def milliseconds(time: str | int) -> int:
    if isinstance(time, int):
        return time
    moment = datetime.fromisoformat(time)
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


def iso_8601(time: Any) -> Any:
    milliseconds(time)
    return time


@dataclass(frozen=True)
class Malformed:
    """Stands in for a field that is missing or of the wrong type."""

    problem: str
    found: str


class Shape(BaseModel):
    """A wrong field fails only a check that reads it, so that a cosmetic fault cannot hide the others."""

    model_config = ConfigDict(strict=True, extra="allow", alias_generator=to_camel, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _stand_in_for_missing_fields(cls, value: Any) -> Any:
        required = [field.alias for field in cls.model_fields.values() if field.is_required()]
        return (
            dict.fromkeys(required, Malformed("it is required", "none")) | value if isinstance(value, dict) else value
        )

    @field_validator("*", mode="wrap")
    @classmethod
    def _stand_in_for_wrong_fields(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return value if isinstance(value, Malformed) else validate(value)
        except ValidationError as error:
            return Malformed(describe_invalid(error), show(value))

    if not TYPE_CHECKING:  # A type checker would take any name for a field.

        def __getattribute__(self, name):
            value = super().__getattribute__(name)
            if isinstance(value, Malformed):
                raise Violation(f"the shape of `{to_camel(name)}`", f"the published one ({value.problem})", value.found)
            return value

    def require_whole(self) -> Self:
        """Reads every field."""
        for value in (getattr(self, name) for name in type(self).model_fields):
            for part in value if isinstance(value, list) else [value]:
                if isinstance(part, Shape):
                    part.require_whole()
        return self


def parse[AnyShape: Shape](shape: type[AnyShape], value: object) -> AnyShape:
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise Violation(
            "the shape of the answer", f"the published one ({describe_invalid(error)})", show(value)
        ) from None


# The keys of sessionQuery's answers. A cursor is not among them: two of them may differ and mean the same.
PUBLISHED_KEYS = {
    *("items", "header", "session", "live", "persisted", "bestMatch", "id", "createdAt", "cwd", "parentSession"),
    *("sessionId", "seq", "type", "time", "surface", "snippet", "text", "title", "events", "target", "data"),
    *("ancestors", "descendants", "root", "sourceEventSeqs", "replacementChain", "startSeq", "endSeq"),
}


def published(value: Any) -> Any:
    """An answer without its extra fields, which may differ from one call to the next."""
    if isinstance(value, dict):
        return {key: item if key == "data" else published(item) for key, item in value.items() if key in PUBLISHED_KEYS}
    return [published(item) for item in value] if isinstance(value, list) else value


class Summary(Shape):
    session_id: str
    title: str | None = None
    cwd: str | None = None
    created_at: Annotated[str, AfterValidator(iso_8601)]
    live: bool
    persisted: bool


def ids_of(sessions: Sequence[Summary]) -> list[str]:
    """Without the caller's own session, which a tool may show or leave out."""
    return [session.session_id for session in sessions if session.session_id != CALLER]


class Hit(Summary):
    snippet: str


class SearchResult(Shape):
    engine: Literal["scan", "index"]
    sessions: list[Hit]
    total: int
    query: str
    scanned: int | None = None
    truncated: bool | None = None

    def require_whole(self) -> Self:
        if self.engine == "scan" and None in (self.scanned, self.truncated):
            raise Violation(
                "the shape of a scan's answer", "`scanned` and `truncated`", show([self.scanned, self.truncated])
            )
        return super().require_whole()

    @property
    def ids(self) -> list[str]:
        return ids_of(self.sessions)


class ListResult(Shape):
    sessions: list[Summary]
    total: int

    @property
    def ids(self) -> list[str]:
        return ids_of(self.sessions)


class ReadEvent(Shape):
    seq: int
    type: str
    time: Annotated[int | str, AfterValidator(iso_8601)]
    text: str


class ReadResult(Summary):
    total_events: int
    events: list[ReadEvent]

    @property
    def texts(self) -> list[str]:
        return [event.text for event in self.events]


class Header(Shape):
    id: str
    created_at: int
    cwd: str | None = None
    parent_session: str | None = None


class SessionRecord(Shape):
    header: Header
    live: bool
    persisted: bool


class EventRecord(Shape):
    session_id: str
    seq: int
    type: str
    time: int
    surface: Literal["current", "shadowed", "log-only"]


class EventHit(EventRecord):
    snippet: str


class SessionHit(SessionRecord):
    best_match: EventHit


class SessionPage(Shape):
    items: list[SessionHit]
    next_cursor: str | None = None


class EventPage(Shape):
    session: Header
    items: list[EventHit]
    next_cursor: str | None = None
