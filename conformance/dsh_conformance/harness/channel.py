"""JSON lines to and from the probe, on a socket that the subject's output cannot reach."""

import json
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

from dsh_fixtures.values import Json

LARGEST_REPLY = 32 * 2**20
POLL_SECONDS = 0.1


class ChannelClosed(Exception):
    """The probe is gone, or has said something that cannot be taken."""


def listen(unix_path: Path | None = None) -> socket.socket:
    """On loopback, or on a file where a container with no network must reach it."""
    if unix_path:
        return socket.create_server(str(unix_path), family=socket.AF_UNIX)
    return socket.create_server(("127.0.0.1", 0))


class Channel:
    """Every wait calls `watchdog` a few times a second, which raises when it should end."""

    def __init__(self, unix_path: Path | None) -> None:
        self._listener = listen(unix_path)
        self._listener.settimeout(POLL_SECONDS)
        place = self._listener.getsockname()
        self.address: Json = {"path": place} if unix_path else {"host": place[0], "port": place[1]}
        self.token = secrets.token_hex(16)
        self._socket: socket.socket | None = None
        self._buffer = bytearray()
        self._replies: dict[int, Json] = {}
        self._tickets = 0
        self._unsent = b""
        self.is_corked = False  # Requests wait for the next `receive`, and then go out in one write.

    def accept(self, watchdog: Callable[[], None]) -> None:
        while True:
            self.hang_up()
            self._socket = patiently(lambda: self._listener.accept()[0], watchdog)
            self._socket.settimeout(POLL_SECONDS)
            if self._socket.family == socket.AF_INET:
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                if self.receive(0, watchdog).get("value") == self.token:
                    return
            except ChannelClosed:
                continue  # Anything on this machine can connect to a loopback port.

    def send(self, operation: str, arguments: Json, watchdog: Callable[[], None]) -> int:
        self._tickets += 1
        # ASCII only: Node's readline would split a line at a raw U+2028.
        self._unsent += f"{json.dumps({'id': self._tickets, 'operation': operation, 'args': arguments})}\n".encode()
        if not self.is_corked:
            self._flush(watchdog)
        return self._tickets

    def _flush(self, watchdog: Callable[[], None]) -> None:
        connection, unsent, self._unsent = self._connection(), memoryview(self._unsent), b""
        while unsent:
            unsent = unsent[patiently(lambda: connection.send(unsent), watchdog) :]  # noqa: B023

    def receive(self, ticket: int, watchdog: Callable[[], None]) -> Json:
        self._flush(watchdog)
        connection = self._connection()
        while ticket not in self._replies:
            chunk = patiently(lambda: connection.recv(2**20), watchdog)
            if not chunk:
                raise ChannelClosed
            self._buffer += chunk
            if len(self._buffer) > LARGEST_REPLY:
                raise ChannelClosed(f"answered with more than {LARGEST_REPLY // 2**20} MiB")
            if b"\n" in chunk:
                *lines, self._buffer = self._buffer.split(b"\n")
                try:
                    self._replies |= {reply["id"]: reply for reply in map(json.loads, lines)}
                except (ValueError, LookupError, TypeError, RecursionError) as error:
                    raise ChannelClosed(f"answered with data that cannot be read ({type(error).__name__})") from error
        return self._replies.pop(ticket)

    def has_reply(self, ticket: int) -> bool:
        return ticket in self._replies

    def _connection(self) -> socket.socket:
        if self._socket is None:
            raise ChannelClosed
        return self._socket

    def hang_up(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._buffer, self._replies, self._unsent = None, bytearray(), {}, b""

    def close(self) -> None:
        self.hang_up()
        self._listener.close()


def patiently[T](attempt: Callable[[], T], watchdog: Callable[[], None]) -> T:
    while True:
        try:
            return attempt()
        except TimeoutError:
            watchdog()
        except ConnectionError as error:
            raise ChannelClosed from error
