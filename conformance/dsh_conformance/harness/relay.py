"""Stands between a subject and its server, so that a check can take the server away, whoever runs it."""

import contextlib
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from dsh_conformance.harness.channel import listen

Address = tuple[str, int]


class Relay:
    def __init__(self, upstream: Address, unix_path: Path | None) -> None:
        self._upstream = upstream
        self._listener = listen(unix_path)
        self._connections: list[socket.socket] = []
        self._lock = threading.RLock()
        self.is_cut = False
        self.cuts = 0
        self.sent = 0  # Bytes, to the server.
        self._byte_limit: tuple[int, Callable[[], None]] | None = None
        self._replies_left: int | None = None
        self.port: int = free_port() if unix_path else self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        with self._lock:
            self.is_cut, self._byte_limit, self._replies_left = True, None, None
            self.cuts += 1
            while self._connections:
                drop(self._connections.pop())

    def cut_after_bytes(self, count: int, first: Callable[[], None]) -> None:
        """Once the server has got `count` more bytes, calls `first` and cuts."""
        self._byte_limit = (self.sent + count, first)

    def cut_after_replies(self, count: int) -> None:
        """The next reply after those is lost, though the server has done what it was asked."""
        self._replies_left = count

    def restore(self) -> None:
        with self._lock:
            self.is_cut, self._byte_limit, self._replies_left = False, None, None

    def close(self) -> None:
        self.cut()
        drop(self._listener)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                with self._lock:
                    try:
                        if self.is_cut:
                            raise ConnectionRefusedError
                        far = socket.create_connection(self._upstream)
                    except OSError:
                        near.close()
                        continue
                    for end in (near, far):
                        if end.family in (socket.AF_INET, socket.AF_INET6):
                            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._connections += [near, far]
                for route in ((near, far, self._pass_request), (far, near, self._pass_reply)):
                    threading.Thread(target=pump, args=route, daemon=True).start()

    def _pass_request(self, sink: socket.socket, chunk: bytes) -> None:
        limit = self._byte_limit
        part = chunk[: max(0, limit[0] - self.sent)] if limit else chunk
        self.sent += len(part)
        sink.sendall(part)
        if limit and part != chunk:
            with self._lock:
                if self._byte_limit is limit:
                    limit[1]()
                    self.cut()

    def _pass_reply(self, sink: socket.socket, chunk: bytes) -> None:
        with self._lock:
            if self._replies_left == 0:
                self.cut()
            elif self._replies_left:
                self._replies_left -= 1
        sink.sendall(chunk)


def pump(source: socket.socket, sink: socket.socket, pass_on: Callable[[socket.socket, bytes], None]) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(65536):
            pass_on(sink, chunk)
    drop(sink)


def drop(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()


def free_port() -> int:
    with listen() as listener:
        return int(listener.getsockname()[1])
