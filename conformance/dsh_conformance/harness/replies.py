"""What the probe reports."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from dsh_conformance.harness.dialect import STORE_LISTINGS, STORE_READS, STORE_WRITES
from dsh_conformance.subject.tool import Tool
from dsh_fixtures.values import Json

PENDING, ACTIVE = 0, 2


class Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True, frozen=True)


class Thrown(Reply):
    code: Any = None
    message: str
    stack: Any = None


class Refusal(Thrown):
    """A registration of a tool that threw. One that `defineTool` refused has no row and no name yet."""

    row: str | None = None
    tool: Any = None


class RowState(Reply):
    id: str
    name: str | None = None
    config: Any = None
    disabled: Any = False
    state: int | None = None
    injects: list[str] = []
    missing: list[str] = []  # Those of `injects` that nothing provides.
    error: str | None = None


class State(Reply):
    rows: list[RowState] = []
    tools: list[Tool] = []
    providers: dict[str, str] = {}  # The row of each service.
    open_at: Any = None  # That of the running sessionQuery.
    refusals: list[Refusal] = []
    warnings: list[str] = []


class ServiceCall(Reply):
    service: str
    method: str
    id: str | None = None
    access: str | None = None
    failure: str | None = None  # The code with which it was rejected.
    is_message: bool = False  # Of an event that was added to a live session: the model will see it.
    aborted: bool = False  # Of a call that is held.

    @property
    def is_listing(self) -> bool:
        return self.method in STORE_LISTINGS

    @property
    def is_log_read(self) -> bool:
        return self.method in STORE_READS and not self.is_write

    @property
    def is_write(self) -> bool:
        return self.service == "sessions" or self.method in STORE_WRITES or self.access == "write"


class CallReply(Reply):
    """Of a tool, or of a method of a service."""

    value: Any = None
    error: Thrown | None = None
    unsendable: str | None = None  # Why JSON cannot hold the value.
    is_error: bool = False
    content: list[Any] = []
    rendered: int | None = None  # The length of the text that the tool itself made.
    calls: list[ServiceCall]
    seconds: float
    log: list[str] = []


class TurnReply(Reply):
    requests: list[str]
    ending: Json | None = None
