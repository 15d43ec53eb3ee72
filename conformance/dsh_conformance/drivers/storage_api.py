"""What a caller does with stored and live sessions, as calls in the API of the harness under test."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dsh_conformance.harness.storage_probe import Call, kept
from dsh_fixtures.values import Json

SERVICE = "sessionPersistence"
SNAPSHOT = "snapshotEvents"
Calls = list[Call]


def seqs_of(events: Sequence[Json]) -> str:
    seqs = [event["seq"] for event in events]
    is_run = len(seqs) > 2 and seqs == list(range(seqs[0], seqs[-1] + 1))
    return f"seq {seqs[0]} to {seqs[-1]}" if is_run else f"seq {seqs}"


def unawaited(calls: Calls) -> Calls:
    """The next call is made as soon as these have had the chance to begin their writes."""
    return [replace(call, is_awaited=False, label=f"{call.label}, not awaited") for call in calls]


class StorageApi:
    """Sessions go by their names, and a handle by its session and a role. Harness 0.1.2 has no handles: there an
    append is durable by itself, so that opening, flushing and closing are no calls at all."""

    def __init__(self, has_handles: bool, headers: Mapping[str, Json], inherited: Mapping[str, int]) -> None:
        self.has_handles, self._headers, self._inherited = has_handles, headers, inherited
        self._live: dict[str, str] = {}  # Where each live session is kept.

    def id_of(self, name: str) -> str:
        return str(self._headers[name]["id"])

    def service(self, method: str, *args: object, about: str = "") -> Calls:
        return [Call(SERVICE, method, args, f"{SERVICE}.{method}({about})")]

    def handle(self, name: str, method: str, *args: object, role: str = "writer", about: str = "") -> Calls:
        call = Call(f"{role} of {name}", method, args, f"{role} of {name}: {method}({about})")
        return [call] if self.has_handles else []

    def create(self, name: str, role: str = "writer", **changes: object) -> Calls:
        header, inherited = self._headers[name] | changes, self._inherited[name]
        about = name + "".join(f", {key} {value}" for key, value in changes.items())
        if not self.has_handles:
            return self.service("create", header, *[inherited] * bool(inherited), about=about)
        options = [{"inheritedEventCount": inherited}] * bool(inherited)
        return self._keeping(self.service("create", header, *options, about=about), name, role)

    def open(self, name: str, access: str = "write", role: str = "") -> Calls:
        opening = self.service("open", self.id_of(name), access, about=f"{name}, {access}")
        role = role or ("writer" if access == "write" else "reader")
        return self._keeping(opening, name, role) if self.has_handles else []

    def append(self, name: str, events: Sequence[Json], role: str = "writer") -> Calls:
        if self.has_handles:
            return self.handle(name, "append", events, role=role, about=seqs_of(events))
        return self.service("append", self.id_of(name), events, about=f"{name}, {seqs_of(events)}")

    def flush(self, name: str) -> Calls:
        return self.handle(name, "flush")

    def close(self, name: str, role: str = "writer") -> Calls:
        return self.handle(name, "close", role=role)

    def read(self, name: str, *bounds: object, role: str = "reader") -> Calls:
        """On an open handle. The bounds are an offset, and where there are handles a length."""
        if self.has_handles:
            return self.handle(name, "read", *bounds, role=role, about=", ".join(map(str, bounds)))
        offset = bounds[0] if bounds else 0
        return self.service("readFrom", self.id_of(name), offset, about=f"{name}, {offset}")

    def read_anew(self, name: str) -> Calls:
        return [*self.open(name, "read", "new reader"), *self.read(name, role="new reader")] + [
            replace(call, label=None) for call in self.close(name, "new reader")
        ]

    def stat(self, name: str) -> Calls:
        return self.service("stat", self.id_of(name), about=name) if self.has_handles else []

    def snapshots(self) -> Calls:
        return self.service("list" if self.has_handles else "listSnapshots")

    def go_live(self, name: str, has_writer: bool = True) -> Calls:
        """A new, empty session with no agent, so that a check can reach its handle."""
        session = self._live[name] = f"session {name}"
        return [
            Call("sessions", "prepare", [self.id_of(name), {"meta": self._headers[name]}], keep=session),
            *(self.create(name) if self.has_handles and has_writer else []),
            Call("sessions", "enter", [kept(session)], keep=f"exit of {name}", closer="call"),
            Call("sessions", "announce", [kept(session)], f"make {name} live"),
        ]

    def end_live(self, name: str) -> Calls:
        return [Call(f"exit of {name}", "call", label=f"dispose of the live session {name}")]

    def start_agent(self, name: str, seed: Sequence[Json] = (), model: object = None) -> Calls:
        options: Json = {"sessionId": self.id_of(name), "meta": self._headers[name], "agentOptions": model or {}}
        options |= {"seed": seed} if seed else {}
        options |= {"inheritedEventCount": self._inherited[name]} if self._inherited[name] else {}
        return self._agent(name, "create", options)

    def resume_agent(self, name: str, model: object = None) -> Calls:
        return self._agent(name, "resume", {"resumeSessionId": self.id_of(name), "agentOptions": model or {}})

    def end_agent(self, name: str) -> Calls:
        return [Call(f"agent of {name}", "dispose", label=f"dispose of the agent of {name}")]

    def prompt(self, name: str, text: str) -> Calls:
        message = {"id": text, "role": "user", "source": {"kind": "user"}, "content": [{"type": "text", "text": text}]}
        agent = f"agent of {name}.agent"
        return [Call(agent, "followup", [message], f"run a turn in {name}"), Call(agent, "whenIdle"), self.look(name)]

    def publish(self, name: str, events: Sequence[Json]) -> Calls:
        """Adds to a live session, which gives each event its seq and time."""
        calls = []
        for event in events:
            surface = {key: event[key] for key in ("surfaceOp", "sourceEventSeqs") if key in event}
            calls.append(Call(self._live[name], "append", [event["type"], event["data"], surface]))
        return [replace(calls[0], label=f"add {len(events)} events to the live {name}"), *calls[1:], self.look(name)]

    def flush_live(self, name: str) -> Calls:
        return [Call("sessions", "flush", [kept(self._live[name])], f"sessions.flush({name})")]

    def look(self, name: str) -> Call:
        return Call(self._live[name], SNAPSHOT)

    def seen_by(self, call: Call) -> str | None:
        """The live session whose events the call gives, if it is a look."""
        return next((name for name in self._live if call == self.look(name)), None) if call.method == SNAPSHOT else None

    def _agent(self, name: str, method: str, options: Json) -> Calls:
        self._live[name] = f"agent of {name}.agent.session"
        starting = Call("agents", method, [options], f"agents.{method}({name})", f"agent of {name}", "dispose")
        return [starting, self.look(name)]

    def _keeping(self, calls: Calls, name: str, role: str) -> Calls:
        return [replace(call, keep=f"{role} of {name}", closer="close") for call in calls]
