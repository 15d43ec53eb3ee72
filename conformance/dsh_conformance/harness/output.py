"""A stream of the harness, drained so that it never blocks and kept only in part."""

import threading
from collections.abc import Iterable

# It ends a line, since a container engine passes output on by lines.
MARK = "<dsh-conform mark>\n"
KEPT_BYTES = 16_384


class Output:
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._head = self._tail = self._pending = b""
        self._marks = 0
        self._ended = False
        self._changed = threading.Condition()
        threading.Thread(target=self._drain, args=(chunks,), daemon=True).start()

    def _drain(self, chunks: Iterable[bytes]) -> None:
        mark = MARK.encode()
        try:
            for chunk in chunks:
                *before_marks, rest = (self._pending + chunk).split(mark)
                with self._changed:
                    self._marks += len(before_marks)
                    # A mark may arrive in two chunks.
                    self._pending = rest[-len(mark) :]
                    self._keep(b"".join(before_marks) + rest[: -len(mark)])
                    self._changed.notify_all()
        except OSError:
            pass  # The stream was closed under us, which ends it too.
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _keep(self, data: bytes) -> None:
        room = KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-KEPT_BYTES:]

    def wait(self, timeout: float, marks: float = float("inf")) -> None:
        """Waits for the end of the stream, or until it has carried that many marks."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or self._marks >= marks, timeout)

    @property
    def text(self) -> str:
        """The beginning and the end of what was written."""
        with self._changed:
            return (self._head + self._tail + self._pending).decode(errors="replace")
