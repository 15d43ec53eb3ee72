"""The pytest processes of a run. Standard library only, so that they start while the gate is still importing."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from dsh_conformance.errors import NoVerdict
from dsh_conformance.scratch import OWNER

# Nothing of the user's may add, drop or change a check.
SHUT_OUT = ("PYTEST_", "HYPOTHESIS_", "PYTHONINSPECT", "PYTHONWARNINGS", "PYTHONDEVMODE")
# Collecting garbage among the objects of a thousand imports would take a sixth of the start-up.
LAUNCH = "import gc, sys; gc.disable(); from dsh_conformance.run.worker import main; sys.exit(main())"


class Worker:
    """Takes JSON lines, and answers those that ask something."""

    def __init__(self, patterns: Sequence[str], scratch: Path, number: int) -> None:
        folder = scratch / f"worker{number}"
        folder.mkdir()
        self._log = folder / "stderr.log"
        environment = {name: value for name, value in os.environ.items() if not name.startswith(SHUT_OUT)}
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                # -P, where -I would also hide a `pip install --user` of the gate itself.
                [sys.executable, "-P", "-c", LAUNCH, *patterns],
                cwd=folder,
                env=environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", OWNER: str(folder)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                start_new_session=True,  # Ctrl-C is for the gate, which then ends its workers.
            )

    def tell(self, line: str) -> None:
        assert self._process.stdin
        try:
            print(line, file=self._process.stdin, flush=True)
        except OSError as error:
            raise self._lost() from error

    def get_ready(self) -> None:
        """Has it start pytest now. Else it waits for its briefing, so as to begin a boot first."""
        self.tell("{}")

    def ask(self, line: str) -> str:
        assert self._process.stdout
        self.tell(line)
        if not (answer := self._process.stdout.readline()).endswith("\n"):
            raise self._lost()
        return answer

    def keep_to(self, cores: Sequence[int]) -> None:
        with contextlib.suppress(OSError):  # A sandbox may forbid it.
            os.sched_setaffinity(self._process.pid, cores)
            # Else each of dsh's file operations would hand the core to a pool thread and back.
            os.sched_setscheduler(self._process.pid, os.SCHED_BATCH, os.sched_param(0))

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def _lost(self) -> NoVerdict:
        self.kill()
        last_words = self._log.read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1:]
        return NoVerdict(
            " ".join([f"a process that runs checks ended early ({self._process.returncode}).", *last_words])
        )


def share_cores(workers: Sequence[Worker]) -> None:
    count = len(workers)
    # A worker and its harness only ever take turns, and waking a process on another core costs a sixth of a run.
    if hasattr(os, "sched_getaffinity") and count <= len(cores := sorted(os.sched_getaffinity(0))):
        for number, worker in enumerate(workers):
            worker.keep_to(cores[number::count])
