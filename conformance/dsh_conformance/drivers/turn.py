"""Real agent turns, against a scripted model."""

from dataclasses import dataclass

from dsh_conformance.contract.expect import show
from dsh_conformance.drivers.tools import Plugin
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness import scripted_model
from dsh_conformance.harness.channel import Json
from dsh_conformance.harness.stock import stock_rows
from dsh_conformance.subject.patch import config_of


@dataclass(frozen=True)
class Turn:
    offered: list[str]
    received: list[str]  # The text that the model got back for each of its calls.


class Agent(Plugin):
    def turn(self, name: str, *calls: tuple[str, Json]) -> Turn:
        """In a new session `name`, the model makes these calls one after the other. The prompt gives nothing away."""
        rig, harness = self.rig, self.rig.harness
        harness.ask("serveModel", port=harness.model_port)
        sent = [(tool, self.with_ids(arguments)) for tool, arguments in calls]
        script = [scripted_model.reply(number, *call) for number, call in enumerate(sent)]
        model = config_of(stock_rows(rig.setup.runtime, rig.setup.scratch).get("agent-default-model", {}))
        request = {
            "sessionId": self.world.id_of(name),
            "prompt": "Please go on.",
            "script": [*script, scripted_model.reply(len(calls))],
            "agentOptions": model,
        }
        shown = f"a turn in session {name}: " + (
            ", then ".join(f"{tool}({show(args)})" for tool, args in calls) or "no call"
        )
        first = calls[0][0] if calls else "turn"
        reply = rig.finish_call(first, rig.start_call(first, "turn", request, shown))
        requests = reply["requests"]
        received = list(scripted_model.tool_results(requests[-1])) if requests else []
        if len(requests) != len(calls) + 1 or len(received) != len(calls):
            raise NoVerdict(
                f"the gate could not drive a turn on this harness; it ended with {show(reply.get('ending'))}"
            )
        rig.transcript.answer = received[-1] if received else None
        return Turn(scripted_model.offered_tools(requests[0]), received)
