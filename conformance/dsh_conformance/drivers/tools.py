"""Calls a subject's tools through the harness's real registry."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dsh_conformance.contract.expect import Violation, show
from dsh_conformance.contract.shapes import AnyShape, ListResult, ReadResult, SearchResult, parse
from dsh_conformance.drivers.activation import LIST, READ, SEARCH, TEXT_SEARCH
from dsh_conformance.drivers.driver import Driver
from dsh_conformance.drivers.rig import ServiceCall
from dsh_conformance.harness.channel import Json
from dsh_conformance.harness.harness import Ticket
from dsh_conformance.subject.patch import QUERY_ROW


@dataclass(frozen=True)
class Answer:
    """A tool's answer. In `value`, sessions go by their names; `text` is what the model would get, with their ids."""

    is_error: bool
    value: Any
    text: str
    calls: list[ServiceCall]
    seconds: float

    @property
    def error(self) -> str | None:
        """The error that the tool reported, in either legal way."""
        if self.is_error:
            return self.text or "an error with no text"
        returned = self.value.get("error") if isinstance(self.value, dict) else None
        return returned if isinstance(returned, str) and returned else None

    def parsed(self, shape: type[AnyShape]) -> AnyShape:
        if self.error:
            raise Violation("the answer", "a result", f"the error {show(self.error)}")
        return parse(shape, self.value)

    def expect_error(self, what: str) -> None:
        if not self.error:
            raise Violation(what, "an error (thrown, or returned as `error`)", show(self.value))


class Plugin(Driver):
    def call(self, tool: str, /, **arguments: object) -> Answer:
        """Calls any tool. A `sessionId` argument may be a session's name."""
        answer = self.finish(tool, self.start(tool, **arguments))
        self.rig.note_writes(answer.calls)
        return answer

    def start(self, tool: str, /, **arguments: object) -> Ticket:
        request = {"name": tool, "args": self.with_ids(arguments)}
        return self.rig.start_call(tool, "tool", request, f"{tool}({show(arguments)})")

    def with_ids(self, arguments: Json) -> Json:
        return {key: self.world.known_id(value) if key == "sessionId" else value for key, value in arguments.items()}

    def finish(self, tool: str, ticket: Ticket) -> Answer:
        reply = self.rig.finish_call(tool, ticket)
        calls = [ServiceCall(**call) for call in reply["calls"]]
        value = reply.get("value")
        if isinstance(value, str):  # A tool whose output schema is a string may put its JSON there.
            with contextlib.suppress(ValueError):
                value = json.loads(value)
        text = "\n".join(str(block.get("text", "")) for block in reply["content"] if isinstance(block, dict))
        self.rig.transcript.answer = text
        return Answer(reply["isError"], self.world.named(value), text, calls, reply["seconds"])

    def search(self, query: str, **arguments: object) -> SearchResult:
        return self.try_search(query, **arguments).parsed(SearchResult)

    def try_search(self, query: str, **arguments: object) -> Answer:
        return self.call(SEARCH, query=query, **self._floor | arguments)

    @cached_property
    def _floor(self) -> Json:
        """Arguments that keep a subject whose config sets low defaults from failing checks of something else."""
        usual = {"limit": ("maxResults", 10), "maxScan": ("maxScan", 200)}
        return {name: value for name, (key, value) in usual.items() if self.configured(key, value, value) < value}

    def list(self, **arguments: object) -> ListResult:
        return self.call(LIST, **arguments).parsed(ListResult)

    def read(self, name: str, **arguments: object) -> ReadResult:
        return self.call(READ, sessionId=name, **arguments).parsed(ReadResult)

    def configured(self, key: str, fallback: int, highest: int) -> int:
        """The default that the subject's own config gives a number."""
        value = self.rig.config_of(self.rig.own_rows).get(key)
        return min(max(int(value), 1), highest) if isinstance(value, int | float) else fallback

    def search_calls(self, query: str) -> Sequence[tuple[str, Json]]:
        """A search for `query` through each search tool that the subject has."""
        contracts, declared = self.rig.activation.tool_contracts, self.rig.subject.config.any_tool
        calls: dict[str, tuple[str, Json]] = {
            "session-tools": (SEARCH, {"query": query, **self._floor}),
            "text-tool": (TEXT_SEARCH, {"query": query, "limit": 10}),
        }
        if declared:
            calls["any-tool"] = (declared.name, declared.arguments | {declared.query_argument: query})
        return [calls[contract] for contract in contracts]

    def restart_service(self, **changes: object) -> None:
        self.rig.transcript.note("restart sessionQuery")
        self.rig.restart_rows(QUERY_ROW, **changes)
        self.rig.expect_tools("once sessionQuery is back")

    def exercise(self, names: Sequence[str], word: str) -> None:
        """Hits, misses and errors of every tool. The answers are for other checks to judge."""
        for query in (word, "absent", " "):
            for tool, arguments in self.search_calls(query):
                self.call(tool, **arguments)
        if "session-tools" in self.rig.activation.tool_contracts:
            self.call(LIST)
            for name in (*names, "unknown"):
                self.call(READ, sessionId=name)
