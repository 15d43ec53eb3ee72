"""The dsh process, on this machine."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Protocol

import psutil

from dsh_conformance.environment import host_programs
from dsh_conformance.errors import NoVerdict
from dsh_conformance.harness.output import Output
from dsh_conformance.harness.profile import PROFILE, Home
from dsh_conformance.scratch import OWNER, end_processes, if_reachable, owned_by


class Process(Protocol):
    pid: int
    stdout: Output
    stderr: Output

    def exit_code(self) -> int | None: ...

    def kill(self) -> None: ...


class LocalProcess:
    def __init__(self, command: list[str], environment: dict[str, str], home: Home) -> None:
        self._owner = Path(environment[OWNER])
        try:
            self._handle = subprocess.Popen(
                command,
                bufsize=0,
                cwd=home.workspace,
                env=host_programs() | environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise NoVerdict(f"cannot start {command[0]}: {error.strerror}") from error
        self.pid = self._handle.pid
        self.stdout, self.stderr = drained(self._handle.stdout), drained(self._handle.stderr)

    def exit_code(self) -> int | None:
        return self._handle.poll()

    def kill(self) -> None:
        # A child may have left the group, the tree or the environment, but hardly all three.
        for process in family(self.pid) if self.exit_code() is None else []:
            with if_reachable():
                process.kill()
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self._handle.kill()
        self._handle.wait()
        end_processes(self._owner)


def drained(pipe: IO[bytes] | None) -> Output:
    def chunks() -> Iterator[bytes]:
        assert pipe
        with pipe:
            yield from iter(lambda: pipe.read(65536), b"")

    return Output(chunks())


def family(pid: int) -> list[psutil.Process]:
    """A process and its descendants."""
    found = []
    with if_reachable():
        found.append(psutil.Process(pid))
        found += found[0].children(recursive=True)
    return found


def memory_of(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with if_reachable():
            total += process.memory_info().rss
    return total


def limit_file_size(pid: int, size: int | None) -> bool:
    """Makes each write past `size` bytes of a file fail; None lifts that. False where the system cannot do it."""
    if sys.platform != "linux":
        return False
    try:
        process = psutil.Process(pid)
        most = process.rlimit(psutil.RLIMIT_FSIZE)[1]
        process.rlimit(psutil.RLIMIT_FSIZE, (most if size is None else size, most))
        # A process that dies of the limit is to leave no core dump. Only 1 also stops one that goes to a pipe.
        if most_core := process.rlimit(psutil.RLIMIT_CORE)[1]:
            process.rlimit(psutil.RLIMIT_CORE, (1, most_core))
    except psutil.Error, OSError, ValueError:
        return False
    return True


def started_by(pid: int, root: Path) -> list[str]:
    """The command lines of the harness's running children, detached ones too."""
    lines = []
    for process in {*family(pid), *owned_by(root)}:
        with if_reachable():
            # A launcher script, such as the wheel's on Windows, stands above the harness itself.
            is_harness = process.pid == pid or f"--profile {PROFILE}" in " ".join(process.cmdline())
            if not is_harness and process.status() != psutil.STATUS_ZOMBIE:
                lines.append(" ".join(process.cmdline()))
    return sorted(lines)
