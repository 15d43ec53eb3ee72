"""Asks any search tool through its surface, and tells from the answer which sessions it found."""

import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from dsh_conformance.contract import signs
from dsh_conformance.contract.expect import Violation, expect, show
from dsh_conformance.contract.shapes import SearchResult
from dsh_conformance.contract.signs import Sign
from dsh_conformance.contract.surface import USUAL_LIMIT, Surface
from dsh_conformance.drivers.rig import Rig
from dsh_conformance.drivers.tools import Answer, Tools
from dsh_conformance.drivers.waiting import poll
from dsh_conformance.errors import UsageError
from dsh_fixtures.corpus import CALLER, Compacted, Entry, Replied, Said, Session, Titled, live, stored
from dsh_fixtures.values import Json

# Each session of a check gets a title, but the one of this name.
UNTITLED = "untitled"
# A tool whose output is a string can report an error in no other way than in words.
ERROR_IN_WORDS = re.compile(
    r"\A[\w .:-]{0,40}\b(error|failed|exception)\s*:|\b(Type|Reference|Range|Syntax)Error\b|is not a function"
    r"|Cannot read propert|\A.{0,20}(失败|出错|错误)[:：]",
    re.I,
)


@dataclass(frozen=True)
class Hits:
    """The sessions that an answer shows, in its order. The caller's own is not among them."""

    ids: list[str]
    signs: list[Sign]
    answer: Answer

    @property
    def has_strangers(self) -> bool:
        """Whether it shows sessions that are no longer in the store."""
        return any(sign.name is None for sign in self.signs)


class SearchTool(Tools):
    """Checks that are written with this hold for every surface. Their sessions lie in the caller's workspace."""

    def __init__(self, rig: Rig, surface: Surface) -> None:
        super().__init__(rig)
        self.surface = surface
        self.marks_sessions = not surface.is_parsed  # A parsed answer has ids, and its checks need the text as given.
        self._planted: dict[str, str] = {}  # Their ids by name, also once they are deleted.

    @property
    def sessions(self) -> list[Session]:
        """What there is to find."""
        return self.world.visible

    def given(self, *sessions: Session) -> None:
        self.world.clear()
        self._planted = {}
        if self.surface.matching == "ranked" and len(sessions) < USUAL_LIMIT:
            # Such a search may return every session. Coming first must not be a matter of age.
            sessions = (stored("(earlier)", says="supper"), *sessions, stored("(later)", says="breakfast"))
        self.world.seed([self._signed(session) for session in sessions])
        self.catch_up()

    def add(self, *sessions: Session) -> None:
        """As another process would. A tool that reads the store only as it starts is started anew."""
        self.plant(*sessions)
        self.catch_up()

    def plant(self, *sessions: Session) -> None:
        """Like `add`, but the tool has to notice by itself, and these are sessions of their own in any scope."""
        self.world.add(*map(self._signed, sessions))

    def append(self, name: str, *entries: Entry) -> None:
        self.world.append(name, *self._marked(name, entries))

    def go_on_with(self, name: str, *entries: Entry) -> None:
        """As a user does: the session is opened in this process, made if need be, added to and closed."""
        if name in self.world.sessions:
            self.world.resume(name)
        else:
            self.plant(live(name))
        self.append(name, *entries)
        self.world.close(name)

    def catch_up(self) -> None:
        if self.surface.renewal == "restart":
            self.restart()
        elif self.surface.renewal == "reload":
            self.reload()
        self.settle()

    def reload(self) -> None:
        self.rig.rows.reconfigure()
        self.deadline.allow(self.rig.patience)

    def restart(self) -> None:
        self.world.restart()
        self.deadline.allow(self.rig.patience)  # An index of its own may take a moment to load.

    def settle(self) -> None:
        self.deadline.allow(self.rig.subject.config.settle_seconds)

    def restart_service(self, **changes: object) -> None:
        super().restart_service(**changes)
        self.deadline.allow(0 if self.surface.is_parsed else self.rig.patience)

    def call_from(self, folder: str, described: str) -> None:
        self.rig.transcript.note(f"call from a session in {described}")
        self.world.seat(live(CALLER, says="Go on.", cwd=folder))

    def request(self, query: str, limit: int | None = None) -> Json:
        return self.surface.request(query, limit or self.surface.usual_limit)

    def ask(self, query: str, limit: int | None = None, **arguments: object) -> Answer:
        return self.call(self.surface.tool, **self.request(query, limit) | arguments)

    def search(self, query: str, limit: int | None = None, **arguments: object) -> Hits:
        """An error is neither a hit nor a miss, and fails."""
        return self.hits_in(self.ask(query, limit, **arguments))

    def error_in(self, answer: Answer) -> str | None:
        is_in_words = not self.surface.is_parsed and ERROR_IN_WORDS.search(answer.text)
        return answer.error or (answer.text if is_in_words and not self.signs_in(answer.text) else None)

    def expect_no_error(self, answer: Answer) -> None:
        if error := self.error_in(answer):
            self.note_error(error)
            raise Violation("the answer", "a result", f"the error {show(error)}")

    def hits_in(self, answer: Answer) -> Hits:
        self.expect_no_error(answer)
        shown = self.signs_in(answer.text)
        return Hits(answer.parsed(SearchResult).ids if self.surface.is_parsed else names_of(shown), shown, answer)

    def signs_in(self, text: str) -> list[Sign]:
        if self.surface.miss_line:
            text = text.partition(self.surface.miss_line)[0]
        found = signs.signs_in(text, self._planted | {CALLER: self.world.id_of(CALLER)})
        return [sign for sign in found if sign.name != CALLER]

    def expect_found(self, query: str, *names: str, maybe: Collection[str] = (), by: str = "") -> Hits:
        by = by or f"for {show(query)}"
        return self.eventually(lambda: self.expect_hits(self._true_hits(query, names), names, maybe, by))

    def _true_hits(self, query: str, wanted: Collection[str]) -> Hits:
        """An id with no text beside it may stand in a note on what could not be read. Then a miss shows it too."""
        hits = self.search(query)
        with_text = {sign.name for sign in hits.signs if sign.kind != "id"}
        bare = [name for name in hits.ids if name in wanted and name not in with_text]
        if not (bare and self.marks_sessions) or self.surface.is_parsed or self.surface.matching == "ranked":
            return hits
        noted = set(bare) & set(names_of(self.signs_in(self.ask("durian").text)))
        if not noted:
            return hits
        again = self.search(query)  # It is the call to show.
        return replace(again, ids=[name for name in again.ids if name not in noted])

    def expect_hits(self, hits: Hits, names: Sequence[str], maybe: Collection[str] = (), by: str = "") -> Hits:
        """These sessions, and no others but `maybe`. A ranked search may go on after them."""
        found = expect(hits.ids, f"the sessions found {by}")
        if self.surface.matching == "ranked":
            leading = [name for name in hits.ids if name in names or name not in maybe][: len(names)]
            found.satisfies(set(leading) == set(names), f"{show(sorted(names))} to come first")
        else:
            found.lies_within(names, {*names, *maybe})
        return hits

    def eventually[T](self, attempt: Callable[[], T]) -> T:
        """Repeats an attempt that fails for as long as the last change may take to show."""
        return self.deadline.eventually(attempt)

    def await_change(self, has_arrived: Callable[[], object]) -> None:
        """For calls that cannot be repeated. Sessions reach an index in any order, so one says nothing of another.

        Whether the change ever arrives is for the check to judge.
        """
        if self.time_left:
            poll(has_arrived, self.time_left)

    def await_all(self) -> None:
        """Before a check that something does not show, which would pass on a session that has yet to arrive."""
        time.sleep(self.lag_left)

    def await_hits(self, query: str, *names: str) -> None:
        self.await_change(lambda: set(names) <= set(self.search(query).ids[: len(names)]))

    def await_page(self, query: str, limit: int) -> None:
        self.await_change(lambda: len(self.search(query, limit).ids) >= limit)

    @property
    def time_left(self) -> float:
        """How much longer the last change may take to show."""
        return self.deadline.time_left

    @property
    def lag_left(self) -> float:
        """Of `time_left`, what the subject has asked for. The rest is the gate's allowance after a restart."""
        return min(self.time_left, self.rig.subject.config.settle_seconds)

    def printed_id(self, hits: Hits, name: str) -> str | None:
        """The longest form in which the answer shows a session's id."""
        return max(
            (sign.printed for sign in hits.signs if (sign.name, sign.kind) == (name, "id")), key=len, default=None
        )

    def read(self, name: str, **arguments: object) -> Answer:
        """Opens a session, given by its name or by an id."""
        if self.surface.reader is None:
            raise UsageError("the config names no [read_tool]")
        return self.call(self.surface.reader.tool, **self.surface.reader.request(name) | arguments)

    @property
    def id_arguments(self) -> set[str]:
        return super().id_arguments | ({self.surface.reader.id_argument} if self.surface.reader else set())

    def exercise(self, names: Sequence[str], word: str) -> None:
        """Hits, misses and errors of every tool. The answers are for other checks to judge."""
        for query in (word, "absent", " "):
            self.ask(query)
        if self.surface.lister:
            self.call(self.surface.lister)
        for name in (*names, "unknown") if self.surface.reader else ():
            self.read(name)

    def _marked(self, name: str, entries: Sequence[Entry]) -> list[Entry]:
        self._planted[name] = self.world.id_of(name)
        word = signs.made_up_word(self._planted[name], "text") if self.marks_sessions else ""
        return [signs.marked(entry, word) for entry in entries]

    def _signed(self, session: Session) -> Session:
        entries = self._marked(session.name, session.entries)
        if self.marks_sessions and session.title is None and session.name != UNTITLED:
            entries.append(Titled(signs.made_up_word(self._planted[session.name], "title")))
        return replace(session, entries=tuple(entries))


class OwnSessionTool(SearchTool):
    """A tool that searches its caller's session. Each session of a check becomes a passage of that one."""

    # So that the events which a tool shows around a hit are of no other passage.
    PADDING = (Said("Go on."), Replied("Going on.")) * 4
    # Such a tool may leave out what the model still has before it, and the step that calls it.
    ENDING = (Compacted("The work so far."), Said("Go on."))

    def __init__(self, rig: Rig, surface: Surface) -> None:
        super().__init__(rig, surface)
        self._passages: dict[str, Session] = {}

    @property
    def sessions(self) -> list[Session]:
        return list(self._passages.values())

    def given(self, *sessions: Session) -> None:
        self.world.clear()
        self._planted, self._passages = {}, {}
        self.rig.transcript.corpus = sessions
        self.rig.transcript.note("each of these is a passage of the caller's own session, since compacted")
        self.world.seat(live(CALLER, *self._as_passages(sessions)))
        self.settle()

    def add(self, *sessions: Session) -> None:
        self.world.append(CALLER, *self._as_passages(sessions))

    def append(self, name: str, *entries: Entry) -> None:
        self.add(live(name, *entries))

    def go_on_with(self, name: str, *entries: Entry) -> None:
        self.append(name, *entries)

    def restart(self) -> None:
        super().restart()
        self.world.seat(live(CALLER, *self._joined(self.sessions)))

    def _as_passages(self, sessions: Sequence[Session]) -> list[Entry]:
        added = [replace(each, entries=tuple(self._marked(each.name, each.entries))) for each in sessions]
        for passage in added:
            earlier = self._passages.get(passage.name, Session(passage.name, (), live=False, stored=True))
            self._passages[passage.name] = earlier.then(*passage.entries)
        return self._joined(added)

    def _joined(self, passages: Sequence[Session]) -> list[Entry]:
        return [*(entry for each in passages for entry in (*self.PADDING, *each.entries)), *self.PADDING, *self.ENDING]


def names_of(shown: Sequence[Sign]) -> list[str]:
    return list(dict.fromkeys(sign.name for sign in shown if sign.name))


def search_tool(rig: Rig, surface: Surface) -> SearchTool:
    return (OwnSessionTool if surface.scope == "session" else SearchTool)(rig, surface)
