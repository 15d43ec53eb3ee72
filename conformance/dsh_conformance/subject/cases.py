"""An author's own cases: the `[[case]]` tables of dsh-conform.toml."""

import json
import re
from collections.abc import Mapping
from dataclasses import MISSING, fields, replace
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from dsh_conformance.files import TomlTable
from dsh_conformance.modes import Mode
from dsh_fixtures import corpus
from dsh_fixtures.corpus import Entry, Session

# Each key holds the first field of its entry. The other fields go by their own names.
ENTRY_KINDS: dict[str, Any] = {
    "said": corpus.Said,
    "replied": corpus.Replied,
    "used_tool": corpus.UsedTool,
    "planned": corpus.Planned,
    "failed": corpus.Failed,
    "titled": corpus.Titled,
    "compacted": corpus.Compacted,
}


def entry_of(table: Mapping[str, object]) -> Entry:
    if len(keys := [key for key in table if key in ENTRY_KINDS]) != 1:
        raise ValueError(f"an entry has exactly one of the keys {', '.join(ENTRY_KINDS)}")
    kind, details = ENTRY_KINDS[keys[0]], {key: value for key, value in table.items() if key not in keys}
    if isinstance(details.get("arguments"), dict):
        details["arguments"] = json.dumps(details["arguments"], ensure_ascii=False)
    others = fields(kind)[1:]
    required = {field.name for field in others if field.default is MISSING}
    if not required <= set(details) <= {field.name for field in others}:
        told = [field.name + " (optional)" * (field.name not in required) for field in others]
        raise ValueError(f"beside {keys[0]}, an entry has {', '.join(told) or 'no key'}")
    entry: Entry = kind(table[keys[0]], **details)
    for field in fields(kind):
        if not isinstance(getattr(entry, field.name), field.type):  # type: ignore[arg-type]
            key = field.name if field in others else keys[0]
            raise ValueError(f"{key} must be {'true or false' if field.type is bool else 'a string'}")
    return entry


def checked_entry(table: dict[str, JsonValue]) -> dict[str, JsonValue]:
    entry_of(table)
    return table


def with_session_ids(value: Any, ids: Mapping[str, str]) -> Any:
    """Fills in each `{name}` of a session."""
    if isinstance(value, dict):
        return {key: with_session_ids(item, ids) for key, item in value.items()}
    if isinstance(value, list):
        return [with_session_ids(item, ids) for item in value]
    return (
        re.sub(r"\{([^{}]+)\}", lambda found: ids.get(found[1], found[0]), value) if isinstance(value, str) else value
    )


def one_or_more(value: object) -> object:
    return [value] if isinstance(value, str) else value


def from_json(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f"as a string it must be JSON: {error}") from None


Texts = Annotated[list[str], BeforeValidator(one_or_more, json_schema_input_type=str | list[str])]
Arguments = dict[str, JsonValue] | list[JsonValue]


class Happenings(TomlTable):
    says: Texts = []
    """User messages, which come before `entries`."""
    entries: list[Annotated[dict[str, JsonValue], AfterValidator(checked_entry)]] = []
    """Such as `{ replied = "done" }` or `{ used_tool = "bash", arguments = "{}", result = "ok" }`."""

    @property
    def happened(self) -> list[Entry]:
        return [*map(corpus.Said, self.says), *map(entry_of, self.entries)]


class CaseSession(Happenings):
    """A session of a case."""

    name: Annotated[str, Field(pattern=r"^[^(){}]+$")]
    """The case knows it by this name. `{name}` in `arguments`, `text_has` and `text_lacks` stands for its id."""
    live: bool = False
    """It is open."""
    stored: bool | None = None
    """It is in the store. Default: unless it is live."""
    title: str | None = None
    cwd: str | None = None
    """Its folder, or "" for none. Default: the caller's."""
    created_at: Annotated[int, Field(gt=0, lt=2**53)] | None = None
    """In milliseconds. Default: a minute after the session before it."""
    parent: str | None = None
    origin: Literal["subagent"] | None = None
    fork_of: str | None = None
    """An earlier session, whose events it inherits."""

    @model_validator(mode="after")
    def _is_somewhere(self) -> Self:
        if self.stored is False and not self.live:
            raise ValueError("a session is live, stored or both")
        return self

    def session(self, earlier: dict[str, Session]) -> Session:
        entries = [*self.happened, *([corpus.Titled(self.title)] if self.title is not None else [])]
        made = (
            corpus.fork(self.name, earlier[self.fork_of], *entries)
            if self.fork_of
            else corpus.stored(self.name, *entries)
        )
        return replace(
            made,
            live=self.live,
            stored=not self.live if self.stored is None else self.stored,
            cwd=made.cwd if self.cwd is None else self.cwd or None,
            created_at=self.created_at,
            parent=self.parent or made.parent,
            origin=self.origin,
        )


class Step(Happenings):
    """One change. It has one of the keys below."""

    add: CaseSession | None = None
    append: str | None = None
    """The session that gains `says` and `entries`."""
    close: str | None = None
    resume: str | None = None
    delete: str | None = None
    corrupt: str | None = None
    restart: Literal["subject", "sessionQuery", "dsh"] | None = None
    mount: bool | None = None
    """Whether sessionPersistence is there from now on."""

    @model_validator(mode="after")
    def _is_one_change(self) -> Self:
        verbs = [name for name in Step.model_fields if name not in Happenings.model_fields]
        if sum(getattr(self, verb) is not None for verb in verbs) != 1:
            raise ValueError(f"a step has exactly one of the keys {', '.join(verbs)}")
        if bool(self.happened) != (self.append is not None):
            raise ValueError("append goes with says or entries, and no other step does")
        return self


class Question(TomlTable):
    search: str | None = None
    """The query, for the subject's search tool or for `searchSessions`."""
    tool: str | None = None
    """Any tool. With `search`: which of several search tools."""
    method: str | None = None
    """Any method of a sessionQuery backend. With `search`: "searchSessions", to ask the backend and not a tool."""
    arguments: Annotated[Arguments, BeforeValidator(from_json, json_schema_input_type=str | Arguments)] = {}
    """A table, a method's list, or either as a string of JSON. With `search`: what is added to the request."""
    finds: Texts | None = None
    """Exactly these sessions, in any order."""
    text_has: Texts = []
    """In the text that the model gets, or in the JSON of a method's result."""
    text_lacks: Texts = []
    error: bool | str = False
    """Whether the call is to fail, or a part of the error's text."""

    @property
    def has_expectations(self) -> bool:
        """Without any, the answer is held to the contract, as a generated one is."""
        return bool(self.finds is not None or self.text_has or self.text_lacks or self.error)

    @property
    def request(self) -> dict[str, Any]:
        """The arguments by name, or a method's first."""
        first = self.arguments[0] if isinstance(self.arguments, list) and self.arguments else self.arguments
        return first if isinstance(first, dict) else {}

    @model_validator(mode="after")
    def _is_one_call(self) -> Self:
        if (self.search is None and not (self.tool or self.method)) or (self.tool and self.method):
            raise ValueError("give search, tool or method")
        if self.search is not None and self.method not in (None, "searchSessions"):
            raise ValueError(f"search cannot go with the method {self.method}; put the query in arguments")
        if isinstance(self.arguments, list) and (self.search is not None or self.tool):
            raise ValueError("arguments must be a table, unless they are a method's")
        if self.error and self.finds is not None:
            raise ValueError("a call that is to fail finds nothing; leave out error or finds")
        return self


class Case(Question):
    """Sessions, changes to them, one call, and what it must answer. It is the must-clause `case.NAME`."""

    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)]
    sessions: list[CaseSession] = []
    """Oldest first."""
    steps: list[Step] = []
    """The call is made before each of them too, so that a cache has something to keep."""
    open_at: list[Mode] | None = None
    """The modes in which it holds. Default: all."""

    @property
    def corpus(self) -> list[Session]:
        made: dict[str, Session] = {}
        for table in self.sessions:
            made[table.name] = table.session(made)
        return list(made.values())

    @model_validator(mode="after")
    def _names_its_own_sessions(self) -> Self:
        is_live: dict[str, bool] = {}

        def require(name: str | None, live: bool | None = None) -> None:
            if name is not None and name not in is_live:
                raise ValueError(f"the case {self.name} has no session {name!r} at that point")
            if name is not None and live not in (None, is_live[name]):
                raise ValueError(f"in the case {self.name}, {name!r} is {'not' if live else 'still'} live at that step")

        for step in [*(Step(add=table) for table in self.sessions), *self.steps]:
            for name, live in ((step.append, None), (step.close, True), (step.resume, False)):
                require(name, live)
            require(step.delete or step.corrupt, live=False)
            if step.add:
                require(step.add.fork_of)
                if step.add.name in is_live:
                    raise ValueError(f"the case {self.name} has two sessions called {step.add.name!r}")
                is_live[step.add.name] = step.add.live
            elif toggled := step.close or step.resume:
                is_live[toggled] = not is_live[toggled]
            elif step.restart == "dsh":
                is_live = dict.fromkeys(is_live, False)
            is_live.pop(step.delete or "", None)
        for name in self.finds or ():
            require(name)
        return self
