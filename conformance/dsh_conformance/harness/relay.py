"""Stands between a subject and its server, so that a check can take the server away, whoever runs it."""

import contextlib
import socket
import threading
from pathlib import Path

from dsh_conformance.harness.channel import listen

Address = tuple[str, int]


class Relay:
    def __init__(self, upstream: Address, unix_path: Path | None) -> None:
        self._upstream = upstream
        self._listener = listen(unix_path)
        self._connections: list[socket.socket] = []
        self._is_cut = False
        self.port: int = free_port() if unix_path else self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    if self._is_cut:
                        raise ConnectionRefusedError
                    far = socket.create_connection(self._upstream)
                except OSError:
                    near.close()
                    continue
                self._connections += [near, far]
                for source, sink in ((near, far), (far, near)):
                    if sink.family in (socket.AF_INET, socket.AF_INET6):
                        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=pump, args=(source, sink), daemon=True).start()

    def cut(self) -> None:
        self._is_cut = True
        while self._connections:
            drop(self._connections.pop())

    def close(self) -> None:
        self.cut()
        drop(self._listener)


def pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(65536):
            sink.sendall(chunk)
    drop(sink)


def drop(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()


def free_port() -> int:
    with listen() as listener:
        return int(listener.getsockname()[1])
