"""Calls sessionQuery itself."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dsh_conformance.contract.expect import NotApplicable, Violation, expect, report, show
from dsh_conformance.contract.shapes import EventHit, EventPage, SessionHit, SessionPage, parse, published
from dsh_conformance.drivers.backend_lag import Lag
from dsh_conformance.drivers.driver import Driver
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.waiting import poll, tried
from dsh_conformance.harness.dialect import SEARCHES
from dsh_conformance.harness.probe import Pending
from dsh_conformance.harness.replies import CallReply, ServiceCall
from dsh_fixtures.corpus import Session
from dsh_fixtures.values import Json

SIGNAL = {"$signal": True}
EXEC = {"signal": SIGNAL}
CODE_PREFIX = "SESSION_QUERY_"
MOST_PAGES = 200


@dataclass(frozen=True)
class Outcome:
    """What a method gave. In `value`, sessions go by their names."""

    value: Any
    error: Json | None
    calls: list[ServiceCall]
    seconds: float

    @property
    def result(self) -> Any:
        if self.error is not None:
            raise Violation("the answer", "a result", f"the error {show(self.error)}")
        return self.value

    @property
    def essence(self) -> Any:
        """The result, for comparing with another."""
        return published(self.result)

    def expect_refusal(self, *codes: str) -> None:
        """A rejection with one of these codes, or with any if none is named."""
        wanted = [CODE_PREFIX + code for code in codes]
        if self.error is None or (wanted and self.error.get("code") not in wanted):
            actual = f"the result {show(self.value)}" if self.error is None else f"the error {show(self.error)}"
            report(Violation("the answer", f"the error {' or '.join(wanted)}" if wanted else "a rejection", actual))


class Query(Driver):
    """The sessionQuery service, whoever provides it. Arguments may give sessions by name."""

    slowness = 1  # How many time-outs a call may take.

    def call(self, method: str, *arguments: object, aborted: bool = False, scribble: str | None = None) -> Outcome:
        outcome = self.finish(method, self.start(method, *arguments, aborted=aborted, scribble=scribble))
        self.rig.calls.note_use(outcome.calls)
        return outcome

    def start(
        self, method: str, *arguments: object, aborted: bool = False, scribble: str | None = None
    ) -> Pending[CallReply]:
        probe, sent = self.rig.probe, self._with_ids(list(arguments))
        listed = ", ".join(map(show, arguments)).replace(show(SIGNAL), "abortedSignal" if aborted else "signal")
        afterwards = f", whose {scribble} the caller then overwrites" if scribble else ""
        label = f"sessionQuery.{method}({listed}){afterwards}"
        pending = self.rig.calls.start(method, lambda: probe.start_query(method, sent, label, aborted, scribble))
        return replace(pending, ticket=replace(pending.ticket, timeout=pending.ticket.timeout * self.slowness))

    def finish(self, method: str, pending: Pending[CallReply]) -> Outcome:
        reply = self.rig.calls.finish(method, self.rig.probe, pending)
        if reply.unsendable:
            raise Violation("the answer", "plain data", f"a value that JSON cannot hold ({reply.unsendable})")
        error = reply.error.model_dump(exclude={"stack"}, exclude_none=True) if reply.error else None
        outcome = Outcome(self.world.named(reply.value), error, reply.calls, reply.seconds)
        self.rig.transcript.answer = show(outcome.error or outcome.value)
        return outcome

    def get(self, method: str, *arguments: object) -> Any:
        return self.call(method, *arguments).result

    def session_page(self, query: str, **request: object) -> SessionPage:
        return parse(SessionPage, self.get("searchSessions", {"query": query, **request}))

    def event_page(self, name: str, query: str, **request: object) -> EventPage:
        return parse(EventPage, self.get("searchEvents", {"sessionId": name, "query": query, **request}))

    def session_hits(self, query: str, **request: object) -> list[SessionHit]:
        """The hits of all pages."""
        return self._all_pages(lambda **cursor: self.session_page(query, **request | cursor))

    def event_hits(self, name: str, query: str, **request: object) -> list[EventHit]:
        return self._all_pages(lambda **cursor: self.event_page(name, query, **request | cursor))

    def find(self, query: str, **request: object) -> list[str]:
        return [hit.header.id for hit in self.session_hits(query, **request)]

    def find_seqs(self, name: str, query: str, **request: object) -> list[int]:
        return [hit.seq for hit in self.event_hits(name, query, **request)]

    def exercise(self, names: Sequence[str], word: str) -> None:
        """Hits, misses and errors of the main methods. The answers are for other checks to judge."""
        for query in (word, "absent", " "):
            self.call("searchSessions", {"query": query})
        self.call("listSessions")
        for name in (*names, "unknown"):
            self.call("searchEvents", {"sessionId": name, "query": word})
            self.call("readSession", name)

    def _all_pages(self, page_at: Any) -> list[Any]:
        items: list[Any] = []
        cursor: Json = {}
        for _ in range(MOST_PAGES):
            page = page_at(**cursor)
            items += page.items
            if page.next_cursor is None:
                return items
            cursor = {"cursor": page.next_cursor}
        raise Violation("the pages", "a last one, with no `nextCursor`", f"more than {MOST_PAGES}")

    def _with_ids(self, value: Any, holds_names: bool = True) -> Any:
        if isinstance(value, list):
            return [self._with_ids(item, holds_names) for item in value]
        if isinstance(value, dict):
            keys = ("values",) if value.get("kind") in ("id", "parent") else ("sessionId",)
            return {key: self._with_ids(item, key in keys) for key, item in value.items()}
        return self.world.known_id(value) if holds_names else value


class Backend(Query):
    """A subject that is sessionQuery. Each corpus meets it newly started, on an index of its own."""

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._row = rig.rows.provider_of("sessionQuery")
        self._index_key = "path" if rig.subject.is_stock else rig.subject.config.index_key
        self._has_index_path = self._index_key in rig.rows.config_at_boot(self._row)
        self.index_folder = rig.harness.home.indexes / "check"
        self._index = self.index_folder / "index"
        self._lag = Lag(self._search_aside)
        self._seen_aside: list[ServiceCall] = []

    @property
    def index_path(self) -> Path:
        if not self._has_index_path:
            raise NotApplicable(f"the backend's config has no {self._index_key!r} (index_key in dsh-conform.toml)")
        return self._index

    def given(self, *sessions: Session) -> None:
        self.prepare(*sessions)
        self.start_up()

    def prepare(self, *sessions: Session) -> None:
        """Like `given`, but leaves the backend stopped."""
        self.rig.rows.stop(self._row)
        self.rig.probe.remove(self.index_folder)
        self.world.clear()
        self.world.seed(sessions)
        self._lag = Lag(self._search_aside)
        self.rig.probe.take_calls()

    def stop(self) -> None:
        self.rig.transcript.note("stop the backend")
        self.rig.rows.stop(self._row)

    def try_start(self) -> list[str]:
        """Returns the errors that kept it from starting."""
        errors = self.rig.rows.restart(self._row, **{self._index_key: str(self._index)} if self._has_index_path else {})
        self._lag.note(self.world.visible, is_restarted=True)
        self.settle()
        return errors

    def start_up(self) -> None:
        expect(self.try_start(), "errors of the backend's start").is_empty()

    def restart(self) -> None:
        self.rig.transcript.note("restart the backend on the same index")
        self.start_up()

    def settle(self) -> None:
        self._lag.note(self.world.visible)
        self.deadline.allow(self.rig.subject.config.settle_seconds)

    def start(
        self, method: str, *arguments: object, aborted: bool = False, scribble: str | None = None
    ) -> Pending[CallReply]:
        """A search is made once the last change shows. Too early, it would miss what it must not find, and pass."""
        # A store that fails or waits keeps the change from showing.
        request = next(iter(arguments), None)
        if method in SEARCHES and isinstance(request, dict) and not self.rig.transcript.has_fault:
            self.catch_up(method, [request.get("sessionId")] if method == "searchEvents" else None)
        return super().start(method, *arguments, aborted=aborted, scribble=scribble)

    def catch_up(self, method: str = "searchSessions", only: Collection[object] | None = None) -> list[ServiceCall]:
        """Waits until the method shows each change, or the time is up. Gives the calls to the store meanwhile."""
        self._seen_aside, behind = [], math.inf
        while behind and self.has_index and self.deadline.time_left:
            before = behind
            poll(lambda: self._lag.behind(method, only) < before, self.deadline.time_left)  # noqa: B023
            if 0 < (behind := self._lag.behind(method, only)) < before < math.inf:
                self.settle()  # Of many changes at once, each has its own time.
        return self._seen_aside

    def eventually[T](self, attempt: Callable[[], T]) -> T:
        def is_behind() -> bool:
            return bool(self._lag.behind("searchSessions") or self._lag.behind("searchEvents"))

        return self.deadline.eventually(attempt, is_behind)

    def _search_aside(self, method: str, request: Json) -> list[Any] | None:
        plain = Query(self.rig)
        plain.world, plain.slowness = self.world, self.slowness
        shape = SessionPage if method == "searchSessions" else EventPage

        def page_at(**cursor: object) -> Any:
            self._seen_aside += self.rig.probe.take_calls()
            outcome = plain.call(method, request | cursor)
            self._seen_aside += outcome.calls
            return parse(shape, outcome.result)

        with self.deadline.aside():
            found = tried(lambda: self._all_pages(page_at))
        return found[0] if found else None
