"""Calls a subject's tools through the harness's real registry, on behalf of a real agent."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dsh_conformance.contract.expect import Violation, report, show
from dsh_conformance.contract.shapes import Shape, parse
from dsh_conformance.drivers.driver import Driver
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import scripted_model
from dsh_conformance.harness.dialect import DISABLED
from dsh_conformance.harness.probe import Pending
from dsh_conformance.harness.profile import Setup
from dsh_conformance.harness.replies import CallReply, ServiceCall
from dsh_conformance.subject.model import stock_subject
from dsh_fixtures.corpus import CALLER
from dsh_fixtures.values import Json

PROMPT = "Carry on with the task, please."


@dataclass(frozen=True)
class Answer:
    """A tool's answer. In `value`, sessions go by their names; `text` is what the model would get, with their ids."""

    is_error: bool
    value: Any
    text: str
    calls: list[ServiceCall]
    seconds: float
    size: int = 0  # Of the text as the tool rendered it, before the profile cut it to fit.

    @property
    def error(self) -> str | None:
        """The error that the tool reported, in either legal way."""
        if self.is_error:
            return self.text or "an error with no text"
        returned = self.value.get("error") if isinstance(self.value, dict) else None
        return returned if isinstance(returned, str) and returned else None

    def parsed[AnyShape: Shape](self, shape: type[AnyShape]) -> AnyShape:
        if self.error:
            raise Violation("the answer", "a result", f"the error {show(self.error)}")
        return parse(shape, self.value)

    def expect_error(self, what: str) -> None:
        if not self.error:
            report(Violation(what, "an error (thrown, or returned as `error`)", show(self.value)))


@dataclass(frozen=True)
class Turn:
    offered: list[str]
    received: list[str]  # The text that the model got back for each of its calls.


class Tools(Driver):
    has_caller = True
    last_calls: Sequence[ServiceCall] = ()  # Those that the last answer took.

    def call(self, tool: str, /, **arguments: object) -> Answer:
        """Calls any tool. An argument that takes a session's id may be given its name."""
        answer = self.finish(tool, self.start(tool, **arguments))
        self.rig.calls.note_use(answer.calls, self.world.id_of(CALLER))
        return answer

    def start(self, tool: str, /, **arguments: object) -> Pending[CallReply]:
        probe, label = self.rig.probe, f"{tool}({show(arguments)})"
        return self.rig.calls.start(tool, lambda: probe.start_tool(tool, self.with_ids(arguments), label, self.timeout))

    def finish(self, tool: str, pending: Pending[CallReply]) -> Answer:
        reply = self.rig.calls.finish(tool, self.rig.probe, pending)
        value = reply.value
        if isinstance(value, str):  # A tool whose output schema is a string may put its JSON there.
            with contextlib.suppress(ValueError):
                value = json.loads(value)
        text = "\n".join(str(block.get("text", "")) for block in reply.content if isinstance(block, dict))
        self.rig.transcript.answer, self.last_calls = text, reply.calls
        if any(call.is_write for call in reply.calls):
            self.rig.usual_caller = None  # Its session may have changed, which is not to reach the next corpus.
        size = reply.rendered or len(text)
        answer = Answer(reply.is_error, self.world.named(value), text, reply.calls, reply.seconds, size)
        self.note_error(answer.error)
        return answer

    def note_error(self, error: str | None) -> None:
        self.rig.transcript.error = self.rig.transcript.error or (error and error.removeprefix("Error: "))

    @property
    def timeout(self) -> float:
        """`--timeout` is for a store of ordinary size. A legal scan may list the store once for each session."""
        return self.rig.host.timeout * max(1, len(self.world.sessions) // 50)

    @property
    def id_arguments(self) -> set[str]:
        return {"sessionId"}

    def with_ids(self, arguments: Json) -> Json:
        known = self.world.known_id
        return {key: known(value) if key in self.id_arguments else value for key, value in arguments.items()}

    def turn(self, *calls: scripted_model.Call) -> Turn:
        """The caller runs a real turn, in which the model makes these calls. The prompt gives nothing away."""
        rig = self.rig
        replies = scripted_model.script(PROMPT, [(tool, self.with_ids(arguments)) for tool, arguments in calls])
        label = "a turn: " + (", then ".join(f"{tool}({show(arguments)})" for tool, arguments in calls) or "no call")
        rig.probe.take_calls()
        name, rig.usual_caller = calls[0][0] if calls else "a turn", None
        reply = rig.calls.finish(
            name, rig.probe, rig.calls.start(name, lambda: rig.probe.start_turn(PROMPT, replies, label))
        )
        rig.calls.made |= {tool for tool, _ in calls}
        requests = scripted_model.conversation(reply.requests, PROMPT)
        received = max((list(scripted_model.tool_results(request)) for request in requests), key=len, default=None)
        if received is None or len(received) != len(calls) or (reply.ending or {}).get("kind") != "completed":
            if rig.subject.is_stock or not turns_work_without_subject(rig):
                raise NoVerdict(f"the gate could not drive a turn on this harness; it ended with {show(reply.ending)}")
            raise Violation(
                "the turn", "it to complete, as it does without the subject", f"the error {show(reply.ending)}"
            )
        rig.transcript.answer = received[-1] if received else None
        self.note_error(next((text for text in received if text.startswith("Error: ")), None))
        rig.transcript.was_provoked = any(call.failure == DISABLED for call in rig.probe.take_calls())
        return Turn([name for request in requests for name in scripted_model.offered_tools(request)], received)

    def restart_service(self, **changes: object) -> None:
        rows = self.rig.rows
        self.rig.transcript.note("restart sessionQuery")
        rows.restart(rows.provider_of("sessionQuery"), **changes)
        rows.expect_tools("once sessionQuery is back")


def turns_work_without_subject(rig: Rig) -> bool:
    """Blame needs a control. One serves all the checks of a lane."""
    if rig.turns_work is None:
        setup = Setup(rig.setup.runtime, stock_subject(), rig.setup.scratch, profile=rig.setup.profile)
        rig.turns_work = False
        with contextlib.closing(Rig(setup, rig.host, [])) as control, contextlib.suppress(NoVerdict):
            bare = Tools(control)
            bare.given()
            bare.turn(("no_such_tool", {}))
            rig.turns_work = True
    return rig.turns_work
