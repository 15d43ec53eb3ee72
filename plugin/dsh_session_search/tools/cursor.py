"""Where the next page starts.

The index's own cursors go stale at any write, and every tool call writes to its caller's session. This one holds a
creation time, which never changes, and marks for the sessions from that time on that pages have already covered.
"""

import struct
from base64 import urlsafe_b64decode, urlsafe_b64encode
from binascii import crc32
from typing import Self

from .steps import Json, ToolError

HEAD = struct.Struct("<??q")
NO_EDGE = 2**62


def mark(value: object) -> bytes:
    return crc32(ascii(value).encode()).to_bytes(4)


class Cursor:
    def __init__(self, request: object, rising: bool) -> None:
        self._request = request
        self._rising = rising
        self._covered: set[bytes] = set()
        self.edge = -NO_EDGE if rising else NO_EDGE  # A creation time, or a seq within one session.
        self.is_first = True
        self.scans = False  # The index has no more to say.
        self.found = False  # Some page has had a hit outside the caller's turn.

    @classmethod
    def of(cls, arguments: Json, request: object, rising: bool = False) -> Self:
        """`request` is all that must be the same on each page."""
        cursor = cls(request, rising)
        if text := arguments.get("cursor", "").strip():
            cursor._decode(text)
        return cursor

    def _decode(self, text: str) -> None:
        try:
            data = urlsafe_b64decode(text + "==")
        except ValueError:
            data = b""
        check, body = data[:4], data[4:]
        if check != mark((self._request, body)):
            raise ToolError("cursor is not a nextCursor of this request. Repeat the call that gave it, or leave it out")
        self.is_first = False
        self.scans, self.found, self.edge = HEAD.unpack_from(body)
        self._covered = {body[start : start + 4] for start in range(HEAD.size, len(body), 4)}

    def encoded(self) -> str:
        body = HEAD.pack(self.scans, self.found, self.edge) + b"".join(sorted(self._covered))
        return urlsafe_b64encode(mark((self._request, body)) + body).decode().rstrip("=")

    def ahead(self, sessions: list[Json]) -> list[Json]:
        """Those that no page has covered."""
        return [session for session in self.since_edge(sessions) if not self.covers(session["id"])]

    def since_edge(self, sessions: list[Json]) -> list[Json]:
        """Those ahead, and those among them that were given out of their order."""
        return [
            session
            for session in sessions
            if self._distance(session) > 0 or (self._distance(session) == 0 and not self.covers(session["id"]))
        ]

    def covers(self, session_id: str) -> bool:
        return bool(self._covered) and mark(session_id) in self._covered

    def cover(self, hits: list[Json]) -> None:
        self._covered.update(mark(hit["sessionId"]) for hit in hits)

    def advance(self, sessions: list[Json], done: list[Json]) -> None:
        """Moves past `done`, the first of `sessions` that lay ahead, and drops the marks that fall behind."""
        if done:
            self.edge = done[-1]["createdAt"]
            self._covered.update(mark(session["id"]) for session in done if session["createdAt"] == self.edge)
            self._covered &= {mark(session["id"]) for session in sessions if self._distance(session) >= 0}

    def restart_as_scan(self) -> None:
        """The index has passed over sessions that a scan may find."""
        self._covered.clear()
        self.scans, self.edge = True, NO_EDGE

    def _distance(self, session: Json) -> int:
        return int(session["createdAt"] - self.edge) * (1 if self._rising else -1)
