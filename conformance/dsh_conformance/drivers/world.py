"""The sessions in a harness: what a check declared, written through the harness's own services."""

import contextlib
import hashlib
import json
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.transcript import Transcript, describe_entries, describe_session
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.harness import ProbeFailed
from dsh_conformance.subject.patch import STORE_ROW
from dsh_fixtures.corpus import CALLER, Entry, Foreign, Instructed, Marker, Session, live
from dsh_fixtures.logs import Log, header_of
from dsh_fixtures.old_logs import OldLog
from dsh_fixtures.values import Json

# Not a whole second, so that a time which has lost its milliseconds shows.
FIRST_CREATED_AT = 1_780_000_000_250
BATCH = 50
# A Zstandard frame of the right length, whose one compressed block is noise.
BROKEN_FRAME = bytes.fromhex("28b52ffd 2008 450000") + b"\xff" * 8
# Older than any other, so that a tool which leaves its caller out opens the same others as one which does not.
USUAL_CALLER = live(CALLER, says="Go on.", created_at=1_760_000_000_250)


class World:
    """Checks know sessions by name. The harness knows them by ids that no other corpus of the run has had,
    so whatever a subject legally remembers about one corpus cannot be held against it in the next."""

    def __init__(self, rig: Rig, settle: Callable[[], None] = lambda: None, has_caller: bool = False) -> None:
        self._rig, self._settle, self._has_caller = rig, settle, has_caller
        self._seats = 0
        self._ids: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._stored_entries: dict[str, tuple[Entry, ...]] = {}
        self._logs: dict[str, tuple[Session, Log]] = {}
        self.sessions: dict[str, Session] = {}
        self.is_mounted = True

    @property
    def visible(self) -> list[Session]:
        """The sessions as sessionQuery should see them now."""
        if self.is_mounted:
            return list(self.sessions.values())
        return [replace(session, stored=False) for session in self.sessions.values() if session.live]

    def use_id(self, name: str, session_id: str) -> None:
        self._ids[name], self._names[session_id] = session_id, name

    def id_of(self, name: str) -> str:
        if name not in self._ids:
            self.use_id(name, self._new_id(name))
        return self._ids[name]

    def known_id(self, name: Any) -> Any:
        """The id for a session's name. Anything else stays as it is."""
        return self._ids.get(name, name) if isinstance(name, str) else name

    def named(self, value: Any) -> Any:
        """`value` with each session id replaced by its name."""
        if isinstance(value, dict):
            return {key: item if key == "nextCursor" else self.named(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.named(item) for item in value]
        return self._names.get(value, value) if isinstance(value, str) else value

    def log(self, name: str) -> Log:
        session = self.sessions[name]
        if name not in self._logs or self._logs[name][0] is not session:
            self._logs[name] = session, Log(session, self._rig.dialect.log_format)
        return self._logs[name][1]

    def header(self, name: str) -> Json:
        return header_of(self.sessions[name], self._rig.dialect.log_format, self.id_of)

    def clear(self) -> None:
        rig = self._rig
        kept = rig.usual_caller if self._has_caller else None  # Making an agent costs as much as a small check.
        rig.empty_store(rig.probe.log_path(kept).parent if kept else None)
        self.sessions, self._stored_entries, self._ids, self._names = {}, {}, {}, {}
        rig.corpora += 1
        rig.calls.transcript = Transcript()
        if not self.is_mounted:
            self.mount()
        if kept:
            self.use_id(CALLER, kept["id"])
        elif self._has_caller:
            self._seat_usual_caller()

    def seat(self, session: Session) -> None:
        """From now on, tools are called by a new agent in this session. The session of the last one stays stored."""
        self._seats += 1
        self.use_id(session.name, self._new_id(f"{session.name}/{self._seats}"))
        self._declare([replace(session, entries=(Instructed(), *session.entries))])
        self.sessions[session.name] = replace(self.sessions[session.name].then(Marker("resumed")), stored=True)
        model = self._rig.rows.config_at_boot("agent-default-model")
        self._rig.usual_caller = None
        self._adopt(
            session.name, self._rig.probe.seat_caller(self.header(session.name), self.log(session.name).events, model)
        )

    def restart(self) -> None:
        """A new process on the same home. The live sessions are closed first."""
        self.sessions.pop(CALLER, None)
        for name in [name for name, session in self.sessions.items() if session.live]:
            self.close(name)
        self._rig.restart_process()
        if self._has_caller:
            self._seat_usual_caller()

    def seed(self, sessions: Sequence[Session]) -> None:
        """Declares the corpus, oldest first."""
        self._rig.transcript.corpus = sessions
        self._write(sessions)

    def add(self, *sessions: Session) -> None:
        self._write(sessions)
        self._changed(*(f"add {describe_session(session)}" for session in sessions))

    def add_old(self, old: OldLog) -> None:
        """Puts a log that an older harness wrote into the store, as an upgrade leaves it."""
        self.use_id(old.session.name, old.id)
        self.sessions[old.session.name] = old.session
        self._rig.probe.write_file(self._rig.harness.home.store / old.path, old.content)
        self._changed(f"add {describe_session(old.session)}, in log format {old.log_format}")

    def append(self, name: str, *entries: Entry) -> None:
        self._catch_up(name)
        known = len(self.log(name).events)
        self.sessions[name] = self.sessions[name].then(Marker("appended"), *entries)
        events = self.log(name).events[known:]
        if self.sessions[name].live:
            self._rig.probe.append_live(self.id_of(name), events)
            self._catch_up(name)
        else:
            self._store({name: events})
        self._changed(f"append to {name}: {describe_entries(entries)}")

    def flush(self, name: str) -> None:
        """Stores what a live session has gained."""
        self._catch_up(name)
        if not self._rig.dialect.stores_live_sessions:
            events = self._rig.probe.live_events(self.id_of(name))
            stored = replace(self.sessions[name], entries=self._stored_entries.get(name, ()))
            self._store({name: events[len(Log(stored).events) :]})
        self.sessions[name] = replace(self.sessions[name], stored=True)
        self._changed(f"flush {name}")

    def close(self, name: str) -> None:
        self.flush(name)
        self._rig.probe.close_live(self.id_of(name))
        self.sessions[name] = replace(self.sessions[name], live=False)
        self._changed(f"close {name}")

    def discard(self, name: str) -> None:
        """Closes a live session and loses what was not stored, as a crash would."""
        session = self.sessions[name]
        if self._rig.dialect.stores_live_sessions:
            return self.close(name)
        self._rig.probe.close_live(self.id_of(name))
        if session.stored:
            self.sessions[name] = replace(session, live=False, entries=self._stored_entries[name])
        else:
            del self.sessions[name]
        return self._changed(f"close {name} without storing it")

    def resume(self, name: str, **changes: Any) -> None:
        self.sessions[name] = replace(self.sessions[name], live=True, **changes)
        if self._rig.dialect.stores_live_sessions:
            self._rig.probe.resume(self.id_of(name))
            self.sessions[name] = self.sessions[name].then(Marker("resumed"))
            self._catch_up(name)
        else:
            self._go_live([name])
        self._changed(f"resume {name}")

    def delete(self, name: str) -> None:
        self._rig.probe.remove(self.log_path(name).parent)
        del self.sessions[name]
        self._changed(f"delete {name}")

    def corrupt(self, name: str, in_compression: bool = False) -> None:
        """Damages a stored log behind its header: it is still listed, and cannot be read."""
        probe, path = self._rig.probe, self.log_path(name)
        # A turn's end follows the damage, or the harness would take that for a torn tail and read on.
        ending = json.dumps(
            {"type": "turn/end", "seq": 9999, "time": 1, "data": {"turn": 1, "reason": {"kind": "completed"}}}
        )
        if in_compression:
            probe.write_file(path, (probe.read_file(path) or b"") + BROKEN_FRAME)
        probe.append_to_log(path, f"this is no part of a log\n{ending}\n")
        with contextlib.suppress(ProbeFailed):
            self._stored(name)
            raise NoVerdict("the gate cannot damage a log so that this harness refuses it")
        self._rig.transcript.has_fault = True
        self._changed(f"damage the log of {name}")

    def unmount(self) -> None:
        self._rig.rows.stop(STORE_ROW)
        self.is_mounted = False
        self._changed("unmount sessionPersistence")

    def mount(self) -> None:
        self._rig.rows.restart(STORE_ROW)
        self._rig.probe.flush_live()
        self.is_mounted = True
        self._changed("mount sessionPersistence")

    def log_path(self, name: str) -> Path:
        return self._rig.probe.log_path(self.header(name))

    def _changed(self, *steps: str) -> None:
        self._rig.transcript.steps += steps
        self._settle()

    def _new_id(self, name: str) -> str:
        """Like the harness's own, and the same in each run."""
        digest = hashlib.sha256(f"{self._rig.label}/{self._rig.corpora}/{name}".encode()).digest()
        return f"session-{uuid.UUID(bytes=digest[:16], version=4)}"

    def _seat_usual_caller(self) -> None:
        """It is no part of the corpus: a tool may show it or leave it out."""
        self.seat(USUAL_CALLER)
        self._rig.usual_caller = self.header(CALLER)
        del self.sessions[CALLER]

    def _declare(self, sessions: Iterable[Session]) -> list[str]:
        """Gives each its time, and the caller's workspace unless it has a folder of its own. Returns their names."""
        latest = max((session.created_at or 0 for session in self.sessions.values()), default=0)
        names = []
        for number, session in enumerate(sessions):
            created_at = max(latest + 60_000, FIRST_CREATED_AT) + number * 60_000
            is_here = self._has_caller and session.cwd == Session.cwd
            cwd = str(self._rig.harness.home.workspace) if is_here else session.cwd
            self.sessions[session.name] = replace(session, created_at=session.created_at or created_at, cwd=cwd)
            names.append(session.name)
        return names

    def _write(self, sessions: Iterable[Session]) -> None:
        names = self._declare(sessions)
        automatic = self._rig.dialect.stores_live_sessions
        for start in range(0, len(names), BATCH):
            batch = [self.sessions[name] for name in names[start : start + BATCH]]
            by_hand = [session.name for session in batch if session.stored and not (session.live and automatic)]
            self._store({name: self.log(name).events for name in by_hand})
            self._go_live([session.name for session in batch if session.live])

    def _described(self, name: str, events: list[Json]) -> Json:
        is_fork = Marker("forked") in self.sessions[name].entries
        return {"header": self.header(name), "events": events} | (
            {"inherited": self.log(name).inherited} if is_fork else {}
        )

    def _store(self, events_by_name: dict[str, list[Json]]) -> None:
        if logs := [self._described(name, events) for name, events in events_by_name.items() if events]:
            self._rig.probe.store(logs)
            self._stored_entries |= {name: self.sessions[name].entries for name in events_by_name}

    def _go_live(self, names: list[str]) -> None:
        logs = []
        for name in names:
            session = self.sessions[name]
            # A log that was live before holds times that only the harness knows.
            known = self._stored(name) if Marker("resumed") in session.entries else []
            self.sessions[name] = replace(
                session.then(Marker("resumed")), stored=session.stored or self._rig.dialect.stores_live_sessions
            )
            logs.append(self._described(name, known + self.log(name).events[len(known) :]))
        if logs:
            for name, added in zip(names, self._rig.probe.go_live(logs), strict=True):
                self._adopt(name, added)

    def _catch_up(self, name: str) -> None:
        if self.sessions[name].live:
            self._adopt(name, self._rig.probe.live_events(self.id_of(name), after=len(self.log(name).events)))

    def _adopt(self, name: str, events: list[Json]) -> None:
        """Takes in what other plugins have added to a live session, which shifts the seq of all that follows."""
        if events:
            self.sessions[name] = self.sessions[name].then(*(Foreign(json.dumps(event)) for event in events))

    def _stored(self, name: str) -> list[Json]:
        return list(self._rig.probe.stored_events(self.id_of(name)))
