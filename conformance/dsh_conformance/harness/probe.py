"""The probe's operations, one method each. Their other end is in inside/."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from dsh_conformance.harness.dialect import Dialect
from dsh_conformance.harness.replies import CallReply, ServiceCall, State, TurnReply
from dsh_conformance.subject.tool import Tool
from dsh_fixtures.values import Json


@dataclass(frozen=True)
class Ticket:
    number: int
    label: str
    timeout: float


@dataclass(frozen=True)
class Pending[T]:
    """A request that runs the subject's code, and has been sent."""

    ticket: Ticket
    parse: Callable[[Any], T]


class Line(Protocol):
    @property
    def own_timeout(self) -> float: ...

    def send(self, operation: str, arguments: Json, label: str, timeout: float | None = None) -> Ticket: ...

    def wait(self, ticket: Ticket) -> Any: ...


class Probe:
    def __init__(self, line: Line) -> None:
        self._line = line

    def result_of[T](self, pending: Pending[T]) -> T:
        return pending.parse(self._line.wait(pending.ticket))

    def _ask(self, operation: str, **arguments: object) -> Any:
        """A request of the gate's own."""
        given = {name: str(value) if isinstance(value, Path) else value for name, value in arguments.items()}
        label = f"the gate's request {operation!r}"
        return self._line.wait(self._line.send(operation, given, label, self._line.own_timeout))

    # loader.js

    def await_loader(self, v8_flags: Mapping[str, Sequence[str]]) -> None:
        """Then sets the flags that are given for this version of V8."""
        self._line.wait(self._line.send("ready", {"v8Flags": v8_flags}, "activation"))

    def state(self) -> State:
        return State.model_validate(self._ask("state"))

    def tools(self) -> list[Tool]:
        return [Tool.model_validate(tool) for tool in self._ask("tools")]

    def evaluated_config(self, row_id: str) -> object:
        return self._ask("evaluatedConfig", id=row_id)

    def start_setting_rows(self, rows: Sequence[Json], label: str) -> Pending[list[str]]:
        """Gives the errors of the rows that did not stop or start."""
        return Pending(self._line.send("setRows", {"rows": rows}, label, self._line.own_timeout), list)

    def running(self) -> list[str]:
        """The kinds of Node's timers, sockets and other handles."""
        return list(self._ask("running"))

    def peak_kibibytes(self) -> int:
        return int(self._ask("peakKibibytes"))

    def mark_streams(self, mark: str) -> None:
        self._ask("markStreams", mark=mark)

    # calls.js

    def start_tool(self, name: str, arguments: Json, label: str, timeout: float | None = None) -> Pending[CallReply]:
        ticket = self._line.send("tool", {"name": name, "args": arguments}, label, timeout)
        return Pending(ticket, CallReply.model_validate)

    def start_query(
        self, method: str, arguments: Sequence[object], label: str, aborted: bool = False, scribble: str | None = None
    ) -> Pending[CallReply]:
        request = {"method": method, "args": arguments, "aborted": aborted, "scribble": scribble}
        return Pending(self._line.send("query", request, label), CallReply.model_validate)

    def abort(self, call: Pending[Any]) -> None:
        self._ask("abort", ticket=call.ticket.number)

    # agent.js

    def seat_caller(self, header: Json, events: list[Json], agent_options: object) -> list[Json]:
        """Gives the events that the harness added to the caller's session."""
        return list(self._ask("seatCaller", header=header, events=events, agentOptions=agent_options))

    def dismiss_caller(self) -> None:
        self._ask("dismissCaller")

    def start_turn(self, prompt: str, replies: list[Json], label: str) -> Pending[TurnReply]:
        return Pending(self._line.send("turn", {"prompt": prompt, "replies": replies}, label), TurnReply.model_validate)

    # watch.js

    def take_calls(self) -> list[ServiceCall]:
        """The calls to the harness's services since this was last asked."""
        return [ServiceCall.model_validate(call) for call in self._ask("takeCalls")]

    def is_store_busy(self) -> bool:
        return bool(self._ask("isStoreBusy"))

    def fail(self, service: str, methods: Sequence[str], message: str, code: str | None = None) -> None:
        self._ask("addFault", service=service, methods=methods, after=0, message=message, code=code)

    def hold(self, service: str, methods: Sequence[str], after: int = 0) -> None:
        self._ask("addFault", service=service, methods=methods, after=after, hold=True)

    def held(self) -> list[ServiceCall]:
        return [ServiceCall.model_validate(call) for call in self._ask("held")]

    def release_held(self) -> None:
        self._ask("releaseHeld")

    def override_field(self, service: str, path: Sequence[str], value: object) -> None:
        self._ask("overrideField", service=service, path=path, value=value)

    def clear_faults(self) -> None:
        self._ask("clearFaults")

    # sessions.js

    def dialect(self) -> Dialect:
        dialect = self._ask("dialect")
        return Dialect(dialect["logFormat"], dialect["hasHandles"])

    def store(self, logs: Sequence[Json]) -> None:
        self._ask("store", logs=logs)

    def go_live(self, logs: Sequence[Json]) -> list[list[Json]]:
        """Gives the events that the harness added to each."""
        return list(self._ask("goLive", logs=logs))

    def resume(self, session_id: str) -> None:
        self._ask("resume", id=session_id)

    def append_live(self, session_id: str, events: list[Json]) -> None:
        self._ask("appendLive", id=session_id, events=events)

    def close_live(self, *session_ids: str) -> None:
        """All of them, if none is named."""
        self._ask("closeLive", **{"ids": session_ids} if session_ids else {})

    def flush_live(self) -> None:
        self._ask("flushLive")

    def live_events(self, session_id: str, after: int = 0) -> list[Json]:
        return list(self._ask("liveEvents", id=session_id, after=after))

    def log_path(self, header: Json) -> Path:
        return Path(self._ask("logPath", header=header))

    def stored_events(self, session_id: str) -> list[Json]:
        return list(self._ask("storedEvents", id=session_id))

    def stored_documents(self, session_id: str) -> list[Json]:
        return list(self._ask("storedDocuments", id=session_id))

    # files.js

    def remove(self, path: Path, spared: Path | None = None) -> None:
        self._ask("remove", path=path, spared=spared)

    def read_file(self, path: Path) -> bytes | None:
        encoded = self._ask("readFile", path=path)
        return None if encoded is None else base64.b64decode(encoded)

    def write_file(self, path: Path, content: bytes) -> None:
        self._ask("writeFile", path=path, base64=base64.b64encode(content).decode())

    def append_to_log(self, path: Path, text: str) -> None:
        """In the log's own compression."""
        self._ask("appendToLog", path=path, text=text)

    def list_files(self, path: Path, skipped: Sequence[str] = ()) -> dict[str, tuple[int, float]]:
        """Each file's size, and the time of its last change in milliseconds."""
        files = self._ask("listFiles", path=path, skipped=skipped)
        return {name: (size, changed) for name, (size, changed) in files.items()}
