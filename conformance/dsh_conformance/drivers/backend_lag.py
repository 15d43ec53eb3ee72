"""Tells whether a backend that indexes in the background has caught up with the sessions."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any

from dsh_conformance.contract import oracle
from dsh_conformance.contract.filters import between, one_of
from dsh_fixtures.corpus import Session
from dsh_fixtures.values import Json

# Gives the items on all pages of a search, or None for an error.
Search = Callable[[str, Json], list[Any] | None]


def landmark(session: Session) -> tuple[str, int] | None:
    """A word that every index must find in the session's last text, and that event's seq."""
    for document in reversed(oracle.documents_of(session)):
        for word in document.text[-200:].split()[::-1]:
            if word.isascii() and word.isalnum() and oracle.is_whole_phrase(word, document.text):
                return word, document.seq
    return None


class Lag:
    """Each search method is asked about itself only: a call of the other might make it catch up."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._visible: dict[str, Session] = {}
        self._known: dict[str, Session] = {}  # Also those that are gone.
        self._behind: dict[str, set[str]] = {"searchSessions": set(), "searchEvents": set()}

    def note(self, sessions: Iterable[Session], is_restarted: bool = False) -> None:
        """The sessions as they are now."""
        before, self._visible = self._visible, {session.name: session for session in sessions}
        self._known |= self._visible
        for names in self._behind.values():
            names |= {name for name in self._known if is_restarted or before.get(name) != self._visible.get(name)}

    def behind(self, method: str, only: Collection[object] | None = None) -> int:
        """The number of sessions whose last change the method does not show yet."""
        pending = self._behind[method]
        names = {name for name in pending if only is None or name in only}
        shown = self._in_sessions(names) if method == "searchSessions" else set(filter(self._is_in_events, names))
        pending -= shown
        return len(names - shown)

    def _in_sessions(self, names: set[str]) -> set[str]:
        groups: dict[tuple[str, int] | None, list[str]] = defaultdict(list)
        for name in sorted(names):
            groups[landmark(self._known[name])].append(name)
        shown = set(groups.pop(None, []))
        for mark, members in groups.items():
            assert mark
            word, seq = mark
            request = {"sessionFilters": [one_of("id", *members)], "eventFilters": [between("seq", seq, None)]}
            if isinstance(hits := self._search("searchSessions", {"query": word, **request}), list):
                flags = {hit.header.id: (hit.live, hit.persisted) for hit in hits}
                shown |= {name for name in members if flags.get(name) == self._flags(name)}
        return shown

    def _is_in_events(self, name: str) -> bool:
        word, seq = landmark(self._known[name]) or ("anything", None)
        request = {"sessionId": name, "query": word, "filters": [between("seq", seq or 0, None)]}
        hits = self._search("searchEvents", request)
        if name not in self._visible:
            return hits is None
        return hits is not None and (seq is None or bool(hits))

    def _flags(self, name: str) -> tuple[bool, bool] | None:
        session = self._visible.get(name)
        return (session.live, session.stored) if session else None
